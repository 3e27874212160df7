package config

import (
	"math"
	"math/bits"
	"slices"

	"proxyd/internal/llm"
)

// Price is what a million tokens of each kind cost.
type Price struct{ Input, Output, CacheRead, CacheWrite llm.Micros }

// maxCost bounds one attempt at a billion dollars, so that absurd usage cannot overflow a ledger's sums.
const maxCost llm.Micros = 1e15

// Cost prices the usage, rounded up. A nil Price costs nothing.
func (p *Price) Cost(u llm.Usage) llm.Micros {
	if p == nil {
		return 0
	}
	const million = 1_000_000
	sum := uint64(million - 1)
	for _, bucket := range [...][2]int64{
		{u.Input, int64(p.Input)}, {u.Output, int64(p.Output)},
		{u.CacheRead, int64(p.CacheRead)}, {u.CacheWrite, int64(p.CacheWrite)},
	} {
		high, low := bits.Mul64(uint64(max(bucket[0], 0)), uint64(max(bucket[1], 0)))
		if high != 0 || low > math.MaxUint64-sum {
			return maxCost
		}
		sum += low
	}
	return llm.Micros(sum / million)
}

type priceFile struct {
	Input      opt[dollars] `yaml:"input" doc:"Input that is not cached"`
	Output     opt[dollars] `yaml:"output" doc:"Output, with reasoning"`
	CacheRead  opt[dollars] `yaml:"cache_read" doc:"Input read from the cache; as input by default"`
	CacheWrite opt[dollars] `yaml:"cache_write" doc:"Input written to the cache; as input by default"`
}

func (l *loader) price(f *priceFile) *Price {
	input := f.Input.value
	p := Price{llm.Micros(input), llm.Micros(f.Output.value), llm.Micros(f.CacheRead.or(input)), llm.Micros(f.CacheWrite.or(input))}
	if p == (Price{}) {
		return nil
	}
	return &p
}

// reviewPrice makes no exception for a seat that uses the caller's credential: proxyd cannot know
// that it is a subscription and not a metered key, and a cap that counted it as free would be a lie.
func (l *loader) reviewPrice(s *Seat, price opt[priceFile], line int, capped []*Agent) {
	if price.value.Input.written() && price.value.Output.written() || price.written() != price.valid {
		return
	}
	lack := "has no price"
	if price.written() {
		lack, line = "has a price without both input and output", price.line
	}
	const remedy = "add price: {input: N, output: N} in USD per million tokens, with 0 for what is free or under a subscription"
	reaching := slices.IndexFunc(capped, func(a *Agent) bool { return a.MayReach(s.Name) && (s.Private || !a.Private) })
	switch {
	case s.Bills && s.Capped():
		l.fail(line, "seat %s %s, and %s bills, so its cap would not hold: %s", quote(s.Name), lack, s.Provider, remedy)
	case s.Bills && reaching >= 0:
		l.fail(line, "seat %s %s, and %s bills, so the cap of agent %s would not hold: %s", quote(s.Name), lack, s.Provider, quote(capped[reaching].Name), remedy)
	case s.Bills || price.written():
		l.warn(line, "seat %s %s, so spend is undercounted: %s", quote(s.Name), lack, remedy)
	}
}
