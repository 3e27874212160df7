package proxy

import (
	"slices"
	"sync"

	"proxyd/internal/memory"
)

// room is the memory that all requests share.
type room struct {
	account  *memory.Account
	requests sync.Pool
}

func newRoom(l Limits) *room {
	return &room{memory.NewAccount(l.HeldBytes, l.RoomTime), sync.Pool{New: func() any { return new(request) }}}
}

func (r *request) beginEncoding(rewrite bool) bool {
	if rewrite {
		r.rewritten.Buf = slices.Grow(r.rewritten.Buf[:0], len(r.body)+len(r.body)/8)
	}
	return true
}

func (r *request) recount() bool { return true }

// Overloaded says why requests are being refused for lack of memory, or is nil.
func (p *Proxy) Overloaded() error { return nil }
