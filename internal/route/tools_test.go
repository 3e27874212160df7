package route

import (
	"fmt"
	"slices"
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func TestAToolIsClassedByTheFirstRuleThatFits(t *testing.T) {
	listed := []config.Glob{"Listed*", "web_fetch_*"}
	for _, c := range []struct {
		name, kind  string
		form        llm.ToolKind
		class, rule string
	}{
		{"ipython", "", llm.Function, Foreign, "interpreter"},
		{"python_repl", "", llm.Function, Foreign, "interpreter"},
		{"", "code_interpreter", llm.Vendor, Foreign, "interpreter"},
		{"ipython", "bash_20250124", llm.Typed, Foreign, "interpreter"},
		{"ListedTool", "", llm.Function, Foreign, "foreign_tools"},
		{"fetch", "web_fetch_20250910", llm.Vendor, Foreign, "foreign_tools"},
		{"bash", "", llm.Function, Safe, "workbench"},
		{"text_editor_v2", "", llm.Function, Safe, "workbench"},
		{"screen", "computer_20250124", llm.Typed, Safe, "workbench"},
		{"str_replace_editor", "", llm.Function, Safe, "editor"},
		{"str_replace_based_edit_tool", "", llm.Function, Safe, "editor"},
		{"mcp__db__ipython", "", llm.Function, Safe, "mcp"},
		{"Bash", "", llm.Function, Safe, "pascal_case"},
		{"FutureWidgetZ9", "", llm.Function, Safe, "pascal_case"},
		{"X", "", llm.Function, Safe, "pascal_case"},
		{"web_search", "web_search_20250305", llm.Vendor, Safe, "vendor_run"},
		{"", "", llm.Typed, Foreign, "other"},
		{"", "Shell", llm.Typed, Foreign, "other"},
	} {
		got := classOf(&llm.Tool{Name: rawjson.Quote(c.name), Type: rawjson.Quote(c.kind), Kind: c.form}, listed)
		if got.Class != c.class || got.Rule != c.rule || got.Name == "" {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestANameThatOnlyResemblesASafeOneIsForeign(t *testing.T) {
	for _, name := range []string{
		"my_custom_tool", "getWeather", "web_search", "bashful", "bash_", "bash-x", "computers", "run_bash", "str_replace_editor2",
		"mcp_one", "x_mcp__y", "Task_Create", "Task-Create", "Bash\n", " Bash", "9Lives", "Écrire", "BashÉ", "@", "[",
	} {
		if got := classOf(&llm.Tool{Name: rawjson.Quote(name)}, nil); got.Class != Foreign {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}

func TestAForeignToolIsListedHoweverManyComeBeforeIt(t *testing.T) {
	names := slices.Repeat([]string{"Read"}, 2*MaxListedTools)
	for i := range 7 {
		names = append(names, fmt.Sprint("f", i))
	}
	classes, foreign := classify(toolsNamed(names), nil)
	if len(classes) != MaxListedTools || classes[0].Name != "f0" || foreign != "f0,f1,f2,f3,f4,+2" {
		t.Errorf("listed %d from %+v, and named %q", len(classes), classes[0], foreign)
	}
}
