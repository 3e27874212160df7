package config

import (
	"strings"
	"testing"
)

// withRules puts the first rule on line 2.
func withRules(rules ...string) string {
	return "rules:\n  - " + strings.Join(rules, "\n  - ") + "\n" + localSeats("alpha", "claude-*") +
		"  - {name: small, provider: local, api_base: 'localhost:1', context_window: 8000, vision: false, private: true}\n" +
		"  - {name: spare, provider: local, api_base: 'localhost:1', private: true}\n" +
		"pools: {home: [spare, small]}\nagents: {nightly: {models: [small]}}\n"
}

func TestARuleIsRead(t *testing.T) {
	no := false
	c := mustParse(t, withRules("{when: {kind: Plan, model: [alpha, 'claude-*'], image: false, over_tokens: 150_000, header: {x-job: 'n*'}}, to: claude-x}"))
	same(t, "rules", c.Rules, []Rule{{Name: "rule-1", To: "claude-x", When: When{
		Kind: []string{"plan"}, Model: []Glob{"alpha", "claude-*"}, Image: &no, OverTokens: 150000, Header: map[string][]Glob{"X-Job": {"n*"}},
	}}})
}

func TestRulesThatAreRefused(t *testing.T) {
	for rule, words := range map[string]string{
		"{to: alpah}":                                    `the nearest is "alpha"`,
		"{to: 'claude-*'}":                               "cannot hold *",
		"{name: x}":                                      "needs to",
		"{to: alpha, when: {kind: back_ground}}":         `the nearest is "background"`,
		"{to: alpha, when: {tool: []}}":                  "lists nothing",
		"{to: alpha, kind: plan}":                        "a key of a rule's when",
		"{to: alpha, when: {header: {'a b': c}}}":        "a header's name",
		"{to: alpha, when: {header: {x-a: b, X-A: c}}}":  "given twice",
		"{to: alpha, when: {header: {x-a: }}}":           "lists nothing",
		"{to: alpha, when: {over_tokens: 150k}}":         "a whole number",
		`{to: alpha, name: "a\nb", when: {image: true}}`: "printable",
	} {
		t.Run(rule, func(t *testing.T) { wantOnly(t, problemsOf(t, withRules(rule)), 2, words) })
	}
	wantOnly(t, problemsOf(t, withRules("{name: x, to: alpha}", "{name: x, to: alpha}")), 3, "two rules are named")
}

func TestARuleBehindAWiderOneIsWarnedOf(t *testing.T) {
	for _, c := range []struct {
		above, below string
		shadowed     bool
	}{
		{"", "kind: plan", true},
		{"model: '*'", "kind: plan", true},
		{"model: 'claude-*'", "model: 'claude-h*', image: true", true},
		{"kind: [plan, search]", "kind: plan", true},
		{"over_tokens: 10", "over_tokens: 20", true},
		{"header: {x-a: '*'}", "header: {x-a: b, x-b: c}", true},
		{"model: 'claude-h*'", "model: 'claude-*'", false},
		{"model: alpha", "model: [alpha, claude-x]", false},
		{"kind: plan", "kind: [plan, search]", false},
		{"kind: plan", "", false},
		{"tool: '*'", "kind: plan", false},
		{"over_tokens: 20", "over_tokens: 10", false},
		{"image: true", "image: false", false},
		{"header: {x-a: '*'}", "header: {x-b: c}", false},
	} {
		got := mustParse(t, withRules("{to: alpha, when: {"+c.above+"}}", "{to: alpha, when: {"+c.below+"}}")).Warnings
		if c.shadowed {
			wantOnly(t, got, 3, `can never match: rule "rule-1"`)
		} else {
			same(t, c.above+" above "+c.below, got, nil)
		}
	}
	same(t, "warnings of a private rule behind another", mustParse(t, withRules("{to: alpha}", "{to: home, private: true}")).Warnings, nil)
}

func TestRulesThatCannotWork(t *testing.T) {
	for rule, words := range map[string]string{
		"{to: alpha, when: {model: alpah}}":                                `serves; the nearest is "alpha"`,
		"{to: alpha, when: {model: 'gpt-*'}}":                              "no seat, pool or alias serves",
		"{to: alpha, when: {agent: claude_code}}":                          `the nearest is "claude-code"`,
		"{to: alpha, when: {project: '~/work/*'}}":                         "~ is not expanded",
		"{to: alpha, when: {project: [/a, acme, 'C:/a', clients/acme]}}":   "start it with / or *",
		`{to: alpha, when: {project: 'C:\src\*'}}`:                         "forward slashes",
		"{to: alpha, when: {project: /src/acme/}}":                         "does not end in a slash",
		"{to: alpha, when: {header: {host: a}}}":                           "do not see the Host header",
		"{to: alpha, when: {header: {x-sanctum-no-fallback: '*'}}}":        "passes the rules by",
		"{to: alpha, when: {project: /a, header: {x-sanctum-project: b}}}": "no value fits both",
		"{to: alpha, private: true}":                                       "no seat that is private",
		"{to: small, when: {image: true}}":                                 "takes images",
		"{to: small, when: {over_tokens: 8000}}":                           "larger than over_tokens",
		"{to: alpha, when: {agent: nightly}}":                              "may reach",
	} {
		t.Run(rule, func(t *testing.T) { wantOnly(t, mustParse(t, withRules(rule)).Warnings, 2, words) })
	}
	sound := "{to: home, private: true, when: {model: ['*haiku*', 'alpha[1m]', 'al*'], agent: [codex, 'night*', nightly], image: true, over_tokens: 9000}}"
	same(t, "warnings", mustParse(t, withRules(sound)).Warnings, nil)
}
