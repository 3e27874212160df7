package proxy

import (
	"slices"
	"strings"
	"sync"

	"proxyd/internal/route"
)

// saidLog keeps what seats said of their latest failures. That may quote a prompt, so it is kept nowhere else.
type saidLog struct {
	mu      sync.Mutex
	entries []saidEntry // a ring
	next    int
}

type saidEntry struct {
	request string
	rung    int
	text    string
}

func (l *saidLog) add(request string, rung int, text string) {
	const most, longest = 2000, 1000
	if text == "" {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.next == len(l.entries) {
		l.entries = append(l.entries, saidEntry{})
	}
	l.entries[l.next], l.next = saidEntry{request, rung, strings.Clone(route.Clip(text, longest))}, (l.next+1)%most
}

// WithSaid returns a copy of a record, for an admin, with what its seats said if that is still remembered.
func (p *Proxy) WithSaid(rec *route.Record) *route.Record {
	shown := *rec
	shown.Rungs = slices.Clone(rec.Rungs)
	p.said.mu.Lock()
	defer p.said.mu.Unlock()
	for _, e := range p.said.entries {
		if e.request == rec.ID && e.rung < len(shown.Rungs) {
			shown.Rungs[e.rung].Said = e.text
		}
	}
	return &shown
}
