package ledger

import (
	"strings"
	"time"
)

const (
	// Other stands for the agents, seats or models of a day that has too many to list.
	Other = "(other)"
	// MaxAgents is how many unlisted agents a day tells apart.
	MaxAgents = 1000

	maxSeats     = 1000
	maxModels    = 1000
	maxNameBytes = 200
	// Separator joins names in the shared store, so no name may hold it.
	Separator = "\x1f"
)

// dayNames is the current day and the names filed under it. Callers choose them, so it bounds their number.
type dayNames struct {
	day           string
	number        int64 // of days since 1970
	agents, seats map[string]bool
	models        map[string]CapID
}

func (n *dayNames) today(now time.Time) string {
	if number := now.Unix() / (24 * 60 * 60); number != n.number || n.day == "" {
		*n = dayNames{day: DayOf(now), number: number, agents: map[string]bool{}, seats: map[string]bool{}, models: map[string]CapID{}}
	}
	return n.day
}

// admit returns l as it is filed today. An agent with a config entry of its own always keeps its name.
func (n *dayNames) admit(l Line, now time.Time) Line {
	l.Day = n.today(now)
	if model, ok := l.Cap.Model(); ok {
		l.Cap = n.model(model)
	}
	if !l.Cap.IsAgent() {
		return l
	}
	if l.Agent != string(l.Cap) {
		l.Agent = nameOrOther(n.agents, l.Agent, MaxAgents)
	}
	l.Seat = nameOrOther(n.seats, l.Seat, maxSeats)
	return l
}

// model returns what a model's spend is filed under on the day of the last admit.
func (n *dayNames) model(name string) CapID {
	if id, known := n.models[name]; known {
		return id
	}
	id := byModel.ID(name)
	name, _ = id.Model()
	if _, known := n.models[name]; !known && len(n.models) >= maxModels {
		return byModel.ID(Other)
	}
	n.models[name] = id
	return id
}

func nameOrOther(names map[string]bool, name string, limit int) string {
	switch {
	case name == Other || names[name]:
	case len(names) >= limit:
		return Other
	default:
		names[strings.Clone(name)] = true
	}
	return name
}

func lineOf(c Cap, agent, seat string) Line {
	if c.Kind != AgentCap {
		return Line{Cap: c.ID()}
	}
	return Line{Cap: c.ID(), Agent: cleanName(agent), Seat: cleanName(seat)}
}

// cleanName makes a name short and valid UTF-8, so that every store and format keeps it the same.
func cleanName(name string) string {
	name = name[:min(len(name), maxNameBytes)]
	return strings.ReplaceAll(strings.ToValidUTF8(name, "?"), Separator, "?")
}
