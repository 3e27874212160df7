package config

import (
	"cmp"
	"slices"
	"strings"
)

// ladderBuilder turns the names in pools, model_aliases and fallbacks into ladders.
type ladderBuilder struct {
	*loader
	*routes
	starSeats []*Seat // the most specific first
	aliases   map[string]string
	fallbacks map[string][][]SeatModel
}

func (l *loader) ladders(f *configFile) {
	c := l.config
	c.routes = routes{exact: map[string]*Ladder{}, pools: map[string][]SeatModel{}}
	b := ladderBuilder{loader: l, routes: &c.routes, aliases: map[string]string{}, fallbacks: map[string][][]SeatModel{}}
	for _, s := range c.Seats {
		if b.seatsAndPools = append(b.seatsAndPools, s.Name); isGlob(s.Name) {
			b.starSeats = append(b.starSeats, s)
		}
	}
	slices.SortStableFunc(b.starSeats, func(a, b *Seat) int { return moreSpecific(Glob(a.Name), Glob(b.Name)) })
	for _, e := range f.Aliases {
		b.aliases[e.name] = e.value
	}
	b.readPools(f.Pools)
	b.readFallbacks(f.Fallbacks)

	for _, name := range b.seatsAndPools {
		b.add(name, name)
	}
	b.names = slices.Clone(b.seatsAndPools)
	b.readAliases(f.Aliases)
	for _, e := range f.Fallbacks {
		if !b.isDefined(e.name) {
			b.add(e.name, e.name) // one model of a * seat, with a ladder of its own
		}
	}
	slices.SortStableFunc(b.globs, func(a, b globRoute) int { return moreSpecific(a.glob, b.glob) })
}

// moreSpecific puts first the glob that fixes more of a name's characters.
func moreSpecific(a, b Glob) int {
	return cmp.Compare(len(b)-strings.Count(string(b), "*"), len(a)-strings.Count(string(a), "*"))
}

func (b *ladderBuilder) isDefined(name string) bool {
	_, isPool := b.pools[name]
	return isPool || b.config.seats[name] != nil
}

// step returns the seats that a name stands for: a pool's, a seat's, or one model of a * seat.
func (b *ladderBuilder) step(name string) ([]SeatModel, bool) {
	if members, ok := b.pools[name]; ok {
		return members, true
	}
	if s := b.config.seats[name]; s != nil {
		return []SeatModel{{s, s.Model}}, true
	}
	for _, s := range b.starSeats {
		if !isGlob(name) && Glob(s.Name).Match(name) {
			return []SeatModel{{s, cmp.Or(s.Model, name)}}, true
		}
	}
	return nil, false
}

// stepOrAlias is step for an entry of a list, which may also be an alias.
func (b *ladderBuilder) stepOrAlias(o opt[string], of string) []SeatModel {
	if target, ok := b.aliases[o.value]; ok && !b.isDefined(o.value) {
		step, _ := b.step(target) // an alias of nothing is reported at its own line
		return step
	}
	step, ok := b.step(o.value)
	if !ok {
		b.failUnknown(o.line, of, o.value)
	}
	return step
}

func (b *ladderBuilder) failUnknown(line int, of, name string) {
	b.fail(line, "%s: no seat or pool is named %s%s", of, quote(name), b.suggest(name, b.seatsAndPools))
}

// readPools lets a pool hold those above it, which rules out loops.
func (b *ladderBuilder) readPools(entries table[list[string]]) {
	unread := map[string]bool{}
	for _, e := range entries {
		unread[e.name] = !b.isDefined(e.name)
	}
	for _, e := range entries {
		b.checkName("a pool", e.name, e.line)
		if b.isDefined(e.name) || isGlob(e.name) {
			b.fail(e.line, "pool %s needs a name that no seat has, with no *", quote(e.name))
			continue
		}
		if e.valid && len(e.value) == 0 {
			b.fail(e.line, "pool %s has no seats", quote(e.name))
		}
		var members []SeatModel
		seen := map[SeatModel]bool{}
		for _, m := range e.value {
			if unread[m.value] || !b.isDefined(m.value) && unread[b.aliases[m.value]] {
				b.fail(m.line, "pool %s can hold only the pools above it", quote(e.name))
				continue
			}
			for _, t := range b.stepOrAlias(m, "pool "+quote(e.name)) {
				if !seen[t] {
					seen[t], members = true, append(members, t)
				}
			}
		}
		b.pools[e.name], unread[e.name] = members, false
		b.seatsAndPools = append(b.seatsAndPools, e.name)
	}
}

func (b *ladderBuilder) readFallbacks(entries table[list[string]]) {
	for _, e := range entries {
		if target, isAlias := b.aliases[e.name]; isAlias && !b.isDefined(e.name) {
			b.fail(e.line, "fallbacks: %s is an alias, and has the ladder of %s: list the fallbacks under that name", quote(e.name), quote(target))
		} else if _, ok := b.step(e.name); !ok {
			b.failUnknown(e.line, "fallbacks", e.name)
		}
		steps := [][]SeatModel{}
		for _, o := range e.value {
			steps = append(steps, b.stepOrAlias(o, "fallbacks of "+quote(e.name)))
		}
		b.fallbacks[e.name] = steps
	}
}

func (b *ladderBuilder) readAliases(entries table[string]) {
	for _, e := range entries {
		b.checkName("an alias", e.name, e.line)
		_, known := b.step(e.value)
		_, chained := b.aliases[e.value]
		switch {
		case !e.valid:
		case chained && e.value != e.name && !b.isDefined(e.value) && b.aliases[e.value] != e.value:
			b.fail(e.line, "alias %s names another alias: name the seat or pool itself", quote(e.name))
		case !known:
			b.failUnknown(e.line, "alias "+quote(e.name), e.value)
		case b.isDefined(e.name):
			b.warn(e.line, "alias %s is never used: a seat or pool has that name", quote(e.name))
		case b.add(e.name, e.value):
			b.names = append(b.names, e.name)
		case len(b.problems) == 0:
			b.fail(e.line, "alias %s leads to a seat with * in its name, which does not match it: name one of that seat's models", quote(e.name))
		}
	}
}

// add lets callers ask for target under a name, and reports whether some seat could serve it.
func (b *ladderBuilder) add(name, target string) bool {
	first, ok := b.step(target)
	if !ok {
		return false
	}
	template := ladderTemplate{name: target}
	if !b.isDefined(target) {
		template.name, template.model = first[0].Seat.Name, target
	}
	fallbacks, own := b.fallbacks[target]
	if !own {
		fallbacks = b.fallbacks[template.name]
	}
	template.steps = append([][]SeatModel{first}, fallbacks...)
	if isGlob(name) {
		route := globRoute{glob: Glob(name), ladderTemplate: template}
		if template.model != "" || !slices.ContainsFunc(slices.Concat(template.steps...), func(m SeatModel) bool { return m.Model == "" }) {
			route.ready = template.ladder("")
		}
		b.globs = append(b.globs, route)
		return true
	}
	ladder := template.ladder(withoutSuffix(name))
	if ladder != nil {
		b.exact[name] = ladder
	}
	return ladder != nil
}
