package route

import (
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// matchRules returns the rule that replaces the requested name, if any, and whether some matching rule makes the request private.
func (p *Plan) matchRules(rules []config.Rule) (first *config.Rule, private bool) {
	for i := range rules {
		rule := &rules[i]
		if first != nil && !rule.Private || !p.meets(&rule.When) {
			continue
		}
		private = private || rule.Private
		// Few seats have the other routes, so only a rule that names the model may move those.
		movable := p.Operation == llm.Generate || p.Operation == llm.Count || rule.When.Model != nil
		if first == nil && movable && !p.Caller.NoFallback {
			first = rule
		}
	}
	return first, private
}

func (p *Plan) meets(when *config.When) bool {
	for name, globs := range when.Header {
		if !slices.ContainsFunc(p.Header[name], func(value string) bool { return allows(globs, value) }) {
			return false
		}
	}
	return allows(when.Model, p.Request.Model) && allows(when.Agent, p.Caller.Name) &&
		(when.Project == nil || p.Project != "" && allows(when.Project, p.Project)) &&
		(when.Kind == nil || slices.Contains(when.Kind, string(p.Kind))) &&
		(when.OverTokens == 0 || p.Survey.Tokens > when.OverTokens) &&
		(when.Image == nil || *when.Image == p.Survey.HasImages) &&
		(when.Tool == nil || slices.ContainsFunc(p.Request.Tools, func(t llm.Tool) bool { return allowsTool(when.Tool, &t) }))
}

// allowsTool also knows a tool in a namespace as NAMESPACE__NAME, so that one glob covers an MCP server's tools in any client.
func allowsTool(globs []config.Glob, t *llm.Tool) bool {
	name := t.Label().String()
	return allows(globs, name) || len(t.Namespace) > 0 && allows(globs, strings.TrimSuffix(t.Namespace.String(), "__")+"__"+name)
}

// allows reports whether a condition is absent, or has a glob that matches.
func allows(globs []config.Glob, text string) bool {
	return globs == nil || slices.ContainsFunc(globs, func(g config.Glob) bool { return g.Match(text) })
}
