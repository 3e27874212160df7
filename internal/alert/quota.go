package alert

import (
	"fmt"
	"time"

	"proxyd/internal/seat"
)

const (
	quotaNearPct = 90
	// quotaQuiet is the least time between alerts for one window, since some reset every minute.
	quotaQuiet = time.Hour
)

// lookAtQuota speaks once for each window of each credential, until that window resets.
func (w *Watcher) lookAtQuota(h *seat.Health, now time.Time) {
	for _, q := range h.Quota {
		if !q.Binds() || q.UsedPct < quotaNearPct {
			continue
		}
		text := fmt.Sprintf("seat %s has used %.0f%% of its %s quota", h.Name, q.UsedPct, q.Name)
		switch {
		case q.Key > 0:
			text += fmt.Sprintf(" on key %d", q.Key)
		case q.Login != "":
			text += " on a caller's own login"
		}
		until := now.Add(quotaQuiet)
		if !q.ResetsAt.IsZero() {
			text += ". It resets at " + q.ResetsAt.UTC().Format(timeFormat)
		}
		if q.ResetsAt.After(until) {
			until = q.ResetsAt
		}
		subject := fmt.Sprintf("quota:%s:%s:%d:%s", h.Name, q.Name, q.Key, q.Login)
		w.once(subject, note{quotaNear, until}, now, alert{Event: quotaNear, Seat: h.Name, Text: text})
	}
}
