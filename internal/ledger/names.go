package ledger

import (
	"strings"
	"time"
)

const (
	// Other stands for the agents, or seats, of a day that has too many to list.
	Other = "(other)"
	// MaxAgents is how many unlisted agents a day tells apart.
	MaxAgents = 1000

	maxSeats     = 1000
	maxNameBytes = 200
	// separator joins names in the shared store, so no name may hold it.
	separator = "\x1f"
)

// roster is the current day and the names filed under it. Callers choose them, so it bounds their number.
type roster struct {
	day           string
	number        int64 // of days since 1970
	agents, seats map[string]bool
}

func (r *roster) today(now time.Time) string {
	if number := now.Unix() / (24 * 60 * 60); number != r.number || r.day == "" {
		*r = roster{day: dayOf(now), number: number, agents: map[string]bool{}, seats: map[string]bool{}}
	}
	return r.day
}

// file returns l as it is filed today. An agent with an allowance of its own always keeps its name.
func (r *roster) file(l line, now time.Time) line {
	l.Day = r.today(now)
	if l.Agent != l.Allowance {
		l.Agent = enrol(r.agents, l.Agent, MaxAgents)
	}
	l.Seat = enrol(r.seats, l.Seat, maxSeats)
	return l
}

func enrol(names map[string]bool, name string, limit int) string {
	switch {
	case name == Other || names[name]:
	case len(names) >= limit:
		return Other
	default:
		names[strings.Clone(name)] = true
	}
	return name
}

func lineOf(a Account, seat string) line {
	return line{Allowance: cleanName(a.Allowance), Agent: cleanName(a.Agent), Seat: cleanName(seat)}
}

// cleanName makes a name short and valid UTF-8, so that every store and format keeps it the same.
func cleanName(name string) string {
	name = name[:min(len(name), maxNameBytes)]
	return strings.ReplaceAll(strings.ToValidUTF8(name, "?"), separator, "?")
}
