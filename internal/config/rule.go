package config

import (
	"fmt"
	"net/http"
)

// Rule sends the requests that meet its conditions to another name.
type Rule struct {
	Name    string
	To      string // a name that Resolve knows
	Private bool
	When    When
}

// When is a rule's conditions. One that is nil or 0 always holds, and a list holds if any item does.
type When struct {
	Model, Agent, Tool, Project []Glob
	Kind                        []string // of Kinds
	OverTokens                  int64
	Image                       *bool
	Header                      map[string][]Glob // by canonical name
}

// Kinds lists what a request can be for.
func Kinds() []string {
	return []string{"main", "plan", "subagent", "compaction", "search", "safety", "background"}
}

func (l *loader) rules(entries list[ruleFile]) {
	const mostRules = 1000 // every request is tried against each
	if len(entries) > mostRules {
		l.fail(entries[mostRules].line, "there are more than %d rules: join some, since a condition takes a list", mostRules)
		return
	}
	c, named := l.config, map[string]bool{}
	for i := range entries {
		f, line := &entries[i].value, entries[i].line
		r := Rule{Name: f.Name.or(fmt.Sprintf("rule-%d", i+1)), To: f.To.value, Private: f.Private.value, When: l.when(&f.When.value)}
		if l.checkName("a rule", r.Name, line); named[r.Name] {
			l.fail(line, "two rules are named %s: rename one", quote(r.Name))
		}
		named[r.Name] = true
		switch _, known := c.Resolve(r.To); {
		case !f.To.written():
			l.fail(line, "rule %s needs to: the seat, pool or alias that takes its requests", quote(r.Name))
		case !f.To.valid:
		case !known:
			l.fail(f.To.line, "to of rule %s: no seat, pool or alias is named %s%s", quote(r.Name), quote(r.To), l.suggest(r.To, c.Names()))
		case isGlob(r.To):
			l.fail(f.To.line, "to of rule %s cannot hold *: name one model", quote(r.Name))
		}
		c.Rules = append(c.Rules, r)
	}
}

func (l *loader) when(f *whenFile) When {
	globs := func(label string, o opt[list[string]]) []Glob {
		if len(o.value) > 0 {
			return texts[Glob](o.value)
		}
		if o.valid {
			l.fail(o.line, "%s lists nothing, so it could never hold: give it a value, or remove it", label)
		}
		return nil
	}
	w := When{
		Model: globs("model", f.Model), Agent: globs("agent", f.Agent), Tool: globs("tool", f.Tool), Project: globs("project", f.Project),
		OverTokens: int64(f.OverTokens.value),
	}
	if globs("kind", f.Kind) != nil {
		w.Kind = l.eachOf(f.Kind.value, "kind", Kinds()...)
	}
	if f.Image.valid {
		w.Image = &f.Image.value
	}
	if len(f.Header) > 0 {
		w.Header = map[string][]Glob{}
	}
	for _, e := range f.Header {
		name := http.CanonicalHeaderKey(e.name)
		if !isHeaderName(name) {
			l.fail(e.line, badHeaderName)
		} else if w.Header[name] != nil {
			l.fail(e.line, "the header %s is given twice: list its values under one name", quote(name))
		}
		w.Header[name] = globs("header "+quote(name), e.opt)
	}
	return w
}
