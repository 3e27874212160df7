package route

import (
	"slices"
	"time"

	"proxyd/internal/llm"
)

// Snapshot is how each of a plan's candidates stands at one moment, in their order.
type Snapshot []SeatState

// SeatState is what can change about a candidate between attempts. The zero value is one that is ready.
type SeatState struct {
	KeyProblem   string
	CoolingUntil time.Time // zero unless it is cooling now
	CoolingCause llm.Cause
	// UsageLimit is set while it cools from a subscription's limit, whose reset is then CoolingUntil.
	UsageLimit *llm.UsageLimit
	// OverCeiling names a window of its quota that is past quota_ceiling_pct, unless a trial is due.
	OverCeiling      string
	OverCeilingUntil time.Time // when that window resets, if known
	// NearlySpent is set while some window is over 90%.
	NearlySpent bool
	// Familiar is set if it was the last of its pool, or of its seat's keys, to serve the conversation.
	Familiar bool
	Full     bool
}

// Skip is why the state bars an attempt, or the zero Rung.
func (s *SeatState) Skip() Rung {
	switch {
	case s.KeyProblem != "":
		return Rung{Reason: NoKey, Detail: s.KeyProblem}
	case !s.CoolingUntil.IsZero():
		return Rung{Reason: Cooling, Until: s.CoolingUntil, Cause: s.CoolingCause, UsageLimit: s.UsageLimit}
	case s.OverCeiling != "":
		return Rung{Reason: Quota, Detail: s.OverCeiling, Until: s.OverCeilingUntil}
	case s.Full:
		return Rung{Reason: Busy}
	}
	return Rung{}
}

// Next returns the candidate whose rung comes next, to be skipped if its Skip says so and otherwise
// tried, or nil when the ladder is over. It depends on nothing but its arguments.
//
// Each candidate has one turn, in order. Once none that is left could be tried as it stands, a last
// resort picks one after all: in its turn if that is still to come, or else for a second visit.
func Next(p *Plan, rungs []Rung, seats Snapshot, now time.Time) *Candidate {
	w := walk{Plan: p, rungs: rungs, seats: seats, now: now}
	w.order = w.inOrder()
	turn := w.first(func(int) bool { return true })
	open := w.first(w.isOpen)
	if c := w.retry(); c != nil {
		c.Last = open < 0
		return c
	}
	if open < 0 {
		if c := w.lastResort(); c != nil && (turn < 0 || turn == c.index && c.Trim == nil) {
			return c
		}
	}
	if turn < 0 {
		return nil
	}
	c := p.Candidates[turn]
	c.Skip = w.loss(turn)
	c.Last = turn == open && w.first(func(i int) bool { return w.Candidates[i].SeatModel != c.SeatModel && w.isOpen(i) }) < 0 && !w.hasStickySkips()
	return &c
}

// walk is Next's arguments.
type walk struct {
	*Plan
	rungs []Rung
	seats Snapshot
	now   time.Time
	order []int
}

// latest returns the candidate's latest rung, or nil if it has not had its turn. A seat's other keys share
// any loss that is not the key's own, and a skip in favour of the task's seat lapses once that has lost.
func (w *walk) latest(i int) *Rung {
	for at := range slices.Backward(w.rungs) {
		r := &w.rungs[at]
		if r.Candidate != i && (w.Candidates[r.Candidate].SeatModel != w.Candidates[i].SeatModel || isAboutKey(r)) {
			continue
		}
		if r.Reason == Sticky && !w.isStuck() {
			return nil
		}
		return r
	}
	return nil
}

func isAboutKey(r *Rung) bool {
	return r.Reason == Cooling || r.Reason == NoKey || r.Reason == Quota || r.Cause == llm.RateLimited || r.Cause == llm.NoCredit || r.Cause == llm.BadKey
}

// first returns the first candidate that is yet to have its turn and suits, or -1.
func (w *walk) first(suits func(int) bool) int {
	for _, i := range w.order {
		if w.latest(i) == nil && suits(i) {
			return i
		}
	}
	return -1
}

func (w *walk) isOpen(i int) bool { return w.loss(i).Reason == "" }

// isStuck reports whether the request is to stay with the seat that has taken its task, under any of its keys.
func (w *walk) isStuck() bool {
	return w.sticky > 0 && slices.ContainsFunc(w.order, func(i int) bool {
		return w.Candidates[i].SeatModel == w.Candidates[w.sticky].SeatModel && w.isOpen(i)
	})
}

// hasStickySkips reports whether seats have been passed by that would be tried if the task's own failed.
func (w *walk) hasStickySkips() bool {
	return w.isStuck() && slices.ContainsFunc(w.rungs, func(r Rung) bool { return r.Reason == Sticky })
}

// loss is why a candidate lost or, if its turn is still to come, why it would now be skipped.
func (w *walk) loss(i int) Rung {
	c := &w.Candidates[i]
	switch rung, state := w.latest(i), w.seats[i].Skip(); {
	case rung != nil:
		return *rung
	case c.Skip.Reason != "":
		return c.Skip
	case w.isTooSmall(c):
		return Rung{Reason: Context, Cause: llm.TooLong, Detail: "no larger than a seat that found the prompt too long"}
	case c.group < w.Candidates[w.sticky].group && w.isStuck():
		return Rung{Reason: Sticky, Detail: w.Candidates[w.sticky].Seat.Name}
	default:
		return state
	}
}

// isTooSmall reports whether a seat at least as large has found the prompt too long.
func (w *walk) isTooSmall(c *Candidate) bool {
	return c.Seat.ContextWindow > 0 && slices.ContainsFunc(w.rungs, func(r Rung) bool {
		return r.Cause == llm.TooLong && r.Detail != llm.OverRate && w.Candidates[r.Candidate].Seat.ContextWindow >= c.Seat.ContextWindow
	})
}
