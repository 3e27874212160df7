package report

import (
	"slices"
	"strings"

	"proxyd/internal/route"
)

// ToolGroup is the tools that one rule of the host-tools gate classed.
type ToolGroup struct {
	Class string   `json:"class"`
	Rule  string   `json:"rule"`
	Text  string   `json:"text"` // the rule in words
	Names []string `json:"names"`
}

// groupTools puts the foreign groups first.
func groupTools(tools []route.ToolClass) []ToolGroup {
	groups := []ToolGroup{}
	for _, tool := range tools {
		i := slices.IndexFunc(groups, func(g ToolGroup) bool { return g.Rule == tool.Rule })
		if i < 0 {
			i, groups = len(groups), append(groups, ToolGroup{Class: tool.Class, Rule: tool.Rule, Text: route.RuleWords(tool.Rule)})
		}
		groups[i].Names = append(groups[i].Names, tool.Name)
	}
	slices.SortStableFunc(groups, func(a, b ToolGroup) int { return strings.Compare(a.Class, b.Class) })
	return groups
}
