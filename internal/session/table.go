// Package session remembers a little of each conversation: its project, its tasks and the seats that served it.
// It is kept in bounded memory on one node. Losing it costs only stickiness and running totals.
package session

import (
	"container/list"
	"crypto/sha256"
	"strings"
	"sync"
)

// An agent that makes up ids pushes out only its own sessions, until many do so at once.
const (
	mostSessions = 32_768
	mostPerAgent = 4096
)

// Key names one agent's conversation.
type Key struct {
	Agent string
	ID    [sha256.Size]byte
}

// KeyOf is the key of a session that its client names.
func KeyOf(agent, name string) Key { return Key{agent, sha256.Sum256([]byte(name))} }

// Table holds the sessions, and forgets those used least recently. The zero value is empty, and it is safe for concurrent use.
type Table struct {
	mu      sync.Mutex
	entries map[Key]*entry
	all     list.List             // of *entry, the latest first
	byAgent map[string]*list.List // the same
}

type entry struct {
	Session
	key            Key
	inAll, inAgent *list.Element
}

// Get returns a session as it stands, and whether it is known.
func (t *Table) Get(key Key) (Session, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[key]; e != nil {
		return e.Session, true
	}
	return Session{}, false
}

// Update changes a session, starting it if need be.
func (t *Table) Update(key Key, change func(*Session)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[key]
	if e == nil {
		e = t.add(key)
	}
	t.all.MoveToFront(e.inAll)
	t.byAgent[key.Agent].MoveToFront(e.inAgent)
	change(&e.Session)
}

func (t *Table) add(key Key) *entry {
	if t.entries == nil {
		t.entries, t.byAgent = map[Key]*entry{}, map[string]*list.List{}
	}
	if own := t.byAgent[key.Agent]; own != nil && own.Len() >= mostPerAgent {
		t.remove(own.Back().Value.(*entry))
	} else if t.all.Len() >= mostSessions {
		t.remove(t.all.Back().Value.(*entry))
	}
	key.Agent = strings.Clone(key.Agent) // it may be a small part of a large header
	if t.byAgent[key.Agent] == nil {
		t.byAgent[key.Agent] = list.New()
	}
	e := &entry{key: key}
	e.inAll, e.inAgent, t.entries[key] = t.all.PushFront(e), t.byAgent[key.Agent].PushFront(e), e
	return e
}

func (t *Table) remove(e *entry) {
	own := t.byAgent[e.key.Agent]
	t.all.Remove(e.inAll)
	if own.Remove(e.inAgent); own.Len() == 0 {
		delete(t.byAgent, e.key.Agent)
	}
	delete(t.entries, e.key)
}
