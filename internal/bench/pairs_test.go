package bench

import (
	"fmt"
	"testing"

	"proxyd/internal/standin"
)

// BenchmarkPairs is an agent's usual turn from each dialect to each.
func BenchmarkPairs(b *testing.B) {
	eachPair(func(name string, client, seat standin.Dialect) {
		b.Run(name, func(b *testing.B) { newPath(b, client, seat, usual()).benchmark(b) })
	})
}

// growths each make the usual turn so many times larger in one way.
var growths = []struct {
	name string
	grow func(s *shape, times int)
}{
	{"messages", func(s *shape, times int) { s.rounds *= times }},
	{"tools", func(s *shape, times int) { s.tools, s.rounds = 200*times, 1 }},
	{"events", func(s *shape, times int) { s.deltas, s.rounds = 3000*times, 1 }},
	{"trimming", func(s *shape, times int) {
		s.rounds, s.seatExtra = s.rounds*times, fmt.Sprintf(", trim_history: true, context_window: %d", 60_000*times)
	}},
}

// BenchmarkGrowth shows linear cost as a steady MB/s, and B/op that grows no faster than the size.
func BenchmarkGrowth(b *testing.B) {
	for _, growth := range growths {
		for _, seat := range standin.Dialects() {
			for _, times := range []int{1, 10, 100} {
				b.Run(fmt.Sprintf("%s/to-%s/%dx", growth.name, seat, times), func(b *testing.B) {
					s := usual()
					growth.grow(&s, times)
					newPath(b, standin.Messages, seat, s).benchmark(b)
				})
			}
		}
	}
}
