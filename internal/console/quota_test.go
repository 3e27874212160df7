package console_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"proxyd/internal/console"
	"proxyd/internal/journal"
	"proxyd/internal/standin"
)

func (w *world) status() console.Status {
	return decode[console.Status](w, "GET "+console.StatusPath, "")
}

func TestQuotaAndSharedCapsAreReported(t *testing.T) {
	w := start(t, "teams: {data: {daily_cap_usd: 7}}\nagents: {codex: {team: data}}\n")
	resets := time.Now().Unix() + 3600
	w.paid.Play(standin.Say(standin.Text("hello")).Header("X-Codex-Primary-Used-Percent", "42").
		Header("X-Codex-Primary-Window-Minutes", "300").Header("X-Codex-Primary-Reset-At", fmt.Sprint(resets)))
	w.ask("codex", "paid")
	same(t, "missing lines", w.lacks(
		`proxyd_seat_quota_used_ratio{key="1",seat="paid",window="5h"} 0.42`,
		fmt.Sprintf(`proxyd_seat_quota_reset_timestamp_seconds{key="1",seat="paid",window="5h"} %g`, float64(resets)),
		`proxyd_shared_budget_cap_usd{kind="team",name="data",period="daily"} 7`,
		`proxyd_shared_budget_spent_usd{kind="team",name="data",period="daily"} 0.026`,
		`proxyd_degraded{part="memory"} 0`,
	), "")
	s := w.status()
	same(t, "status", []any{s.Seats[1].Live.Quota[0].UsedPct, s.Caps[0].Name, int(s.Caps[0].Day)}, []any{42.0, "data", paidMicros})
}

func TestAFlawedAnswerCountsAmongASeatsAnswersAndAnOutageDoesNot(t *testing.T) {
	w := start(t, "")
	w.paid.Play(standin.Sequence(standin.Raw(http.StatusOK, "application/json", "{}"), standin.Status(http.StatusBadGateway, ""), standin.Say(standin.Text("hello"))))
	for range 3 {
		w.ask("codex", "paid")
	}
	becomes(t, "answers", func() journal.Answers { return w.status().Seats[1].Answers }, journal.Answers{journal.Judged: 2, journal.Flawed: 1})
	same(t, "reasons for losing", len(w.status().Seats[1].Losses), 2)
	same(t, "missing lines", w.lacks(`proxyd_seat_answers_total{judgement="flawed",seat="paid"} 1`, `proxyd_seat_answers_total{judgement="judged",seat="free"} 2`), "")
}
