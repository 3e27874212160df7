package memory

import (
	"cmp"
	"slices"
	"time"
)

func byAge(a, b *Hold) int { return cmp.Compare(a.serial, b.serial) }

// byRight puts first the hold with the most right to room: the oldest of the agent that has least.
func byRight(a, b *Hold) int {
	return cmp.Or(cmp.Compare(a.share.group.held, b.share.group.held), cmp.Compare(a.share.held, b.share.held), byAge(a, b))
}

// serveWaiters grants what now fits, first to those for whom room was made, and then to the oldest.
func (a *Account) serveWaiters() {
	if len(a.waiters) == 0 {
		return
	}
	owing := false
	a.waiters = slices.DeleteFunc(a.waiters, func(h *Hold) bool {
		if !h.owed || h.lost {
			return false
		}
		if a.shortfall(h, h.wanted) > 0 {
			owing = true
			return false
		}
		a.grant(h)
		return true
	})
	stuck := map[*share]bool{}
	a.waiters = slices.DeleteFunc(a.waiters, func(h *Hold) bool {
		if h.lost {
			return false
		}
		if a.shortfall(h, h.wanted) > 0 || (owing || stuck[h.share]) && !a.isSmall(h, h.wanted) {
			stuck[h.share] = true
			return false
		}
		a.grant(h)
		return true
	})
}

func (a *Account) grant(h *Hold) {
	a.add(h, h.wanted)
	h.wanted = 0
	close(h.ready)
}

func (a *Account) refuse(h *Hold) {
	if !h.lost {
		h.lost, a.refused = true, time.Now()
		h.lose(ErrFull)
	}
}

func (a *Account) scheduleReclaim() {
	if a.timer == nil && len(a.waiters) > 0 {
		a.timer = time.AfterFunc(a.wait/50, a.reclaim)
	}
}

// reclaim makes room for those that have waited a while. Waiters are in a strict order, and each gives way to
// those before it, so half-read requests cannot block one another.
func (a *Account) reclaim() {
	const mostWaiters = 16 // each looks at every hold, under the lock
	a.mu.Lock()
	defer a.mu.Unlock()
	a.serveWaiters()
	now := time.Now()
	due := slices.DeleteFunc(slices.Clone(a.waiters), func(h *Hold) bool { return now.Sub(h.since) < a.wait/5 })
	slices.SortFunc(due, byRight)
	var coming int64 // from holds that are lost and not yet closed, less what is promised
	for _, h := range a.holds {
		if h.lost {
			coming += h.granted
		}
	}
	for _, h := range due[:min(len(due), mostWaiters)] {
		if h.lost {
			continue
		}
		missing := a.shortfall(h, h.wanted) - coming
		freed := a.makeRoom(h, missing, now)
		if h.owed = freed >= missing; h.owed {
			coming += freed - h.wanted
		}
	}
	a.timer = nil
	a.scheduleReclaim()
}

// makeRoom refuses holds that must give way to a waiter, if that frees enough, and returns how much it frees.
func (a *Account) makeRoom(waiter *Hold, missing int64, now time.Time) (freed int64) {
	if missing <= 0 {
		return 0
	}
	// First go stalled uploads, then other waiters, then uploads. Last come those on which a seat is at work.
	const stalled, waiting, arriving, working = 0, 1, 2, 3
	stateOf := func(h *Hold) int {
		switch {
		case h.wanted > 0:
			return waiting
		case h.arriving.IsZero():
			return working
		case now.Sub(h.arriving) > a.wait/2:
			return stalled
		}
		return arriving
	}
	taken := map[*share]int64{}
	isRicher := func(h *Hold) bool {
		theirs, ours := h.share, waiter.share
		if theirs.group != ours.group {
			theirs, ours = theirs.group, ours.group
		}
		return theirs.held-taken[theirs] > ours.held+waiter.wanted
	}
	givesWay := func(h *Hold) bool {
		state := stateOf(h)
		return !h.lost && (state == stalled || state == waiting && byRight(waiter, h) < 0 || isRicher(h))
	}
	others := slices.DeleteFunc(slices.Clone(a.holds), func(h *Hold) bool { return h.granted == 0 || !givesWay(h) })
	slices.SortFunc(others, func(x, y *Hold) int {
		return cmp.Or(cmp.Compare(stateOf(x), stateOf(y)), cmp.Compare(y.share.group.held, x.share.group.held),
			cmp.Compare(y.share.held, x.share.held), cmp.Compare(y.granted, x.granted), byAge(y, x))
	})
	var chosen []*Hold
	for _, h := range others {
		if freed < missing && givesWay(h) {
			chosen, freed = append(chosen, h), freed+h.granted
			taken[h.share] += h.granted
			taken[h.share.group] += h.granted
		}
	}
	if freed < missing {
		return 0
	}
	for _, h := range chosen {
		a.refuse(h)
	}
	return freed
}
