package report

import (
	"slices"

	"proxyd/internal/route"
)

// Advice is a remedy, and the seats that it is about.
type Advice struct {
	Seats []string `json:"seats"`
	Text  string   `json:"text"`
}

// remedies says each thing once, in the ladder's order.
func remedies(rec *route.Record) []Advice {
	list := []Advice{}
	add := func(seat, text string) {
		i := slices.IndexFunc(list, func(r Advice) bool { return r.Text == text })
		switch {
		case text == "":
		case i < 0:
			list = append(list, Advice{[]string{seat}, text})
		case !slices.Contains(list[i].Seats, seat):
			list[i].Seats = append(list[i].Seats, seat)
		}
	}
	for _, rung := range rec.Rungs {
		add(rung.Seat, remedyFor(rec, rung))
		for _, resend := range rung.Resends {
			if resend.Config != "" && rung.Reason == "" {
				add(rung.Seat, "proxyd remembers this refusal for an hour. To spare it for good, give the seat `"+resend.Config+"`.")
			}
		}
	}
	for _, remark := range Remarks(rec) {
		add(rec.Seated, remark.Remedy)
	}
	if rec.HostTools {
		add(rec.Seated, "To have the caller run its own tools, give its agent `tool_owner: client`.")
	}
	return list
}

// remedyFor is the rung's own remedy, unless that is to add a fallback for tools and one has just served.
func remedyFor(rec *route.Record, rung route.Rung) string {
	if rec.Seated == route.None || rung.Reason != route.ForeignTools && rung.Reason != route.ToolOwner {
		return Remedy(rung)
	}
	return "Nothing is broken: the host-tools gate did its job. To avoid the detour, ask for " + rec.Seated + " by name. " +
		"If `proxyd probe` shows that a skipped seat returns real tool calls, set `host_tools: false` on it."
}
