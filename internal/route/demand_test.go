package route

import (
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/rawjson"
)

func TestWhatAnExtraBodyAsksForIsReserved(t *testing.T) {
	const price = "price: {input: 1, output: 1, service_tiers: {priority: 2, flex: 0.5, fast: 6}}, "
	for keys, want := range map[string]config.Demand{
		"extra_body: {max_tokens: 5}":                                               {Output: 100},
		"extra_body: {max_completion_tokens: 500, n: 2}":                            {Output: 1000},
		"extra_body: {generationConfig: {maxOutputTokens: 500, candidateCount: 3}}": {Output: 1500},
		"extra_body: {generation_config: {max_output_tokens: null}}":                {Output: 32_000},
		"extra_body: {generationConfig: null}":                                      {Output: 32_000},
		"extra_body: {max_tokens: null}, max_tokens: 4000":                          {Output: 4000},
		"extra_body: {n_predict: -1, best_of: 2}":                                   {Output: 64_000},
		"extra_body: {max_tokens: 9e18, n: 9e18}":                                   {Output: mostOutput * mostAnswers},
		"extra_body: {web_search_options: {}}":                                      {Output: 100, Searches: 10},
		"extra_body: {service_tier: flex}":                                          {Output: 100},
		"extra_body: {speed: fast}":                                                 {Output: 100, ServiceTier: "fast"},
	} {
		w := planFor(t, []string{price + keys}, nil)
		w.Request.MaxTokens = 100
		w.Request.Root, _ = new(rawjson.Doc).Parse([]byte(`{"service_tier":"priority"}`))
		c := &w.Candidates[0]
		if c.MaxTokens, want.Prompt = 0, c.Prompt; want.ServiceTier == "" {
			want.ServiceTier = "priority"
		}
		if got := w.Demand(c); got != want {
			t.Errorf("%s: got %+v, want %+v", keys, got, want)
		}
	}
}
