package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/console"
	"proxyd/internal/llm"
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
	if len(s.Allowances) > 0 {
		t.line()
		showAllowances(t, s.Allowances)
	}
	tellList(t, "Needs attention", statusProblems(s))
}

func statusProblems(s *console.Status) []string {
	var list []string
	for _, p := range s.Problems {
		for line := range strings.Lines(p.Message) {
			list = append(list, p.Part+": "+strings.TrimSpace(line))
		}
	}
	for _, seat := range s.Seats {
		if seat.Live != nil && seat.Live.KeyProblem != "" {
			list = append(list, "key of "+seat.Name+": "+seat.Live.KeyProblem)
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
			row = append(row, liveCells(seat.Live, s.Now)...)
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
func liveCells(live *console.LiveSeat, now time.Time) []phrase {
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
	case !live.Healthy:
		state = phrase{inkRed, "failing"}
	case live.KeyProblem != "":
		state = phrase{inkYellow, "no key"}
	}
	return []phrase{state, {text: strconv.Itoa(live.InFlight)}, errorRate}
}

func showAllowances(t terminal, list []console.Allowance) {
	var rows [][]phrase
	for _, a := range list {
		rows = append(rows, []phrase{
			{inkBold, a.Name}, againstCap(a.Day, a.Reserved, a.DailyCap), againstCap(a.Month, a.Reserved, a.MonthlyCap),
			{text: a.Reserved.String()}, {text: strconv.FormatInt(a.Requests, 10)}, {text: strconv.FormatInt(a.Tokens, 10)},
		})
	}
	t.table([]string{"AGENT", "TODAY (UTC)", "MONTH", "RESERVED", "REQUESTS", "TOKENS"}, rows)
}

func againstCap(spent, reserved llm.Micros, limit *llm.Micros) phrase {
	if limit == nil {
		return phrase{text: spent.String()}
	}
	text := spent.String() + " of " + limit.String()
	switch used := spent + reserved; {
	case used >= *limit:
		return phrase{inkRed, text + ", reached"}
	case used >= *limit/5*4:
		return phrase{inkYellow, text}
	}
	return phrase{text: text}
}
