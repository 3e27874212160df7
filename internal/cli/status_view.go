package cli

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/console"
	"proxyd/internal/journal"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

func showStatus(t terminal, s *console.Status, url string) {
	state := phrase{inkRed, strings.ToUpper(s.Status) + "  "}
	switch s.Status {
	case console.Healthy:
		state.ink = inkGreen
	case console.Degraded:
		state.ink = inkYellow
	}
	if s.Status == console.Stopped {
		t.wrap(state, phrase{text: "No daemon answers at " + url + ". This is what its stores know."})
	} else {
		uptime := "up " + s.Now.Sub(s.Started).Round(time.Second).String()
		t.line(state, phrase{text: dotted(url+"/ui", labelled("node", s.Node), labelled("version", s.Build.Version), uptime)})
	}
	t.line()
	showSeats(t, s)
	showSection(t, quotaRows(s), "QUOTA OF", "WINDOW", "USED", "RESETS")
	showSection(t, cooldownRows(s), "COOLING", "MODEL", "CAUSE", "UNTIL")
	showSection(t, answerRows(s), "ANSWERS OF", "IN 24 H", "MENDED", "DOUBTED", "FLAWED")
	showSection(t, allowanceRows(s), "AGENT", "TODAY (UTC)", "MONTH", "RESERVED", "REQUESTS", "TOKENS")
	showSection(t, capRows(s), "CAP OF", "TODAY (UTC)", "MONTH", "RESERVED")
	showList(t, "Needs attention", statusProblems(s))
}

func showSection(t terminal, rows [][]phrase, header ...string) {
	if len(rows) > 0 {
		t.line()
		t.table(header, rows)
	}
}

func statusProblems(s *console.Status) []string {
	var list []string
	for _, p := range s.Problems {
		for line := range strings.Lines(p.Message) {
			list = append(list, p.Part+": "+strings.TrimSpace(line))
		}
	}
	for status, live := range liveSeats(s) {
		if live.KeyProblem != "" {
			list = append(list, "key of "+status.Name+": "+live.KeyProblem)
		}
		for _, p := range live.KeyProblems {
			list = append(list, holderName(status.Name, p.Holder)+": "+p.Problem)
		}
	}
	if len(s.RestartNeeded) > 0 {
		list = append(list, "restart to apply: "+strings.Join(s.RestartNeeded, ", "))
	}
	if s.JournalDropped > 0 {
		list = append(list, fmt.Sprintf("journal: records dropped since the start: %d", s.JournalDropped))
	}
	return list
}

func showSeats(t terminal, s *console.Status) {
	header := []string{"SEAT", "PROVIDER", "STATE", "OPEN", "ERRORS", "COMMONEST LOSS (24 H)"}
	if s.Status == console.Stopped {
		header = []string{header[0], header[1], header[5]}
	}
	var rows [][]phrase
	for _, seat := range s.Seats {
		row := []phrase{{inkBold, seat.Name}, {text: seat.Provider}}
		if s.Status != console.Stopped {
			row = append(row, liveCells(seat.Live, hasSpentItsCap(seat.Name, s.Caps), s.Now)...)
		}
		loss := phrase{inkDim, "-"}
		if len(seat.Losses) > 0 {
			loss = phrase{text: fmt.Sprintf("%s ×%d", seat.Losses[0].Reason, seat.Losses[0].Count)}
		}
		rows = append(rows, append(row, loss))
	}
	t.table(header, rows)
}

// liveCells gives a seat's state, its open attempts and its error rate.
func liveCells(live *seat.Health, capSpent bool, now time.Time) []phrase {
	if live == nil {
		return make([]phrase, 3)
	}
	state, errorRate := phrase{inkGreen, "ready"}, phrase{text: fmt.Sprintf("%.0f%%", live.ErrorRatePct)}
	if live.Attempts == 0 {
		state, errorRate = phrase{text: "untried"}, phrase{inkDim, "-"}
	}
	switch {
	case live.CoolingUntil.After(now):
		state = phrase{inkRed, "cooling " + live.CoolingUntil.Sub(now).Round(time.Second).String()}
	case !live.Healthy || live.Failing:
		state = phrase{inkRed, "failing"}
	case live.KeyProblem != "":
		state = phrase{inkYellow, "no key"}
	case live.OverCeiling:
		state = phrase{inkYellow, "over its ceiling"}
	case capSpent:
		state = phrase{inkRed, "cap reached"}
	case live.ErrorRatePct == 100:
		state = phrase{inkYellow, "unproven"}
	}
	return []phrase{state, {text: strconv.Itoa(live.InFlight)}, errorRate}
}

