package cli

import (
	"strings"
	"testing"
	"time"

	"proxyd/internal/console"
	"proxyd/internal/journal"
	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

func TestStatusShowsQuotaCooldownsAnswersAndCaps(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)
	var out strings.Builder
	showStatus(newTerminal(&out), &console.Status{
		Status: console.Degraded, Now: now,
		Seats: []console.SeatStatus{
			{Name: "down", Live: &seat.Health{Healthy: true, Failing: true, Attempts: 3}, Answers: journal.Answers{journal.Judged: 8, journal.Mended: 2}},
			{Name: "weak", Live: &seat.Health{Healthy: true, Attempts: 5, ErrorRatePct: 100}},
			{Name: "dear", Live: &seat.Health{Healthy: true, Attempts: 5}},
			{Name: "any-*", QuotaCeilingPct: 95, Live: &seat.Health{
				Healthy: true, OverCeiling: true,
				Quota:     []seat.Quota{{Window: seat.Window{Name: "5h", UsedPct: 96, ResetsAt: now.Add(time.Hour)}, Holder: seat.Holder{Key: 2}}},
				Cooldowns: []seat.Cooldown{{Model: unprintable, Until: now.Add(time.Minute), Cause: llm.RateLimited}},
			}},
		},
		Caps: []console.SharedCap{{Kind: "team", Name: "data", Day: 1e6, DailyCap: new(llm.Micros(2e6))}, {Kind: "seat", Name: "dear", Month: 3e6, MonthlyCap: new(llm.Micros(3e6))}},
	}, "")
	saysInOrder(t, out.String(), "down failing", "weak unproven 0 100%", "dear cap reached", "any-* over its ceiling", "any-*, key 2 5h 96%, ceiling 95% 2027-01-02 04:00:00 UTC, in 1h0m0s",
		`any-* evil\x1b`, "rate_limited 2027-01-02 03:01:00 UTC", "down 8 25% (2) 0% (0) 0% (0)", "team data $1.00 of $2.00")
}
