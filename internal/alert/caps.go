package alert

import (
	"context"
	"fmt"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

func (w *Watcher) lookAtCaps(ctx context.Context, cfg *config.Config, now time.Time) {
	standings, err := w.daemon.Standings(ctx, cfg)
	if err != nil {
		w.capsKnown = nil // the ledger logs its faults
		return
	}
	w.capsKnown = cfg
	for _, s := range standings {
		w.lookAtCap(s.Cap, ledger.Daily, s.Day, s.Daily, now)
		w.lookAtCap(s.Cap, ledger.Monthly, s.Month, s.Monthly, now)
	}
}

// lookAtCap speaks once for each period and limit, so a cap that is raised gets alerts of its own.
func (w *Watcher) lookAtCap(c ledger.Cap, period string, spent, limit llm.Micros, now time.Time) {
	if limit <= 0 || !ledger.NearLimit(spent, limit) {
		return
	}
	resets := ledger.Resets(period, now)
	say := func(event, verb string) {
		a := alert{Event: event, Text: fmt.Sprintf("%s %s %s its %s cap: %s of %s is spent. It resets at %s",
			c.Kind, c.Name, verb, period, spent, limit, resets.Format(timeFormat))}
		switch c.Kind {
		case ledger.SeatCap:
			a.Seat = c.Name
		case ledger.TeamCap:
			a.Team = c.Name
		default:
			a.Agent = c.Name
		}
		w.once(fmt.Sprintf("%s:%s:%s:%d:%d", event, period, c.ID(), limit, resets.Unix()), note{event, resets}, now, a)
	}
	say(capNear, "has passed 80% of")
	if spent >= limit {
		say(capReached, "has reached")
	}
}
