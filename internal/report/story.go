// Package report puts a route record into words, for `why`, the console and error messages.
package report

import (
	"fmt"
	"slices"

	"proxyd/internal/journal"
	"proxyd/internal/route"
)

// Story is a record, or a plan, in plain words. Like the record, it holds callers' text unescaped.
type Story struct {
	Verdict  string `json:"verdict"`
	Headline string `json:"headline"`
	// Rungs has an entry for each of the record's.
	Rungs []RungStory `json:"steps"`
	// Notes says what a caller might not expect of the answer.
	Notes    []string    `json:"notes"`
	Tools    []ToolGroup `json:"tools"`
	Remedies []Advice    `json:"remedies"`
}

// RungStory is what happened at one rung.
type RungStory struct {
	Fate Fate   `json:"fate"`
	Text string `json:"text"`
	// Resends has a sentence for each time that the seat was asked again.
	Resends []string `json:"resends,omitempty"`
}

// Fate is how a rung ended.
type Fate string

// The fates.
const (
	Skipped   Fate = "skipped"   // a gate kept it from being dialled
	Lost      Fate = "failed"    // it was dialled, and failed
	Seated    Fate = "seated"    // it answered, or in a plan would be dialled first
	Abandoned Fate = "abandoned" // the client left first
)

// IsPlan reports whether a record says what would happen, rather than what did.
func IsPlan(rec *route.Record) bool { return rec.ID == "" }

// AnyDialled reports whether the request was sent to any seat.
func AnyDialled(rec *route.Record) bool {
	return slices.ContainsFunc(rec.Rungs, func(r route.Rung) bool { return r.Dialled })
}

// Tell puts a record into words.
func Tell(rec *route.Record) Story {
	s := Story{
		Verdict: journal.Verdict(rec), Headline: headline(rec), Rungs: []RungStory{},
		Notes: notes(rec), Tools: groupTools(rec.Tools), Remedies: remedies(rec),
	}
	if IsPlan(rec) {
		s.Verdict = plannedVerdict(rec)
	}
	for _, rung := range rec.Rungs {
		s.Rungs = append(s.Rungs, tellRung(rec, rung))
	}
	return s
}

// FateOf is how a rung of the record ended.
func FateOf(rec *route.Record, rung route.Rung) Fate {
	switch {
	case rung.Reason != "" && rung.Dialled:
		return Lost
	case rung.Reason != "":
		return Skipped
	case rung.Seat == rec.Seated:
		return Seated
	}
	return Abandoned
}

func tellRung(rec *route.Record, rung route.Rung) RungStory {
	s := RungStory{Fate: FateOf(rec, rung)}
	for _, resend := range rung.Resends {
		s.Resends = append(s.Resends, fmt.Sprintf("It first answered %d, and was asked again with this left out or lowered: %s.", resend.Status, resend.Without))
	}
	switch {
	case s.Fate == Skipped || s.Fate == Lost:
		s.Text = Explain(rung)
	case s.Fate == Abandoned:
		s.Text = "The client left before it answered."
	case IsPlan(rec) && slices.ContainsFunc(rec.Rungs, func(r route.Rung) bool {
		return r.Seat == rung.Seat && r.Model == rung.Model && r.Key == rung.Key && r.Reason != ""
	}):
		s.Text = "Nothing else is left, so it would be tried after all."
	case IsPlan(rec):
		s.Text = "It would be the first to be dialled."
	case rec.Outcome == route.Cancelled:
		s.Text = "It was answering when the client left."
	case len(rec.Doubts) > 0:
		s.Text = "It gave an answer, with doubts."
	case len(rec.Mended) > 0:
		s.Text = "It gave an answer that needed mending."
	case rung.Trimmed:
		s.Text = "It gave a whole answer to the shortened history."
	default:
		s.Text = "It gave a whole answer."
	}
	return s
}

func plannedVerdict(rec *route.Record) string {
	switch {
	case rec.Seated == route.None:
		return string(route.Failed)
	case rec.Diverted:
		return journal.Diverted
	}
	return string(route.Answered)
}

func headline(rec *route.Record) string {
	if IsPlan(rec) {
		return planHeadline(rec)
	}
	who := rec.Agent
	if who == "" || who == "unknown" {
		who = "A caller"
	}
	asked := who + " asked for " + rec.Requested
	if rec.Requested == "" {
		asked = who + " sent a request"
	}
	if rec.Rule != "" {
		asked += fmt.Sprintf(", which the rule %s sent to %s", rec.Rule, rec.Resolved)
	}
	return asked + ending(rec)
}

func planHeadline(rec *route.Record) string {
	request := "A request for " + rec.Requested
	if rec.Rule == "" {
		switch {
		case rec.Seated == route.None:
			return fmt.Sprintf("No seat would take a request for %s.", rec.Requested)
		case rec.Diverted:
			return fmt.Sprintf("%s would be diverted: %s would be seated.", request, rec.Seated)
		}
		return fmt.Sprintf("%s would go to %s.", request, rec.Seated)
	}
	ruled := fmt.Sprintf("%s would go to %s, by the rule %s", request, rec.Resolved, rec.Rule)
	switch {
	case rec.Seated == route.None:
		return ruled + ", and no seat there would take it."
	case rec.Diverted:
		return fmt.Sprintf("%s, and be diverted from there: %s would be seated.", ruled, rec.Seated)
	case rec.Seated != rec.Resolved:
		return fmt.Sprintf("%s: %s would be seated.", ruled, rec.Seated)
	}
	return ruled + "."
}

func ending(rec *route.Record) string {
	switch {
	case rec.Outcome == route.Refused:
		return ", and was turned away before any seat was tried."
	case rec.Outcome == route.Failed && !AnyDialled(rec):
		return ", and no seat could take it. None was dialled."
	case rec.Outcome == route.Failed:
		return ", and no seat answered."
	case rec.Outcome == route.Cut:
		return fmt.Sprintf(". %s began to answer, then failed.", rec.Seated)
	case rec.Outcome == route.Cancelled:
		return ", and left before the answer was complete."
	case rec.Diverted:
		return fmt.Sprintf(", and %s answered instead.", rec.Seated)
	case rec.Seated == rec.Requested:
		return ", and got it."
	}
	return fmt.Sprintf(", and %s answered.", rec.Seated)
}

func notes(rec *route.Record) []string {
	list := []string{}
	if rec.Problem != "" {
		list = append(list, rec.Problem)
	}
	for _, remark := range Remarks(rec) {
		list = append(list, remark.Text)
	}
	if rec.SecretsHidden > 0 {
		list = append(list, fmt.Sprintf("Secrets that reached the seat as placeholders: %d.", rec.SecretsHidden))
	}
	if rec.Outcome == route.Cut {
		list = append(list, "Part of the answer had been sent, so no other seat could take over. The client got an error, not a normal ending.")
	}
	if rec.HostTools {
		list = append(list, rec.Seated+" runs tools itself: on its own machine and in its own directory, not the caller's.")
	}
	if t := rec.Trim; t != nil {
		list = append(list, fmt.Sprintf("To fit %d tokens, the history is cut from about %d to %d. Messages left out: %d.",
			t.Cap, t.Before, t.After, t.Messages))
	}
	if rec.Usage.Estimated {
		list = append(list, "A seat did not report its usage, so tokens and cost are estimates.")
	}
	return list
}
