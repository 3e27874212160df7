package journal

import (
	"regexp"
	"slices"

	"proxyd/internal/route"
)

// A seat's part in a request is one of these, or a judgement on its answer.
const (
	Won  = "won"
	Lost = "lost"
)

// Parts lists what Filter.Part can be.
func Parts() []string { return []string{Won, Lost, Mended, Doubted, Flawed} }

// Filter chooses records. An empty field allows any value.
type Filter struct {
	ID      string
	Agent   string
	Session string
	Seat    string // any rung's, won or lost
	// Part is what became of Seat, and Reason is why it lost. With no Seat, they are about any seat.
	Part, Reason string
	Verdict      string
	// After and Before are cursors from earlier pages.
	After, Before int64
}

func (f Filter) allows(rec *route.Record) bool {
	return matches(f.ID, rec.ID) && matches(f.Agent, rec.Agent) && matches(f.Session, rec.Session) && matches(f.Verdict, Verdict(rec)) &&
		(f.Seat == "" && f.Reason == "" || slices.ContainsFunc(rec.Rungs, f.allowsRung)) && f.allowsPart(rec)
}

func matches(wanted, value string) bool { return wanted == "" || wanted == value }

func (f Filter) allowsRung(r route.Rung) bool {
	return matches(f.Seat, r.Seat) && matches(f.Reason, r.Reason)
}

func (f Filter) allowsPart(rec *route.Record) bool {
	switch f.Part {
	case "":
		return true
	case Won:
		return rec.Outcome == route.Answered && matches(f.Seat, rec.Seated)
	case Lost:
		return slices.ContainsFunc(rec.Rungs, func(r route.Rung) bool { return r.Reason != "" && f.allowsRung(r) })
	}
	for seat, judgement := range Judgements(rec) {
		if judgement == f.Part && matches(f.Seat, seat) {
			return true
		}
	}
	return false
}

// plain matches text that JSON has only one usual way to write.
var plain = regexp.MustCompile(`^[\w.:-]+$`)

// narrow adds to a query what SQLite can check, so that few rows need decoding. What has no tag is looked for in the body.
func (f Filter) narrow(query string, args []any) (string, []any) {
	for _, t := range []tag{{tagID, f.ID}, {tagAgent, f.Agent}, {tagSeat, f.Seat}, {tagVerdict, f.Verdict}} {
		if t.value != "" {
			query, args = query+" AND instr(tags, ?)", append(args, t.String())
		}
	}
	for _, field := range []struct {
		wanted bool
		text   string
	}{
		{plain.MatchString(f.Session), `"session":"` + f.Session + `"`},
		{plain.MatchString(f.Reason), `"reason":"` + f.Reason + `"`},
		{f.Part == Mended, `"mended":`},
		{f.Part == Doubted, `"doubts":`},
	} {
		if field.wanted {
			query, args = query+" AND instr(body, ?)", append(args, []byte(field.text))
		}
	}
	return query, args
}
