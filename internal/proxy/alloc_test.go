//go:build !race

// The race detector allocates, and makes pools lose what they are given.

package proxy_test

import (
	"runtime"
	"runtime/debug"
	"testing"

	"proxyd/internal/standin"
)

// allocated returns the least that one request allocates, the HTTP client and the replaying seat included.
func (p *benchPath) allocated() (count, bytes uint64) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties the pools
	count, bytes = ^uint64(0), ^uint64(0)
	for range 5 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		p.call()
		runtime.ReadMemStats(&after)
		count, bytes = min(count, after.Mallocs-before.Mallocs), min(bytes, after.TotalAlloc-before.TotalAlloc)
	}
	return count, bytes
}

func TestNoAllocationPerEvent(t *testing.T) {
	eachDialectPair(func(name string, client, seat standin.Dialect) {
		few, _ := newBenchPath(t, client, seat, turnSize{tools: 1, deltas: 100}).allocated()
		many, _ := newBenchPath(t, client, seat, turnSize{tools: 1, deltas: 2100}).allocated()
		if many > few+100 {
			t.Errorf("%s: %d allocations for 100 deltas, %d for 2,100", name, few, many)
		}
	})
}

func TestUsualTurnAllocatesNoCopyOfTheRequest(t *testing.T) {
	eachDialectPair(func(name string, client, seat standin.Dialect) {
		p := newBenchPath(t, client, seat, usualTurn())
		count, bytes := p.allocated()
		t.Logf("%s: %d allocations, %d bytes of %d", name, count, bytes, len(p.body))
		if count > 1000 || bytes > uint64(len(p.body))/2 {
			t.Errorf("%s: %d allocations of %d bytes, for a request of %d", name, count, bytes, len(p.body))
		}
	})
}
