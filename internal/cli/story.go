package cli

import (
	"fmt"
	"io"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/journal"
	"proxyd/internal/report"
	"proxyd/internal/route"
)

const storyTime = "2006-01-02 15:04:05 MST"

// writeStory tells a record, or a plan, in plain words, ending with what to change.
func writeStory(w io.Writer, cfg *config.Config, rec *route.Record) {
	t, story := newTerminal(w), report.Tell(rec).WithAddresses(cfg)
	if report.IsPlan(rec) {
		t.wrap(phrase{verdictInk(story.Verdict), "PLAN  "}, phrase{inkBold, story.Headline})
		t.line(phrase{inkDim, dotted(labelled("as agent", rec.Agent), labelled("kind", string(rec.Kind)), resolution(rec), "nothing was dialled")})
	} else {
		t.wrap(phrase{verdictInk(story.Verdict), strings.ToUpper(story.Verdict) + "  "}, phrase{inkBold, story.Headline})
		t.line(phrase{inkDim, requestFacts(rec)})
	}
	tellLadder(t, rec, story.Rungs)
	tellTools(t, story.Tools, rec.ToolCount-len(rec.Tools))
	showList(t, "Dropped or changed in translation", rec.Dropped)
	tellUsage(t, rec)
	showList(t, "Note", story.Notes)
	tellRemedies(t, story.Remedies)
}

func verdictInk(verdict string) ink {
	switch verdict {
	case string(route.Answered):
		return inkGreen
	case journal.Diverted, string(route.Cancelled):
		return inkYellow
	}
	return inkRed
}

func requestFacts(rec *route.Record) string {
	dialect := rec.Dialect
	if rec.Stream {
		dialect += ", streamed"
	}
	return dotted(rec.ID, rec.Time.Local().Format(storyTime), dialect, labelled("kind", string(rec.Kind)), resolution(rec), fmt.Sprintf("HTTP %d", rec.Status))
}

func resolution(rec *route.Record) string {
	if rec.Resolved == rec.Requested || rec.Rule != "" { // the headline names a rule
		return ""
	}
	return labelled("resolves to", rec.Resolved)
}

func tellLadder(t terminal, rec *route.Record, rungs []report.RungStory) {
	if len(rec.Rungs) == 0 {
		return
	}
	t.heading("Ladder")
	widest := 0
	for _, rung := range rec.Rungs {
		widest = max(widest, phrase{text: rung.Seat}.columns())
	}
	for i, rung := range rec.Rungs {
		mark, seat := fateMark(rungs[i].Fate), phrase{inkBold, rung.Seat}
		fate := string(rungs[i].Fate)
		switch {
		case rung.Reason != "":
			fate += ": " + rung.Reason
		case rungs[i].Fate == report.Seated && report.IsPlan(rec):
			fate = "would be seated"
		}
		gap := phrase{text: strings.Repeat(" ", widest-seat.columns()+2)}
		t.line(mark, seat, gap, phrase{mark.ink, fate}, phrase{text: "  "}, phrase{inkDim, rungFacts(rung)})
		for _, text := range append(rungs[i].Resends, rungs[i].Text) {
			t.wrap(phrase{text: "    "}, phrase{text: text})
		}
		if rung.Said != "" {
			t.wrap(phrase{inkDim, "    It said: "}, phrase{text: rung.Said})
		}
	}
}

func fateMark(fate report.Fate) phrase {
	switch fate {
	case report.Seated:
		return phrase{inkGreen, "  ✓ "}
	case report.Lost:
		return phrase{inkRed, "  ✗ "}
	case report.Skipped:
		return phrase{inkYellow, "  ↷ "}
	default:
		return phrase{inkDim, "  · "}
	}
}

func rungFacts(rung route.Rung) string {
	facts := []string{rung.Provider}
	if rung.Model != rung.Seat {
		facts = append(facts, rung.Model)
	}
	if rung.Key > 0 {
		facts = append(facts, fmt.Sprint("key ", rung.Key))
	}
	if rung.Status != 0 {
		facts = append(facts, fmt.Sprintf("HTTP %d", rung.Status))
	}
	facts = append(facts, string(rung.Cause))
	if rung.Trimmed {
		facts = append(facts, "history trimmed")
	}
	if rung.Dialled {
		facts = append(facts, spanOfMS(rung.DurationMS))
	}
	if rung.Cost > 0 {
		facts = append(facts, rung.Cost.String())
	}
	if !rung.Until.IsZero() {
		facts = append(facts, "until "+rung.Until.UTC().Format(storyTime))
	}
	return dotted(facts...)
}

func tellTools(t terminal, groups []report.ToolGroup, unlisted int) {
	if len(groups) == 0 {
		return
	}
	t.heading("Tools")
	for _, group := range groups {
		class := phrase{inkGreen, fmt.Sprintf("  %-9s", group.Class)}
		if group.Class == route.Foreign {
			class.ink = inkYellow
		}
		t.wrap(class, phrase{text: strings.Join(group.Names, ", ")})
		t.wrap(phrase{text: strings.Repeat(" ", class.columns())}, phrase{inkDim, "rule " + group.Rule + ": " + group.Text})
	}
	if unlisted > 0 {
		t.line(phrase{inkDim, fmt.Sprintf("  and %d more", unlisted)})
	}
}

func tellRemedies(t terminal, remedies []report.Advice) {
	if len(remedies) == 0 {
		return
	}
	t.heading("What to change")
	for _, remedy := range remedies {
		t.wrap(phrase{text: "  "}, phrase{inkBold, strings.Join(remedy.Seats, ", ")})
		t.wrap(phrase{text: "    "}, phrase{text: remedy.Text})
	}
}

func tellUsage(t terminal, rec *route.Record) {
	if !report.AnyDialled(rec) {
		return
	}
	t.heading("Usage")
	if u := rec.Usage; u.Total() > 0 {
		in := fmt.Sprintf("%d tokens in", u.Prompt())
		if u.Prompt() > u.Input {
			in += fmt.Sprintf(" (%d read from cache, %d written)", u.CacheRead, u.CacheWrite)
		}
		t.line(phrase{text: "  " + dotted(in, fmt.Sprintf("%d out", u.Output), rec.Cost.String())})
	}
	var first string
	if rec.FirstContentMS > 0 {
		first = "first content after " + spanOfMS(rec.FirstContentMS)
	}
	t.line(phrase{text: "  " + dotted(first, spanOfMS(rec.DurationMS)+" in all")})
}

func showList(t terminal, title string, items []string) {
	if len(items) == 0 {
		return
	}
	t.heading(title)
	for _, item := range items {
		t.wrap(phrase{text: "  - "}, phrase{text: item})
	}
}

func spanOfMS(ms float64) string {
	switch {
	case ms < 10:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	case ms < 60_000:
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return (time.Duration(ms) * time.Millisecond).Round(time.Second).String()
}
