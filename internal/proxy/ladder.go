package proxy

import (
	"time"

	"proxyd/internal/lesson"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/session"
)

// ladder is one request's way through its plan.
type ladder struct {
	plan    *route.Plan
	record  *route.Record
	roster  *seat.Roster
	login   seat.Login
	lessons *lesson.Book

	// conversation is the request's entry in the table of sessions, and isFamiliar what that says of a candidate. Both may be unset.
	conversation session.Key
	isFamiliar   func(*route.Candidate) bool
}

// result is what came of trying a candidate.
type result struct {
	rung route.Rung
	// seated is set if the seat answers, and final if no other is to be tried although it does not.
	seated, final bool

	dropped []string
	// inner is what the seat says of its own ladder, if it is another proxyd.
	inner seat.InnerRoute
}

// walk is the one loop over a ladder. Requests, dry runs and explain differ only in how they try a
// candidate. Nothing else adds to the record's rungs.
func (l *ladder) walk(try func(*route.Candidate) result) result {
	rec := l.record
	seats := l.snapshot()
	for {
		c := route.Next(l.plan, rec.Rungs, seats, time.Now())
		if c == nil {
			return result{}
		}
		if c.Skip.Reason != "" {
			l.addRung(c, c.Skip)
			continue
		}
		got := try(c)
		l.addRung(c, got.rung)
		if got.seated {
			rec.Seated, rec.Diverted = c.Seat.Name, !c.Home || got.inner.Diverted
			rec.HostTools = (c.Seat.HostTools || got.inner.HostTools) && rec.ToolCount > 0
			rec.Trim, rec.Dropped = c.Trim, got.dropped
		}
		if got.seated || got.final {
			return got
		}
		// An attempt can outlast a cooldown, or start one for every seat with its key.
		seats = l.snapshot()
	}
}

func (l *ladder) addRung(c *route.Candidate, how route.Rung) {
	how.At = time.Now()
	l.record.Rungs = append(l.record.Rungs, c.Rung(how))
}

func (l *ladder) snapshot() route.Snapshot {
	seats := l.roster.Snapshot(l.plan, l.login)
	for i := 0; i < len(seats) && l.isFamiliar != nil; i++ {
		seats[i].Familiar = l.isFamiliar(&l.plan.Candidates[i])
	}
	return seats
}
