package route

import (
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func TestARuleKnowsAToolByItsNamespaceToo(t *testing.T) {
	for _, namespace := range []string{"mcp__db", "mcp__db__"} {
		p := Plan{Facts: Facts{Request: &llm.Request{Tools: []llm.Tool{{Name: rawjson.Str("query"), Namespace: rawjson.Str(namespace)}}}}}
		for glob, want := range map[config.Glob]bool{"query": true, "mcp__db__*": true, "mcp__db__query": true, "mcp__web__*": false} {
			if got := p.meets(&config.When{Tool: []config.Glob{glob}}); got != want {
				t.Errorf("%s in %s: got %t", glob, namespace, got)
			}
		}
	}
}
