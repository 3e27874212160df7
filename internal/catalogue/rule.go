package catalogue

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"proxyd/internal/llm"
)

// Rule is a layer of quirks, and where it holds. A condition that is left out always holds.
type Rule struct {
	In     []string `yaml:"in"`     // dialects
	Models []Glob   `yaml:"models"` // matched against Model.Name
	Since  version  `yaml:"since"`
	Before version  `yaml:"before"`
	Set    Layer    `yaml:"set"`
	Rules  Rules    `yaml:"rules"` // tried only where this one holds

	// At the top of models.yaml, these keep a model out of Chat at a provider that also has Responses.
	NeedsResponses     bool `yaml:"needs_responses"`
	ToolsNeedResponses bool `yaml:"tools_need_responses"`
	// At the top of models.yaml, this makes a rule hold even at a provider that adapts requests.
	Everywhere bool `yaml:"everywhere"`
}

func (r *Rule) holds(dialect string, m Model) bool {
	return m.version >= r.Since && (r.Before == 0 || m.version < r.Before) &&
		(r.In == nil || slices.Contains(r.In, dialect)) && (r.Models == nil || MatchesAny(r.Models, m.Name))
}

// Rules are in order: a later one lies over an earlier one.
type Rules []Rule

// Apply lays over q the rules that hold for the model in the dialect.
func (rules Rules) Apply(q *llm.Quirks, dialect string, m Model) {
	for i := range rules {
		if rules[i].holds(dialect, m) {
			rules[i].Set.Apply(q)
			rules[i].Rules.Apply(q, dialect, m)
		}
	}
}

// ApplyAdapted is Apply for a provider that fits requests to the model.
func (rules Rules) ApplyAdapted(q *llm.Quirks, dialect string, m Model) {
	for i := range rules {
		if rules[i].Everywhere {
			rules[i:i+1].Apply(q, dialect, m)
		}
	}
}

// NeedResponses reports whether a request to the model should not be made in Chat.
func (rules Rules) NeedResponses(m Model, hasTools bool) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool { return (r.NeedsResponses || r.ToolsNeedResponses && hasTools) && r.holds("chat", m) })
}

// version is 100 × major + minor, or 0 for none.
type version int

// UnmarshalYAML reads the text as written, since 4.10 is not 4.1.
func (v *version) UnmarshalYAML(n *yaml.Node) error {
	if *v = ParseModel(n.Value).version; *v == 0 {
		return fmt.Errorf("line %d: this takes a version such as 4.5", n.Line)
	}
	return nil
}

// Model is an upstream id as the rules see it: us.anthropic.claude-opus-4-7-v1 is claude-opus-4-7-v1, version 4.7.
type Model struct {
	Name    string
	version version
}

// ParseModel reads an upstream id.
func ParseModel(id string) Model {
	name := strings.ToLower(id[strings.LastIndexByte(id, '/')+1:])
	for _, vendor := range []string{"anthropic.", "openai.", "xai.", "google."} {
		if _, rest, ok := strings.Cut(name, vendor); ok {
			name = rest
		}
	}
	// A version is one digit, and perhaps one or two more after a . or a -. Longer numbers are dates and sizes.
	m, begun := Model{Name: name}, false
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-.@:", r) }) {
		n, err := strconv.Atoi(word)
		switch {
		case begun:
			if err == nil && len(word) <= 2 {
				m.version += version(n)
			}
			return m
		case err == nil && len(word) == 1:
			m.version, begun = version(100*n), true
		}
	}
	return m
}
