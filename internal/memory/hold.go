package memory

import (
	"context"
	"slices"
	"time"
)

// step is the unit in which room is granted, so that small changes need no lock.
const step = 8 << 10

// Hold is the room of one request and its reply. It belongs to one goroutine.
type Hold struct {
	account *Account
	ctx     context.Context
	owner   Owner
	lose    func(error)
	used    int64 // the sum of its Charges
	kept    int64 // the goroutine's own copy of granted

	// The rest is under the account's lock.
	share    *share
	index    int
	serial   int64
	granted  int64
	wanted   int64 // more, while it waits
	owed     bool  // others have given way for that
	since    time.Time
	ready    chan struct{}
	arriving time.Time // when it last grew, if it is waiting for its caller's bytes
	lost     bool
}

// Open readies a Hold, which must be closed. If it is refused room, or must give its room up, lose is called
// once, perhaps on another goroutine, but never after Close. That must end ctx, and must not block.
func (h *Hold) Open(ctx context.Context, a *Account, owner Owner, lose func(error)) {
	*h = Hold{account: a, ctx: ctx, owner: owner, lose: lose, arriving: time.Now()}
}

// Arrived says that the caller has sent everything. Until then, a Hold that stops growing gives way to any other.
func (h *Hold) Arrived() {
	h.account.mu.Lock()
	defer h.account.mu.Unlock()
	h.arriving = time.Time{}
}

// Close gives all the room back.
func (h *Hold) Close() {
	if h.share == nil {
		return
	}
	a := h.account
	a.mu.Lock()
	defer a.mu.Unlock()
	a.leave(h)
	a.serveWaiters()
	h.account = nil
}

// Charge is one thing's part of a Hold. One without a Hold has all the room that it likes.
type Charge struct {
	Hold  *Hold
	bytes int64
}

// Set makes the charge so many bytes, which may mean waiting. If it returns false, the Hold's context has ended.
func (c *Charge) Set(bytes int64) bool {
	h := c.Hold
	if h == nil || h.account == nil {
		return true
	}
	used := h.used + bytes - c.bytes
	switch rounded := (used + step - 1) / step * step; {
	case used > h.kept:
		if !h.grow(rounded - h.kept) {
			return false
		}
		h.kept = rounded
	case h.kept-rounded > 8*step: // less would have a stream take and give for every read
		h.shrink(h.kept - rounded)
		h.kept = rounded
	}
	h.used, c.bytes = used, bytes
	return true
}

func (h *Hold) shrink(less int64) {
	a := h.account
	a.mu.Lock()
	defer a.mu.Unlock()
	a.add(h, -less)
	a.serveWaiters()
}

func (h *Hold) grow(more int64) bool {
	a := h.account
	a.mu.Lock()
	defer a.mu.Unlock()
	if h.share == nil {
		a.join(h)
	}
	switch {
	case h.lost:
		return false
	case h.granted+more > a.Largest():
		h.lost = true
		h.lose(ErrTooLarge)
		return false
	case a.shortfall(h, more) <= 0 && (a.isSmall(h, more) || !slices.ContainsFunc(a.waiters, h.isBehind)):
		a.add(h, more)
	case !h.await(more):
		return false
	}
	if !h.arriving.IsZero() {
		h.arriving = time.Now()
	}
	return true
}

// isBehind reports whether a waiter goes first: one for whom room was made, or an older one of the same owner, which would starve if later ones took the room bit by bit.
func (h *Hold) isBehind(waiter *Hold) bool {
	return waiter.owed || waiter.share == h.share && waiter.serial < h.serial
}

// await is called with the lock, and lets go of it while it waits.
func (h *Hold) await(more int64) bool {
	a := h.account
	h.wanted, h.owed, h.since, h.ready = more, false, time.Now(), make(chan struct{})
	at, _ := slices.BinarySearchFunc(a.waiters, h, byAge)
	a.waiters = slices.Insert(a.waiters, at, h)
	a.scheduleReclaim()

	a.mu.Unlock()
	select {
	case <-h.ready:
	case <-h.ctx.Done():
	case <-time.After(a.wait):
	}
	a.mu.Lock()

	if h.wanted == 0 {
		return true
	}
	h.wanted, a.waiters = 0, slices.DeleteFunc(a.waiters, func(w *Hold) bool { return w == h })
	if h.ctx.Err() == nil {
		a.refuse(h)
	}
	h.lost = true
	return false
}
