package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

func wholePrice(t *testing.T) *Price {
	return seatOf(t, `name: a, provider: xai, price: {input: 4, output: 20, cache_read: 0.2, cache_write: 5, search: 0.01,
		tiers: [{over: 2000, input: 16, output: 40, cache_read: 1}, {over: 1000, input: 8}], service_tiers: {Priority: 2, flex: 0.5}}`).Price
}

func TestEveryPartOfABillIsPriced(t *testing.T) {
	price := wholePrice(t)
	for name, c := range map[string]struct {
		usage llm.Usage
		want  llm.Micros
	}{
		"at a tier's edge":            {llm.Usage{Input: 1000, Output: 10}, 4000 + 200},
		"cached input reaches a tier": {llm.Usage{Input: 1, CacheRead: 1000, Output: 10}, 8 + 400 + 200},
		"the highest tier":            {llm.Usage{Input: 2000, CacheRead: 100, CacheWrite: 1, Output: 10}, 32000 + 100 + 20 + 400},
		"a long write":                {llm.Usage{CacheWrite: 100, CacheWriteLong: 60}, 40*5 + 60*8},
		"priority, and searches":      {llm.Usage{Input: 100, Searches: 3, Tier: "priority"}, 800 + 30_000},
		"flex":                        {llm.Usage{Input: 100, Tier: "flex"}, 200},
		"a tier with no multiplier":   {llm.Usage{Input: 100, Tier: "scale"}, 400},
		"absurd searches":             {llm.Usage{Searches: 1 << 62}, maxCost},
	} {
		same(t, name, price.Cost(c.usage), c.want)
	}
}

func TestTheWorstCaseTakesTheDearestRates(t *testing.T) {
	price := wholePrice(t)
	for demand, want := range map[Demand]llm.Micros{
		{Prompt: 100, Output: 10}:                          500 + 200,
		{Prompt: 100, Output: 10, LongCache: true}:         800 + 200,
		{Prompt: 100, Output: 10, ServiceTier: "priority"}: 1400,
		{Prompt: 100, Output: 10, ServiceTier: "flex"}:     700,
		{Prompt: 900, Searches: 1}:                         9000 + 10_000,
	} {
		same(t, "worst", price.Worst(demand), want)
	}
}

// withSheets loads seats over an updated catalogue and the operator's own, each of the provider anthropic.
func withSheets(t *testing.T, updated, own, rest string) (*Config, error) {
	dir := t.TempDir()
	same(t, "state_dir", os.Mkdir(filepath.Join(dir, "state"), 0o700), nil)
	for path, models := range map[string]string{"state/catalogue.json": updated, "own.json": own} {
		writeFile(t, filepath.Join(dir, path), "\ufeff"+`{"anthropic":{"models":{"filler":{"limit":{"context":1}}`+models+`}}}`)
	}
	return Parse(filepath.Join(dir, "c.yaml"), []byte("catalogue: own.json\n"+rest))
}

func TestCataloguesLieOverEachOtherAndUnderTheConfig(t *testing.T) {
	c, err := withSheets(t,
		`,"claude-haiku-4-5":{"cost":{"input":7,"output":8,"context_over_200k":{"input":14}},"limit":{"context":500}},"claude-zero":{"cost":{"input":0,"output":0}}`,
		`,"claude-haiku-4-5":{"limit":{"output":50},"modalities":{"input":["text"]}}`, `models:
  - {name: "claude-*", provider: anthropic}
  - {name: stated, provider: anthropic, api_model: claude-haiku-4-5, price: {input: 0, output: 0}, context_window: 9, max_tokens: 9, vision: true}
  - {name: elsewhere, provider: openai, api_model: claude-haiku-4-5}`)
	same(t, "error", err, nil)
	glob := c.Seat("claude-*")
	got := SeatModel{glob, "claude-haiku-4-5"}.Catalogued()
	same(t, "figures", []any{got.Price.Input, got.Price.CacheRead, got.Price.Tiers[0].Over, got.Price.Search, got.ContextWindow, got.MaxTokens, got.NoVision},
		[]any{llm.Micros(7e6), llm.Micros(7e6), int64(200_000), llm.Micros(10_000), int64(500), int64(50), true})
	same(t, "sources", got.Sources, Sources{"updated", "updated", "catalogue file", "catalogue file"})
	for _, m := range []SeatModel{
		{glob, "claude-zero"}, {glob, "claude-haiku-4-5-turbo"}, {glob, "CLAUDE-HAIKU-4-5"},
		{c.Seat("stated"), "claude-haiku-4-5"}, {c.Seat("elsewhere"), "claude-haiku-4-5"},
	} {
		same(t, m.Seat.Name+" "+m.Model, m.Catalogued(), Facts{})
	}
}

