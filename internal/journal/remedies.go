package journal

import (
	"slices"

	"proxyd/internal/route"
)

// Remedy is one thing to change, and the seats that it is about.
type Remedy struct {
	Seats []string `json:"seats"`
	Text  string   `json:"text"`
}

// remedies says each thing once, in the ladder's order.
func remedies(rec *route.Record) []Remedy {
	list := []Remedy{}
	add := func(seat, text string) {
		i := slices.IndexFunc(list, func(r Remedy) bool { return r.Text == text })
		switch {
		case text == "":
		case i < 0:
			list = append(list, Remedy{[]string{seat}, text})
		case !slices.Contains(list[i].Seats, seat):
			list[i].Seats = append(list[i].Seats, seat)
		}
	}
	for _, rung := range rec.Rungs {
		add(rung.Seat, remedyFor(rec, rung))
	}
	if rec.HostTools {
		add(rec.Seated, "To have the caller run its own tools, give its agent `tool_owner: client`.")
	}
	return list
}

// remedyFor is the rung's own remedy, unless that is to add a fallback for tools and one has just served.
func remedyFor(rec *route.Record, rung route.Rung) string {
	if rec.Seated == route.None || rung.Reason != route.ForeignTools && rung.Reason != route.ToolOwner {
		return rung.Remedy()
	}
	return "Nothing is broken: the host-tools gate did its job. To avoid the detour, ask for " + rec.Seated + " by name. " +
		"If `proxyd probe` shows that a skipped seat returns real tool calls, set `host_tools: false` on it."
}
