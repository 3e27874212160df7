package report

import (
	"slices"
	"strings"

	"proxyd/internal/config"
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

// WithAddresses adds the seats' addresses to each remedy that speaks of api_base. They are the config's, since a
// record holds none, and are only for those who may read the config: a caller's error has the bare remedy.
func (s Story) WithAddresses(cfg *config.Config) Story {
	s.Remedies = slices.Clone(s.Remedies)
	for i, advice := range s.Remedies {
		if !strings.Contains(advice.Text, "api_base") {
			continue
		}
		for _, name := range advice.Seats {
			if seat := cfg.Seat(name); seat != nil {
				s.Remedies[i].Text += " The config has " + name + " at " + seat.BaseURL.String() + "."
			}
		}
	}
	return s
}

// remedyFor is the rung's own remedy, unless that is to add a fallback for tools and one has just served.
func remedyFor(rec *route.Record, rung route.Rung) string {
	if rec.Seated == route.None || rung.Reason != route.ForeignTools && rung.Reason != route.ToolOwner {
		return Remedy(rung)
	}
	return "Nothing is broken: the host-tools gate did its job. To avoid the detour, ask for " + rec.Seated + " by name. " +
		"If `proxyd probe` shows that a skipped seat returns real tool calls, set `host_tools: false` on it."
}
