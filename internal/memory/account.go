// Package memory keeps one account of what requests and replies hold, and shares it fairly between agents.
//
// A request that finds no room waits for a moment. If none comes free, it takes room from those with less right
// to it, and failing that is refused.
package memory

import (
	"errors"
	"sync"
	"time"
)

// The reasons for which a Hold is lost.
var (
	ErrFull     = errors.New("proxyd has no memory to spare")
	ErrTooLarge = errors.New("it needs more memory than proxyd gives to one request")
)

// Account bounds the sum of its Holds. It is safe for concurrent use.
type Account struct {
	limit int64
	wait  time.Duration

	mu      sync.Mutex
	held    int64
	serial  int64
	holds   []*Hold
	waiters []*Hold
	shares  map[Owner]*share
	timer   *time.Timer // runs reclaim; set while there are waiters
	refused time.Time
}

// Owner says whose a Hold is. Names that callers can make up must have one Group, which then counts as one agent against all others.
type Owner struct{ Group, Name string }

// share is what an owner holds, or a whole group.
type share struct {
	owner Owner
	group *share // nil for a group's own
	held  int64
	users int
}

// NewAccount returns an account of so many bytes, in which a Hold waits for so long before it is refused.
func NewAccount(limit int64, wait time.Duration) *Account {
	return &Account{limit: limit, wait: wait, shares: map[Owner]*share{}}
}

// Held is the sum of all Holds.
func (a *Account) Held() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.held
}

// Err is not nil while Holds are being refused: that is, if one was within the length of a wait.
func (a *Account) Err() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.refused.IsZero() || time.Since(a.refused) > a.wait {
		return nil
	}
	return errors.New("requests are being refused, because those in progress hold all the memory that they may")
}

// Largest is the most that one Hold can have.
func (a *Account) Largest() int64 { return a.limit / 4 * 3 }

// shortfall is how much must come free before a hold can grow. Of the last quarter, half is
// kept for small requests and half for agents that hold little, so that those seldom wait.
func (a *Account) shortfall(h *Hold, more int64) int64 {
	ceiling := a.Largest()
	if a.isSmall(h, more) {
		ceiling += a.limit / 8
	}
	if h.share.group.held+more <= a.limit/16 {
		ceiling += a.limit / 8
	}
	return a.held + more - ceiling
}

func (a *Account) isSmall(h *Hold, more int64) bool { return h.granted+more <= a.limit/128 }

func (a *Account) add(h *Hold, bytes int64) {
	h.granted += bytes
	h.share.held += bytes
	h.share.group.held += bytes
	a.held += bytes
}

func (a *Account) join(h *Hold) {
	a.serial++
	h.serial, h.index, a.holds = a.serial, len(a.holds), append(a.holds, h)
	h.share = a.use(Owner{h.owner.Group, "/" + h.owner.Name})
	h.share.group = a.use(Owner{Group: h.owner.Group})
}

func (a *Account) use(owner Owner) *share {
	s := a.shares[owner]
	if s == nil {
		s = &share{owner: owner}
		a.shares[owner] = s
	}
	s.users++
	return s
}

func (a *Account) leave(h *Hold) {
	a.add(h, -h.granted)
	last := len(a.holds) - 1
	a.holds[h.index], a.holds[last].index = a.holds[last], h.index
	a.holds[last], a.holds = nil, a.holds[:last]
	for s := h.share; s != nil; s = s.group {
		if s.users--; s.users == 0 {
			delete(a.shares, s.owner)
		}
	}
	h.share = nil
}
