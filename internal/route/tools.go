package route

import (
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// shape is all that the rules see of a tool.
type shape struct {
	name, kind string
	vendor     bool
	listed     []config.Glob // the config's foreign_tools
}

// toolRules class a tool by the first that fits. They go by shape and never list Claude Code's
// tools: such a list goes stale at its next release, and then silently diverts every request.
var toolRules = [...]struct {
	name, class, words string
	fits               func(shape) bool
}{
	{"interpreter", Foreign, "an interpreter, whose state only the caller has", func(t shape) bool {
		return isInterpreter(t.name) || isInterpreter(t.kind)
	}},
	{"foreign_tools", Foreign, "listed under foreign_tools in the config", func(t shape) bool {
		return slices.ContainsFunc(t.listed, func(g config.Glob) bool { return g.Match(t.name) || t.kind != "" && g.Match(t.kind) })
	}},
	{"workbench", Safe, "a bash, text_editor or computer tool", func(t shape) bool {
		return translate.IsHostTool(t.name) || translate.IsHostTool(t.kind)
	}},
	{"editor", Safe, "Anthropic's editor", func(t shape) bool { return t.name == "str_replace_editor" || t.name == "str_replace_based_edit_tool" }},
	{"mcp", Safe, "an MCP server's tool", func(t shape) bool { return strings.HasPrefix(t.name, "mcp__") }},
	{"pascal_case", Safe, "a PascalCase name, as Claude Code's own tools have", func(t shape) bool { return isPascalCase(t.name) }},
	{"vendor_run", Safe, "run by the vendor", func(t shape) bool { return t.vendor }},
	{"other", Foreign, "not named like any tool that a host-tools seat has", func(shape) bool { return true }},
}

// RuleWords says what kind of tool the named rule fits.
func RuleWords(name string) string {
	for _, rule := range toolRules {
		if rule.name == name {
			return rule.words
		}
	}
	return name // a record may outlast its rule
}

func isInterpreter(name string) bool {
	return name == "ipython" || name == "python_repl" || name == "code_interpreter"
}

func isPascalCase(name string) bool {
	return name != "" && name[0]-'A' < 26 && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'A' || r > 'Z') && (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
}

func classOf(tool *llm.Tool, listed []config.Glob) ToolClass {
	t := shape{name: tool.Name.String(), kind: tool.Type.String(), vendor: tool.Kind == llm.Vendor, listed: listed}
	label := t.name
	if label == "" {
		label = t.kind
	}
	rule := toolRules[0]
	for _, rule = range toolRules {
		if rule.fits(t) {
			break
		}
	}
	if label == "" {
		label = "nameless"
	}
	return ToolClass{Name: Clip(label, maxName), Class: rule.class, Rule: rule.name}
}

// classify returns the tools as a Record lists them, and the foreign ones as a Rung names them.
func classify(tools []llm.Tool, listed []config.Glob) (classes []ToolClass, foreign string) {
	const named = 5
	classes = make([]ToolClass, 0, len(tools))
	var names []string
	count := 0
	for i := range tools {
		class := classOf(&tools[i], listed)
		classes = append(classes, class)
		if class.Class == Foreign {
			if count++; count <= named {
				names = append(names, class.Name)
			}
		}
	}
	if count > named {
		names = append(names, "+"+strconv.Itoa(count-named))
	}
	if len(classes) > MaxListedTools {
		slices.SortStableFunc(classes, func(a, b ToolClass) int { return strings.Compare(a.Class, b.Class) })
		classes = slices.Clone(classes[:MaxListedTools])
	}
	return classes, strings.Join(names, ",")
}
