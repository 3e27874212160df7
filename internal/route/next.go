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
	Full        bool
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
func Next(p *Plan, rungs []Rung, now Snapshot) *Candidate {
	w := walk{Plan: p, rungs: rungs, now: now}
	turn := w.after(-1, func(int) bool { return true })
	open := w.after(-1, w.isOpen)
	if open < 0 {
		if c := w.lastResort(); c != nil && (turn < 0 || turn == c.index && c.Trim == nil) {
			return c
		}
	}
	if turn < 0 {
		return nil
	}
	c := p.Candidates[turn]
	c.Skip, c.Last = w.loss(turn), turn == open && w.after(turn, w.isOpen) < 0
	return &c
}

// walk is Next's arguments.
type walk struct {
	*Plan
	rungs []Rung
	now   Snapshot
}

// latest returns the candidate's latest rung, or nil if it has not had its turn.
func (w *walk) latest(i int) *Rung {
	for at := range slices.Backward(w.rungs) {
		if w.rungs[at].Candidate == i {
			return &w.rungs[at]
		}
	}
	return nil
}

// after returns the first candidate past the given one that is yet to have its turn and suits, or -1.
func (w *walk) after(past int, suits func(int) bool) int {
	for i := past + 1; i < len(w.Candidates); i++ {
		if w.latest(i) == nil && suits(i) {
			return i
		}
	}
	return -1
}

func (w *walk) isOpen(i int) bool { return w.loss(i).Reason == "" }

// loss is why a candidate lost or, if its turn is still to come, why it would now be skipped.
func (w *walk) loss(i int) Rung {
	c := &w.Candidates[i]
	switch rung := w.latest(i); {
	case rung != nil:
		return *rung
	case c.Skip.Reason != "":
		return c.Skip
	case w.isTooSmall(c):
		return Rung{Reason: Context, Cause: llm.TooLong, Detail: "no larger than a seat that found the prompt too long"}
	}
	return w.now[i].Skip()
}

// isTooSmall reports whether a seat at least as large has found the prompt too long.
func (w *walk) isTooSmall(c *Candidate) bool {
	return c.Seat.ContextWindow > 0 && slices.ContainsFunc(w.rungs, func(r Rung) bool {
		return r.Cause == llm.TooLong && w.Candidates[r.Candidate].Seat.ContextWindow >= c.Seat.ContextWindow
	})
}
