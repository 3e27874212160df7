package config

import (
	"maps"
	"slices"
	"strings"

	"proxyd/internal/catalogue"
)

// reviewRules warns of rules that can never match, or whose requests can only fail.
func (l *loader) reviewRules(entries list[ruleFile]) {
	c := l.config
	if len(l.problems) > 0 { // a condition that was refused would pass for one that always holds
		return
	}
	for i := range c.Rules {
		r, line := &c.Rules[i], entries[i].line
		// A private rule does its work even behind another.
		shadows := func(above Rule) bool { return above.When.covers(&r.When) && (above.Private || !r.Private) }
		if at := slices.IndexFunc(c.Rules[:i], shadows); at >= 0 {
			l.warn(line, "rule %s can never match: rule %s, above it, takes all its requests, so put the narrower one first", quote(r.Name), quote(c.Rules[at].Name))
		}
		if why := r.contradiction(); why != "" {
			l.warn(line, "rule %s can never match: %s", quote(r.Name), why)
		}
		for _, g := range r.When.Project {
			if why := projectFault(string(g)); why != "" {
				l.warn(line, "rule %s can never match project %s: %s", quote(r.Name), quote(string(g)), why)
			}
		}
		l.reviewRuleNames(r, line)
		l.reviewRuleTarget(r, line)
	}
}

// covers reports whether w holds for every request that narrow holds for.
func (w *When) covers(narrow *When) bool {
	for name, values := range w.Header {
		if narrow.Header[name] == nil || !coversAll(values, narrow.Header[name]) {
			return false
		}
	}
	// Every request has a model and an agent, but may have no tool or project.
	orAny := func(globs []Glob) []Glob {
		if globs == nil {
			return []Glob{"*"}
		}
		return globs
	}
	kinds := narrow.Kind
	if kinds == nil {
		kinds = Kinds()
	}
	return coversAll(w.Model, orAny(narrow.Model)) && coversAll(w.Agent, orAny(narrow.Agent)) &&
		coversAll(w.Tool, narrow.Tool) && coversAll(w.Project, narrow.Project) &&
		(w.Kind == nil || !slices.ContainsFunc(kinds, func(kind string) bool { return !slices.Contains(w.Kind, kind) })) &&
		w.OverTokens <= narrow.OverTokens && (w.Image == nil || narrow.Image != nil && *w.Image == *narrow.Image)
}

// coversAll matches each narrow glob as if it were a name: only a * can match its *.
func coversAll(wide, narrow []Glob) bool {
	return wide == nil || narrow != nil && !slices.ContainsFunc(narrow, func(g Glob) bool { return !catalogue.MatchesAny(wide, string(g)) })
}

// overlap reports whether some name fits both globs.
func overlap(a, b Glob) bool {
	if !isGlob(string(a)) || !isGlob(string(b)) {
		return a.Match(string(b)) || b.Match(string(a))
	}
	as, bs := strings.Split(string(a), "*"), strings.Split(string(b), "*")
	aEnd, bEnd := as[len(as)-1], bs[len(bs)-1]
	return (strings.HasPrefix(as[0], bs[0]) || strings.HasPrefix(bs[0], as[0])) && (strings.HasSuffix(aEnd, bEnd) || strings.HasSuffix(bEnd, aEnd))
}

func overlapsAny[T ~string](g Glob, others []T) bool {
	return slices.ContainsFunc(others, func(other T) bool { return overlap(g, Glob(other)) })
}

func (r *Rule) contradiction() string {
	w := &r.When
	projects := w.Header["X-Sanctum-Project"]
	switch {
	case w.Header["X-Sanctum-No-Fallback"] != nil && !r.Private:
		return "a request with x-sanctum-no-fallback passes the rules by, so remove that condition"
	case projects != nil && w.Project != nil && !slices.ContainsFunc(projects, func(g Glob) bool { return overlapsAny(g, w.Project) }):
		return "x-sanctum-project sets the project, and no value fits both conditions, so remove one"
	case w.Header["Host"] != nil:
		return "rules do not see the Host header, so have the client send another"
	}
	return ""
}

// projectFault says why a glob fits no directory that a client states. One with no slash may be meant for x-sanctum-project.
func projectFault(glob string) string {
	isFull := strings.HasPrefix(glob, "/") || strings.HasPrefix(glob, "*") || strings.Index(glob, ":/") == 1
	switch {
	case strings.HasPrefix(glob, "~"):
		return "a project is a full path, in which ~ is not expanded, so start it with *"
	case strings.Contains(glob, `\`):
		return "projects are matched with forward slashes, so write / for each backslash"
	case strings.Contains(glob, "/") && !isFull:
		return "a project is a full path, so start it with / or *"
	case strings.HasSuffix(glob, "/") && len(glob) > len("C:/"):
		return "a project does not end in a slash, so remove it, or write * in its place"
	}
	return ""
}

// reviewRuleNames cannot be sure of an agent, since a key, a certificate or a header may bring any name.
func (l *loader) reviewRuleNames(r *Rule, line int) {
	c := l.config
	for _, g := range r.When.Model {
		if _, served := c.Resolve(string(g)); !served && !overlapsAny(g, c.Names()) && !overlapsAny(Glob(withoutSuffix(string(g))), c.Names()) {
			l.warn(line, "rule %s waits for model %s, which no seat, pool or alias serves%s: correct it, or add an alias", quote(r.Name), quote(string(g)), l.suggest(string(g), c.Names()))
		}
	}
	agents := slices.DeleteFunc(slices.Sorted(maps.Keys(c.Agents)), func(name string) bool { return name == DefaultAgent && c.Agents[name].Key == "" })
	if !c.Authenticates() {
		agents = append(agents, "claude-code", "codex", "gemini-cli", "opencode", "pi", "unknown") // as told by the User-Agent, or by proxyd run
	}
	for _, g := range r.When.Agent {
		if !overlapsAny(g, agents) {
			l.warn(line, "rule %s waits for agent %s, and no caller is known by that name%s: correct it, or list it under agents", quote(r.Name), quote(string(g)), l.suggest(string(g), agents))
		}
	}
}

func (l *loader) reviewRuleTarget(r *Rule, line int) {
	c := l.config
	ladder, _ := c.Resolve(r.To)
	seats := slices.Concat(ladder.Steps...)
	none := func(fits func(*Seat) bool) bool {
		return !slices.ContainsFunc(seats, func(m SeatModel) bool { return fits(m.Seat) })
	}
	fails := func(lack string) {
		l.warn(line, "the requests of rule %s would fail: the ladder of %s has no seat that %s", quote(r.Name), quote(r.To), lack)
	}
	if r.Private && none(func(s *Seat) bool { return s.Private }) {
		fails("is private")
	}
	if r.When.Image != nil && *r.When.Image && none(func(s *Seat) bool { return s.Vision }) {
		fails("takes images")
	}
	if none(func(s *Seat) bool {
		return s.ContextWindow == 0 || s.ContextWindow > r.When.OverTokens || s.TrimHistory
	}) {
		fails("is larger than over_tokens")
	}
	for _, g := range r.When.Agent {
		if a := c.Agents[string(g)]; a != nil && none(func(s *Seat) bool { return a.canUse(s) }) {
			fails("agent " + quote(a.Name) + " may reach")
		}
	}
}