func TestOnlyTheOperatorsCatalogueCanRefuseAConfig(t *testing.T) {
	const seats = "models: [{name: claude-haiku-4-5, provider: anthropic}]"
	for _, broken := range []string{`,`, `,"m":{"cost":{"input":"3"}}`} {
		c, err := withSheets(t, broken, "", seats)
		same(t, "error", err, nil)
		wantOnly(t, c.Warnings, 0, "is passed over")
		same(t, "still priced", c.Seats[0].ListPrice("claude-haiku-4-5") != nil, true)
		if _, err = withSheets(t, "", broken, seats); err == nil || !strings.Contains(err.Error(), ":1: cannot use the catalogue") {
			t.Errorf("%s gave %v", broken, err)
		}
	}
}

func TestWhatCheckSaysOfPrices(t *testing.T) {
	const capped = "\nagents: {a: {team: t}}\nteams: {t: {daily_cap_usd: 1}}"
	for _, seat := range []string{`name: "claude-*", provider: anthropic`, "name: gpt-5.5, provider: openai", "name: a, provider: openrouter, price: {input: 1, output: 2}"} {
		same(t, seat, mustParse(t, "models: [{api_key: k, "+seat+"}]"+capped).Warnings, nil)
	}
	for seat, words := range map[string]string{
		"provider: anthropic, price: {input: 1, output: 2}":    "without cache_read",
		"provider: local, api_base: 'https://llm.example.com'": "key for a public host",
	} {
		wantOnly(t, mustParse(t, "models: [{name: a, api_key: k, "+seat+"}]"+capped).Warnings, 1, words)
	}
	for seat, words := range map[string]string{
		"name: claude-unheard-of": "would not hold",
		`name: "unheard-*"`:       "would not hold",
		"name: a, price: {input: 0, output: 0, tiers: [{input: 2}]}":           "needs over",
		"name: a, price: {input: 0, output: 0, tiers: [{over: 5}, {over: 5}]}": "two tiers",
	} {
		wantOnly(t, problemsOf(t, "models: [{provider: anthropic, "+seat+"}]"+capped), 1, words)
	}
}

func TestAllOfTheSnapshotIsReadAndDated(t *testing.T) {
	snapshot, reached := catalogue.Snapshot(), 0
	for _, provider := range catalogue.BuiltIn().ProviderNames() {
		listing, err := snapshot.Of(provider)
		same(t, provider, err, nil)
		if len(listing.Models) > 0 && listing.Date != "" {
			reached++
		}
	}
	text, err := os.ReadFile("../catalogue/snapshot/models.json")
	same(t, "error", err, nil)
	same(t, "providers", reached, strings.Count(string(text), `"models":`))
}

// BenchmarkCatalogue is what the catalogue adds to a start.
func BenchmarkCatalogue(b *testing.B) {
	for name, providers := range map[string][]string{"three providers": {"anthropic", "openai", "gemini"}, "all": catalogue.BuiltIn().ProviderNames()} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				sheets := []sheet{{Sheet: catalogue.Snapshot()}}
				for _, provider := range providers {
					factsOf(provider, sheets)
				}
			}
		})
	}
}
