package importer

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"proxyd/internal/config"
)

// group is the deployments that the other router serves under one name. Those of one order become
// a seat or a pool, and the orders become a ladder.
type group struct {
	name    string
	members []*member
	steps   []string // the seats and pools that it became
}

type member struct {
	seat
	order float64  // the lowest is tried first
	ids   []string // other names that lead to it
}

func (d *draft) group(name string) *group {
	if at := slices.IndexFunc(d.groups, func(g *group) bool { return g.name == name }); at >= 0 {
		return d.groups[at]
	}
	return nil
}

// add serves a seat under its name, or leaves the setting that it came from.
func (d *draft) add(from *setting, m member) {
	problem := m.problem()
	if m.Name == "" {
		problem = "it has no name"
	}
	if problem != "" {
		from.leave("%s", problem)
		return
	}
	g := d.group(m.Name)
	if g == nil {
		g = &group{name: m.Name}
		d.groups = append(d.groups, g)
		set(&d.taken, m.Name, true)
	}
	if !slices.ContainsFunc(g.members, func(twin *member) bool { return twin.absorb(m) }) {
		g.members = append(g.members, &m)
	}
}

// absorb takes the keys of a member that differs in nothing else.
func (m *member) absorb(other member) bool {
	keys := slices.Clone(m.KeyEnv)
	for _, key := range other.KeyEnv {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	keyedAlike := (len(m.KeyEnv) == 0) == (len(other.KeyEnv) == 0)
	if other.KeyEnv = m.KeyEnv; !keyedAlike || len(keys) > config.MaxSeatKeys || !reflect.DeepEqual(*m, other) {
		return false
	}
	m.KeyEnv = keys
	return true
}

// unique takes a name, with a number after it if need be.
func (d *draft) unique(stem, separator string) string {
	name := stem
	for n := 2; d.taken[name]; n++ {
		name = stem + separator + strconv.Itoa(n)
	}
	set(&d.taken, name, true)
	return name
}

// seatGroups turns the groups into seats, pools and ladders, once all are added.
func (d *draft) seatGroups() {
	for _, g := range d.groups {
		slices.SortStableFunc(g.members, func(a, b *member) int { return cmp.Compare(a.order, b.order) })
		for rest := g.members; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].order == rest[0].order && !isGlob(g.name) { // a pool's name cannot hold *
				n++
			}
			d.addStep(g, rest[:n])
			rest = rest[n:]
		}
		if len(g.steps) > 1 {
			set(&d.out.Fallbacks, g.name, slices.Clone(g.steps[1:]))
		}
	}
}

func (d *draft) addStep(g *group, members []*member) {
	name := g.name
	switch {
	case len(g.steps) == 0:
	case isGlob(name):
		for d.taken[name] {
			name += "*" // the same pattern, under a name of its own
		}
		d.taken[name] = true
	default:
		name = d.unique(name+"-spare", "-")
	}
	g.steps = append(g.steps, name)
	for _, m := range members {
		if m.Name = name; len(members) > 1 {
			m.Name = d.unique(name+"-"+m.Provider, "-")
			set(&d.out.Pools, name, append(d.out.Pools[name], m.Name))
		}
		if m.Model == m.Name {
			m.Model = ""
		}
		d.out.Models = append(d.out.Models, &m.seat)
	}
}

// seatsWithID lists the seats that have the id.
func (d *draft) seatsWithID(id string) (seats names) {
	for _, g := range d.groups {
		for _, m := range g.members {
			if slices.Contains(m.ids, id) {
				seats = append(seats, m.Name)
			}
		}
	}
	return seats
}

// steps returns what a name of the other router's leads to, or nothing.
func (d *draft) steps(name string) []string {
	name = cmp.Or(d.out.Aliases[name], name)
	if g := d.group(name); g != nil {
		return g.steps
	}
	if seats := d.seatsWithID(name); seats != nil {
		return seats
	}
	if name != "" && !isGlob(name) && slices.ContainsFunc(d.groups, func(g *group) bool { return matches(g.name, name) }) {
		return []string{name}
	}
	return nil
}

const notCarried = "it names no model that was carried"

// fallBack adds to the ladder of a seat or pool. Name reads one of the targets.
func (d *draft) fallBack(from string, targets *setting, name func(*setting) string) {
	for _, target := range targets.items() {
		steps := d.steps(name(target))
		if steps == nil {
			target.leave(notCarried)
		}
		for _, step := range steps {
			if step != from && !slices.Contains(d.out.Fallbacks[from], step) {
				set(&d.out.Fallbacks, from, append(d.out.Fallbacks[from], step))
			}
		}
	}
}
