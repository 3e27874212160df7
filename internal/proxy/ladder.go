package proxy

import (
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// ladder is one request's way through its plan.
type ladder struct {
	plan   *route.Plan
	record *route.Record
	roster *seat.Roster
	login  seat.Login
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
	now := l.roster.Snapshot(l.plan, l.login)
	for {
		c := route.Next(l.plan, rec.Rungs, now)
		if c == nil {
			return result{}
		}
		if c.Skip.Reason != "" {
			rec.Rungs = append(rec.Rungs, c.Rung(c.Skip))
			continue
		}
		got := try(c)
		rec.Rungs = append(rec.Rungs, c.Rung(got.rung))
		if got.seated {
			rec.Seated, rec.Diverted = c.Seat.Name, !c.Home || got.inner.Diverted
			rec.HostTools = (c.Seat.HostTools || got.inner.HostTools) && rec.ToolCount > 0
			rec.Trim, rec.Dropped = c.Trim, got.dropped
		}
		if got.seated || got.final {
			return got
		}
		// An attempt can outlast a cooldown, or start one for every seat with its key.
		now = l.roster.Snapshot(l.plan, l.login)
	}
}
