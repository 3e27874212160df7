package ledgertest

import (
	"math"
	"sync"
	"sync/atomic"
	"testing"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// Load has callers reserve and settle b.N requests between them, under a cap that is never reached.
func Load(b *testing.B, o fleet.Options, callers int) {
	l := Start(b, o)
	hold := ledger.Hold{Account: Under(Capped("claude-code", math.MaxInt64), ledger.SeatCap, "paid", llm.NoCap), Seat: "paid", Model: "big", Worst: 5000, Input: 100}
	var started atomic.Int64
	var wg sync.WaitGroup
	b.ReportAllocs()
	b.ResetTimer()
	for range callers {
		wg.Go(func() {
			for started.Add(1) <= int64(b.N) {
				r, err := l.Reserve(hold)
				if err != nil {
					b.Error(err)
					return
				}
				r.Settle(Usage(), 120)
			}
		})
	}
	wg.Wait()
	b.StopTimer()
}