func hasSpentItsCap(seat string, caps []console.SharedCap) bool {
	return slices.ContainsFunc(caps, func(c console.SharedCap) bool {
		return c.Kind == ledger.SeatCap && c.Name == seat && (c.DailyCap != nil && c.Day >= *c.DailyCap || c.MonthlyCap != nil && c.Month >= *c.MonthlyCap)
	})
}

func liveSeats(s *console.Status) iter.Seq2[*console.SeatStatus, *seat.Health] {
	return func(yield func(*console.SeatStatus, *seat.Health) bool) {
		for i := range s.Seats {
			if status := &s.Seats[i]; status.Live != nil && !yield(status, status.Live) {
				return
			}
		}
	}
}

func holderName(name string, h seat.Holder) string {
	switch {
	case h.Login != "":
		return name + ", login " + h.Login
	case h.Key > 0:
		return name + ", key " + strconv.Itoa(h.Key)
	}
	return name
}

func timeAhead(at, now time.Time) phrase {
	if at.IsZero() {
		return phrase{inkDim, "-"}
	}
	return phrase{text: at.UTC().Format(console.TimeLayout) + ", in " + at.Sub(now).Round(time.Second).String()}
}

func quotaRows(s *console.Status) (rows [][]phrase) {
	for status, live := range liveSeats(s) {
		for _, q := range live.Quota {
			used := phrase{text: fmt.Sprintf("%.0f%%", q.UsedPct)}
			switch ceiling := status.QuotaCeilingPct; {
			case ceiling > 0 && q.Reaches(ceiling):
				used = phrase{inkRed, fmt.Sprintf("%s, ceiling %g%%", used.text, ceiling)}
			case q.NearlySpent():
				used.ink = inkYellow
			}
			rows = append(rows, []phrase{{inkBold, holderName(status.Name, q.Holder)}, {text: q.Name}, used, timeAhead(q.ResetsAt, s.Now)})
		}
	}
	return rows
}

// cooldownRows lists the cooldowns that a seat's own row cannot tell: those of one model, key or login.
func cooldownRows(s *console.Status) (rows [][]phrase) {
	for status, live := range liveSeats(s) {
		for _, c := range live.Cooldowns {
			if c.Model != "" || c.Holder != (seat.Holder{}) {
				rows = append(rows, []phrase{{inkBold, holderName(status.Name, c.Holder)}, {text: cmp.Or(c.Model, "-")}, {text: string(c.Cause)}, timeAhead(c.Until, s.Now)})
			}
		}
	}
	return rows
}

// answerRows lists the seats that have given any answer that was not sound as it came.
func answerRows(s *console.Status) (rows [][]phrase) {
	for _, status := range s.Seats {
		counts := status.Answers
		if counts[journal.Mended]+counts[journal.Doubted]+counts[journal.Flawed] == 0 {
			continue
		}
		row := []phrase{{inkBold, status.Name}, {text: strconv.FormatInt(counts[journal.Judged], 10)}}
		for _, judgement := range []string{journal.Mended, journal.Doubted, journal.Flawed} {
			row = append(row, phrase{text: fmt.Sprintf("%.0f%% (%d)", 100*float64(counts[judgement])/float64(counts[journal.Judged]), counts[judgement])})
		}
		rows = append(rows, row)
	}
	return rows
}

func capRows(s *console.Status) (rows [][]phrase) {
	for _, c := range s.Caps {
		rows = append(rows, []phrase{
			{inkBold, string(c.Kind) + " " + c.Name}, againstCap(c.Day, c.Reserved, c.DailyCap), againstCap(c.Month, c.Reserved, c.MonthlyCap), {text: c.Reserved.String()},
		})
	}
	return rows
}

func allowanceRows(s *console.Status) (rows [][]phrase) {
	for _, a := range s.Allowances {
		name := a.Name
		if name == config.DefaultAgent {
			name += " (all unlisted)"
		}
		rows = append(rows, []phrase{
			{inkBold, name}, againstCap(a.Day, a.Reserved, a.DailyCap), againstCap(a.Month, a.Reserved, a.MonthlyCap),
			{text: a.Reserved.String()}, {text: strconv.FormatInt(a.Requests, 10)}, {text: strconv.FormatInt(a.Tokens, 10)},
		})
		for _, agent := range a.Covers {
			rows = append(rows, []phrase{{text: "  " + agent.Name}, {text: agent.Day.String()}, {}, {}, {text: strconv.FormatInt(agent.Requests, 10)}, {}})
		}
	}
	return rows
}

func againstCap(spent, reserved llm.Micros, limit *llm.Micros) phrase {
	if limit == nil {
		return phrase{text: spent.String()}
	}
	text := spent.String() + " of " + limit.String()
	switch used := spent + reserved; {
	case used >= *limit:
		return phrase{inkRed, text + ", reached"}
	case ledger.NearLimit(used, *limit):
		return phrase{inkYellow, text}
	}
	return phrase{text: text}
}
