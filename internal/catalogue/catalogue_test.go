package catalogue

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"proxyd/internal/llm"
)

func TestRowsAreWhole(t *testing.T) {
	c := BuiltIn()
	rules, named := slices.Concat(c.Dialects, c.Models), []string{}
	for i, p := range c.Providers {
		if p.Name == "" || slices.Index(c.ProviderNames(), p.Name) != i || (p.APIBase == "") == (p.Example == "") {
			t.Errorf("provider %q needs a name of its own, and either api_base or example", p.Name)
		}
		rules, named = append(rules, p.Quirks...), slices.Concat(named, p.OwnClients, p.Adapts, []string{p.Dialect})
		for dialect := range p.Paths {
			named = append(named, dialect)
		}
	}
	for i := 0; i < len(rules); i++ {
		r := rules[i]
		rules = append(rules, r.Rules...)
		if named = append(named, r.In...); len(r.Set)+len(r.Rules) == 0 && !r.NeedsResponses && !r.ToolsNeedResponses {
			t.Errorf("the rule for %v in %v does nothing", r.Models, r.In)
		}
	}
	for _, dialect := range named {
		if !slices.ContainsFunc(c.Dialects, func(r Rule) bool { return slices.Contains(r.In, dialect) }) {
			t.Errorf("dialects.yaml has no %q", dialect)
		}
	}
}

func rulesOf(text string) (rules Rules, err error) {
	err = yaml.Unmarshal([]byte(text), &rules)
	return rules, err
}

func TestRulesLieOverEachOther(t *testing.T) {
	rules, err := rulesOf(`
- set: {stateless: true, refuses: seed stop n, efforts: low, default_max_tokens: 5}
- {in: [chat], set: {stateless: false, efforts: ""}}
- {models: [a-*], set: {also_refuses: top_k}}
- {in: [chat], rules: [{models: [b-*], set: {also_refuses: top_p}}]}
- {since: 4.10, set: {refuses: prefill}}`)
	if err != nil {
		t.Fatal(err)
	}
	words := strings.Fields
	want := map[string]llm.Quirks{
		"gemini c":     {Stateless: true, Refuses: words("seed stop n"), Efforts: words("low"), DefaultMaxTokens: 5},
		"gemini b-1":   {Stateless: true, Refuses: words("seed stop n"), Efforts: words("low"), DefaultMaxTokens: 5},
		"chat a-4.9":   {Refuses: words("seed stop n top_k"), Efforts: words(""), DefaultMaxTokens: 5},
		"chat x/B-1":   {Refuses: words("seed stop n top_p"), Efforts: words(""), DefaultMaxTokens: 5},
		"chat a-4-10":  {Refuses: words("prefill"), Efforts: words(""), DefaultMaxTokens: 5},
		"chat c-40-10": {Refuses: words("seed stop n"), Efforts: words(""), DefaultMaxTokens: 5},
	}
	got := map[string]llm.Quirks{} // compared at the end, to show that no result changes an earlier one
	for name := range want {
		var q llm.Quirks
		rules.Apply(&q, words(name)[0], ParseModel(words(name)[1]))
		got[name] = q
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMistakesInTheDataAreRefused(t *testing.T) {
	for rule, want := range map[string]string{
		"set: {statless: true}": "no quirk is named statless", "set: {refuses: top}": "takes only temperature", "set: {stateless: maybe}": "invalid",
		"set: {also_stateless: true}": "no quirk is named", "set: {media: [image]}": "cannot unmarshal", "set: [a]": "cannot unmarshal",
		"since: soon": "takes a version",
	} {
		if _, err := rulesOf("- " + rule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", rule, err, want)
		}
	}
}

func TestChoicesKeepUpWithTheNeutralModel(t *testing.T) {
	want := map[string][]string{"efforts": llm.Efforts()}
	for _, kind := range llm.MediaKinds() {
		want["media"] = append(want["media"], string(kind))
	}
	for p := range llm.NumParams {
		want["refuses"] = append(want["refuses"], p.String())
	}
	for key, words := range want {
		if err := new(Layer).Set(key, strings.Join(words, " ")); err != nil {
			t.Errorf("%v: want %v", err, words)
		}
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		load()
	}
}
