package config

import (
	"math"
	"math/bits"
	"slices"

	"proxyd/internal/llm"
)

// Rates is what a million tokens of each kind cost.
type Rates struct{ Input, Output, CacheRead, CacheWrite, CacheWriteLong llm.Micros }

// Price is all that a vendor charges for at one model. A nil Price is free.
type Price struct {
	Rates
	Tiers        []Tier             // smallest first
	ServiceTiers map[string]float64 // multipliers, by name in lower case
	Search       llm.Micros         // for each web search
}

// Tier is the rates for a whole request whose input is over a size.
type Tier struct {
	Over int64
	Rates
}

// maxCost bounds one attempt at a billion dollars, so that absurd usage cannot overflow a ledger's sums.
const maxCost llm.Micros = 1e15

// Cost prices the usage, rounded up.
func (p *Price) Cost(u llm.Usage) llm.Micros {
	if p == nil {
		return 0
	}
	rates := p.Rates
	for _, t := range p.Tiers {
		if u.Prompt() > t.Over {
			rates = t.Rates
		}
	}
	return p.total(rates.cost(u), p.Multiplier(u.Tier), u.Searches)
}

// Demand is the most that a request can use.
type Demand struct {
	Prompt, Output, Searches int64
	ServiceTier              string
	LongCache                bool // it asks for a cache write of an hour or more
}

// Worst is the most that the demand can cost: all its input is written to the cache, at the dearest tier that it may reach.
func (p *Price) Worst(d Demand) llm.Micros {
	if p == nil {
		return 0
	}
	at := func(r Rates) llm.Micros {
		if r.Input = max(r.Input, r.CacheRead, r.CacheWrite); d.LongCache {
			r.Input = max(r.Input, r.CacheWriteLong)
		}
		return r.cost(llm.Usage{Input: d.Prompt, Output: d.Output})
	}
	worst := at(p.Rates)
	for _, t := range p.Tiers {
		if d.Prompt+d.Prompt/4 > t.Over { // the prompt's size is an estimate
			worst = max(worst, at(t.Rates))
		}
	}
	// A seat may serve a request for a cheaper service tier at the ordinary one.
	return p.total(worst, max(p.Multiplier(d.ServiceTier), p.Multiplier("")), d.Searches)
}

// Multiplier is what a service tier does to the rates.
func (p *Price) Multiplier(serviceTier string) float64 {
	if m, ok := p.ServiceTiers[serviceTier]; ok {
		return m
	}
	return 1
}

func (p *Price) total(tokens llm.Micros, multiplier float64, searches int64) llm.Micros {
	const floatError = 1e-6 // keeps an exact amount from rounding up
	sum := float64(tokens)*multiplier + float64(max(searches, 0))*float64(p.Search)
	return llm.Micros(math.Ceil(min(sum, float64(maxCost)) - floatError))
}

func (r Rates) cost(u llm.Usage) llm.Micros {
	const million = 1_000_000
	long := max(min(u.CacheWriteLong, u.CacheWrite), 0)
	sum := uint64(million - 1)
	for _, bucket := range [...][2]int64{
		{u.Input, int64(r.Input)}, {u.Output, int64(r.Output)}, {u.CacheRead, int64(r.CacheRead)},
		{u.CacheWrite - long, int64(r.CacheWrite)}, {long, int64(r.CacheWriteLong)},
	} {
		high, low := bits.Mul64(uint64(max(bucket[0], 0)), uint64(max(bucket[1], 0)))
		if high != 0 || low > math.MaxUint64-sum {
			return maxCost
		}
		sum += low
	}
	return llm.Micros(sum / million)
}

// unstated is a rate that a config or a catalogue leaves out.
const unstated llm.Micros = -1

// newPrice fills in the unstated rates of p. It returns nil if all is free.
func newPrice(p Price) *Price {
	input := max(p.Input, 0)
	p.Rates = p.or(Rates{input, 0, input, input, 2 * input})
	for i, t := range p.Tiers {
		p.Tiers[i].Rates = t.or(p.withInput(t.or(p.Rates).Input))
	}
	slices.SortStableFunc(p.Tiers, func(a, b Tier) int { return int(a.Over - b.Over) })
	if p.Rates == (Rates{}) && p.Search == 0 && !slices.ContainsFunc(p.Tiers, func(t Tier) bool { return t.Rates != Rates{} }) {
		return nil
	}
	return &p
}

func (r Rates) or(usual Rates) Rates {
	pick := func(rate, otherwise llm.Micros) llm.Micros {
		if rate == unstated {
			return otherwise
		}
		return rate
	}
	return Rates{
		pick(r.Input, usual.Input), pick(r.Output, usual.Output), pick(r.CacheRead, usual.CacheRead),
		pick(r.CacheWrite, usual.CacheWrite), pick(r.CacheWriteLong, usual.CacheWriteLong),
	}
}

// withInput is r at another input rate. Vendors set their cache rates as multiples of that, so those follow it.
func (r Rates) withInput(input llm.Micros) Rates {
	if r.Input == 0 {
		return Rates{input, r.Output, input, input, 2 * input}
	}
	scaled := func(rate llm.Micros) llm.Micros {
		return llm.Micros(math.Round(min(float64(rate)*float64(input)/float64(r.Input), float64(maxCost))))
	}
	return Rates{input, r.Output, scaled(r.CacheRead), scaled(r.CacheWrite), scaled(r.CacheWriteLong)}
}
