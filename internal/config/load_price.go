package config

import (
	"slices"
	"strings"

	"proxyd/internal/llm"
)

type priceFile struct {
	Input          opt[dollars]   `yaml:"input" doc:"Input that is not cached"`
	Output         opt[dollars]   `yaml:"output" doc:"Output, with reasoning"`
	CacheRead      opt[dollars]   `yaml:"cache_read" doc:"Input read from the cache; as input by default"`
	CacheWrite     opt[dollars]   `yaml:"cache_write" doc:"Input written to the cache; as input by default"`
	CacheWriteLong opt[dollars]   `yaml:"cache_write_long" doc:"Input written to a cache for an hour or more; twice input by default"`
	Tiers          list[tierFile] `yaml:"tiers" doc:"The rates for a whole request whose input is over a size"`
	ServiceTiers   table[dollars] `yaml:"service_tiers" doc:"Multipliers by the service tier that the seat reports, such as priority: 2"`
	Search         opt[dollars]   `yaml:"search" doc:"USD for each web search"`
}

type tierFile struct {
	Over           opt[count]   `yaml:"over" required:"yes" doc:"The tier applies above this many input tokens, cached ones included"`
	Input          opt[dollars] `yaml:"input" doc:"Input that is not cached; the price's own by default"`
	Output         opt[dollars] `yaml:"output" doc:"Output, with reasoning; the price's own by default"`
	CacheRead      opt[dollars] `yaml:"cache_read" doc:"By default the price's own, raised in step with input"`
	CacheWrite     opt[dollars] `yaml:"cache_write" doc:"By default the price's own, raised in step with input"`
	CacheWriteLong opt[dollars] `yaml:"cache_write_long" doc:"By default the price's own, raised in step with input"`
}

func stated(rate opt[dollars]) llm.Micros { return llm.Micros(rate.or(dollars(unstated))) }

func (l *loader) price(f *priceFile) *Price {
	p := Price{
		Rates:  Rates{stated(f.Input), stated(f.Output), stated(f.CacheRead), stated(f.CacheWrite), stated(f.CacheWriteLong)},
		Search: llm.Micros(f.Search.value), ServiceTiers: map[string]float64{},
	}
	for i := range f.Tiers {
		t, line := &f.Tiers[i].value, f.Tiers[i].line
		over := int64(t.Over.value)
		if !t.Over.written() {
			l.fail(line, "this tier needs over: the number of input tokens above which its rates apply")
		} else if t.Over.valid && slices.ContainsFunc(p.Tiers, func(other Tier) bool { return other.Over == over }) {
			l.fail(line, "two tiers are over %d tokens", over)
		}
		p.Tiers = append(p.Tiers, Tier{over, Rates{stated(t.Input), stated(t.Output), stated(t.CacheRead), stated(t.CacheWrite), stated(t.CacheWriteLong)}})
	}
	for _, e := range f.ServiceTiers {
		p.ServiceTiers[serviceTier(e.name)] = llm.Micros(e.value).USD()
	}
	return newPrice(p)
}

// serviceTier is a tier's name as llm.Usage has it.
func serviceTier(name string) string {
	if name = strings.ToLower(name); name != "default" && name != "standard" {
		return name
	}
	return ""
}

// reviewPrice makes no exception for a seat that uses the caller's credential: proxyd cannot know
// that it is a subscription and not a metered key, and a cap that counted it as free would be a lie.
func (l *loader) reviewPrice(s *Seat, price opt[priceFile], line int, capped []*Agent) {
	lack := "has no price, here or in the catalogue"
	switch {
	case price.written() != price.valid:
		return
	case price.value.Input.written() && price.value.Output.written():
		l.reviewCacheRate(s, price)
		return
	case price.written():
		lack, line = "has a price without both input and output", price.line
	case s.HasPricedModel():
		return
	}
	const remedy = "add price: {input: N, output: N} in USD per million tokens, with 0 for what is free or under a subscription"
	reaching := slices.IndexFunc(capped, func(a *Agent) bool { return a.canUse(s) })
	switch {
	case s.Bills && s.Capped():
		l.fail(line, "seat %s %s, and %s bills, so its cap would not hold: %s", quote(s.Name), lack, s.Provider, remedy)
	case s.Bills && reaching >= 0:
		l.fail(line, "seat %s %s, and %s bills, so the cap of agent %s would not hold: %s", quote(s.Name), lack, s.Provider, quote(capped[reaching].Name), remedy)
	case s.Bills || price.written():
		l.warn(line, "seat %s %s, so spend is undercounted: %s", quote(s.Name), lack, remedy)
	case (s.NeedsKey || s.HasKeyHeader()) && !isNearby(s.BaseURL.Hostname()):
		l.warn(line, "seat %s has no price, but has a key for a public host, so spend may be undercounted: %s", quote(s.Name), remedy)
	case s.Capped():
		l.warn(line, "seat %s has a cap but no price, so only costs that it reports count: %s", quote(s.Name), remedy)
	}
}

// reviewCacheRate warns where the default for cache_read is likely far too high: an agent's input is mostly cached.
func (l *loader) reviewCacheRate(s *Seat, price opt[priceFile]) {
	reportsCost := s.Provider == "openrouter" || s.Provider == "xai"
	if price.value.CacheRead.written() || price.value.Input.value == 0 || reportsCost || !s.facts.discountsCache {
		return
	}
	l.warn(price.line, "seat %s has a price without cache_read, so cached input is booked at the full rate, and %s charges less for it: add cache_read, or remove price if proxyd models knows the model",
		quote(s.Name), s.Provider)
}
