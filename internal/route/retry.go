package route

import (
	"slices"
	"strings"
	"time"

	"proxyd/internal/llm"
)

const (
	firstPause, longestPause = 250 * time.Millisecond, 15 * time.Second
	mostRetries              = 100
)

// retry keeps the ladder at a seat with retry_secs once all its keys have lost, if one may serve again in time.
func (w *walk) retry() (again *Candidate) {
	if len(w.rungs) == 0 {
		return nil
	}
	left := &w.Candidates[w.rungs[len(w.rungs)-1].Candidate]
	if left.Seat.RetryFor == 0 {
		return nil
	}
	visits := slices.DeleteFunc(slices.Clone(w.rungs), func(r Rung) bool { return w.Candidates[r.Candidate].SeatModel != left.SeatModel || r.Reason == Sticky })
	if len(visits) == 0 || len(visits) > mostRetries {
		return nil
	}
	latest, pause := visits[0].At.Add(left.Seat.RetryFor), min(firstPause<<min(len(visits)-1, 10), longestPause)
	for i, c := range w.Candidates {
		if c.SeatModel != left.SeatModel {
			continue
		}
		loss := w.latest(i)
		if loss == nil {
			return nil
		}
		ready := loss.At.Add(pause)
		if loss.Until.After(ready) {
			ready = loss.Until
		}
		state := &w.seats[i]
		overCeiling := state.OverCeiling != "" && (state.OverCeilingUntil.IsZero() || state.OverCeilingUntil.After(ready))
		if loss.Candidate == i && mayPass(loss) && !ready.After(latest) && !overCeiling {
			c.Wait, c.Trial, latest = max(ready.Sub(w.now), 0), true, ready
			again = &c
		}
	}
	if again != nil && again.Skip.Reason != "" { // a last resort has overruled the gate, and still does
		again.Skip = Rung{}
		w.ignoreCatalogue(again)
	}
	return again
}

// mayPass reports whether a rung lost to a rate limit, an overload or a lost connection.
func mayPass(r *Rung) bool {
	outage := r.Reason == Cooling || r.Reason == llm.ReasonConnect || r.Reason == llm.ReasonStreamError || strings.HasPrefix(r.Reason, "http_5")
	return !r.Trimmed && (r.Cause == llm.RateLimited || r.Cause == llm.Unavailable && outage)
}
