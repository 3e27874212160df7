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
	k := ladderBuilder{loader: l, routes: &c.routes, aliases: map[string]string{}, fallbacks: map[string][][]SeatModel{}}
	for _, s := range c.Seats {
		if k.seatsAndPools = append(k.seatsAndPools, s.Name); isGlob(s.Name) {
			k.starSeats = append(k.starSeats, s)
		}
	}
	slices.SortStableFunc(k.starSeats, func(a, b *Seat) int { return moreSpecific(Glob(a.Name), Glob(b.Name)) })
	for _, e := range f.Aliases {
		k.aliases[e.name] = e.value
	}
	k.readPools(f.Pools)
	k.readFallbacks(f.Fallbacks)

	for _, name := range k.seatsAndPools {
		k.add(name, name)
	}
	k.names = slices.Clone(k.seatsAndPools)
	k.readAliases(f.Aliases)
	for _, e := range f.Fallbacks {
		if !k.isDefined(e.name) {
			k.add(e.name, e.name) // one model of a * seat, with a ladder of its own
		}
	}
	slices.SortStableFunc(k.globs, func(a, b globRoute) int { return moreSpecific(a.glob, b.glob) })
}

// moreSpecific puts first the glob that fixes more of a name's characters.
func moreSpecific(a, b Glob) int {
	return cmp.Compare(len(b)-strings.Count(string(b), "*"), len(a)-strings.Count(string(a), "*"))
}

func (k *ladderBuilder) isDefined(name string) bool {
	_, isPool := k.pools[name]
	return isPool || k.config.seats[name] != nil
}

// step returns the seats that a name stands for: a pool's, a seat's, or one model of a * seat.
func (k *ladderBuilder) step(name string) ([]SeatModel, bool) {
	if members, ok := k.pools[name]; ok {
		return members, true
	}
	if s := k.config.seats[name]; s != nil {
		return []SeatModel{{s, s.Model}}, true
	}
	for _, s := range k.starSeats {
		if !isGlob(name) && Glob(s.Name).Match(name) {
			return []SeatModel{{s, cmp.Or(s.Model, name)}}, true
		}
	}
	return nil, false
}

// stepOrAlias is step for an entry of a list, which may also be an alias.
func (k *ladderBuilder) stepOrAlias(o opt[string], of string) []SeatModel {
	if target, ok := k.aliases[o.value]; ok && !k.isDefined(o.value) {
		step, _ := k.step(target) // an alias of nothing is reported at its own line
		return step
	}
	step, ok := k.step(o.value)
	if !ok {
		k.failUnknown(o.line, of, o.value)
	}
	return step
}

func (k *ladderBuilder) failUnknown(line int, of, name string) {
	k.fail(line, "%s: no seat or pool is named %s%s", of, quote(name), k.suggest(name, k.seatsAndPools))
}

// readPools lets a pool hold those above it, which rules out loops.
func (k *ladderBuilder) readPools(entries table[list[string]]) {
	unread := map[string]bool{}
	for _, e := range entries {
		unread[e.name] = !k.isDefined(e.name)
	}
	for _, e := range entries {
		k.checkName("a pool", e.name, e.line)
		if k.isDefined(e.name) || isGlob(e.name) {
			k.fail(e.line, "pool %s needs a name that no seat has, with no *", quote(e.name))
			continue
		}
		if e.valid && len(e.value) == 0 {
			k.fail(e.line, "pool %s has no seats", quote(e.name))
		}
		var members []SeatModel
		seen := map[SeatModel]bool{}
		for _, m := range e.value {
			if unread[m.value] || !k.isDefined(m.value) && unread[k.aliases[m.value]] {
				k.fail(m.line, "pool %s can hold only the pools above it", quote(e.name))
				continue
			}
			for _, t := range k.stepOrAlias(m, "pool "+quote(e.name)) {
				if !seen[t] {
					seen[t], members = true, append(members, t)
				}
			}
		}
		k.pools[e.name], unread[e.name] = members, false
		k.seatsAndPools = append(k.seatsAndPools, e.name)
	}
}

func (k *ladderBuilder) readFallbacks(entries table[list[string]]) {
	for _, e := range entries {
		if target, isAlias := k.aliases[e.name]; isAlias && !k.isDefined(e.name) {
			k.fail(e.line, "fallbacks: %s is an alias, and has the ladder of %s: list the fallbacks under that name", quote(e.name), quote(target))
		} else if _, ok := k.step(e.name); !ok {
			k.failUnknown(e.line, "fallbacks", e.name)
		}
		steps := [][]SeatModel{}
		for _, o := range e.value {
			steps = append(steps, k.stepOrAlias(o, "fallbacks of "+quote(e.name)))
		}
		k.fallbacks[e.name] = steps
	}
}

func (k *ladderBuilder) readAliases(entries table[string]) {
	for _, e := range entries {
		k.checkName("an alias", e.name, e.line)
		_, known := k.step(e.value)
		_, chained := k.aliases[e.value]
		switch {
		case !e.valid:
		case chained && e.value != e.name && !k.isDefined(e.value) && k.aliases[e.value] != e.value:
			k.fail(e.line, "alias %s names another alias: name the seat or pool itself", quote(e.name))
		case !known:
			k.failUnknown(e.line, "alias "+quote(e.name), e.value)
		case k.isDefined(e.name):
			k.warn(e.line, "alias %s is never used: a seat or pool has that name", quote(e.name))
		case k.add(e.name, e.value):
			k.names = append(k.names, e.name)
		case len(k.problems) == 0:
			k.fail(e.line, "alias %s leads to a seat with * in its name, which does not match it: name one of that seat's models", quote(e.name))
		}
	}
}

// add lets callers ask for target under a name, and reports whether some seat could serve it.
func (k *ladderBuilder) add(name, target string) bool {
	first, ok := k.step(target)
	if !ok {
		return false
	}
	o := ladderTemplate{name: target}
	if !k.isDefined(target) {
		o.name, o.model = first[0].Seat.Name, target
	}
	fallbacks, own := k.fallbacks[target]
	if !own {
		fallbacks = k.fallbacks[o.name]
	}
	o.steps = append([][]SeatModel{first}, fallbacks...)
	if isGlob(name) {
		route := globRoute{glob: Glob(name), ladderTemplate: o}
		if o.model != "" || !slices.ContainsFunc(slices.Concat(o.steps...), func(m SeatModel) bool { return m.Model == "" }) {
			route.ready = o.ladder("")
		}
		k.globs = append(k.globs, route)
		return true
	}
	ladder := o.ladder(withoutSuffix(name))
	if ladder != nil {
		k.exact[name] = ladder
	}
	return ladder != nil
}
