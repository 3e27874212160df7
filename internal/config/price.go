package config

import (
	"math"
	"math/bits"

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
