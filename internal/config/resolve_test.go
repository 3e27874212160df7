package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	c := mustParse(t, localSeats("a", "b", "c", "a[1m]", "claude-*", "claude-opus-*", "x-fast")+`
pools: {p: [a, b], q: [p, c, a]}
model_aliases:
  short: b
  "claude-fable-*": c
  "claude-*-mini": p
  "x-*": a
  pinned: claude-haiku-5
fallbacks:
  a: [b, a, short, p]
  b: [c]
  p: [c, b]
  c: [claude-sonnet-5]
  "claude-opus-*": ["claude-*", a]
  claude-special: [b]
`)
	for name, want := range map[string]string{
		"a":                  "a > b", // not transitive, and a repeat counts once
		"a[1m]":              "a[1m]",
		"b[1m]":              "b > c",
		"short":              "b > c",
		"short[1m]":          "b > c",
		"p":                  "a|b > c",
		"q":                  "a|b|c",
		"x-fast":             "x-fast",
		"x-fast[1m]":         "x-fast",
		"x-slow":             "a > b",
		"claude-haiku-5[1m]": "claude-*=claude-haiku-5",
		"claude-fable-5":     "c > claude-*=claude-sonnet-5",
		"claude-z-mini":      "a|b > c",
		"claude-opus-5":      "claude-opus-*=claude-opus-5 > claude-*=claude-opus-5 > a",
		"claude-special":     "claude-*=claude-special > b",
		"pinned":             "claude-*=claude-haiku-5",
		"A":                  "404",
		"":                   "404",
		"[1m]":               "404",
		"claude":             "404",
	} {
		same(t, name, ladderOf(c, name), want)
	}
}

func TestResolvingAFixedLadderDoesNotAllocate(t *testing.T) {
	c := mustParse(t, manySeats(10))
	same(t, "allocations", testing.AllocsPerRun(10, func() {
		for _, name := range []string{"seat-3", "seat-3[1m]", "alias-3-x"} {
			ladder, _ := c.Resolve(name)
			s := ladder.Steps[0][0].Seat
			s.URL(s.Wire(s.Model, Messages, true).Dialect, Generate, s.Model)
		}
	}), 0)
}

// manySeats gives each seat a glob alias and three fallbacks.
func manySeats(n int) string {
	var seats, aliases, fallbacks strings.Builder
	for i := range n {
		fmt.Fprintf(&seats, "  - name: seat-%d\n    provider: local\n    api_base: http://127.0.0.1:%d\n    price: {input: 1, output: 2}\n", i, 10000+i)
		fmt.Fprintf(&aliases, "  alias-%d-*: seat-%[1]d\n", i)
		fmt.Fprintf(&fallbacks, "  seat-%d: [seat-%d, seat-%d, seat-%d]\n", i, (i+1)%n, (i+2)%n, (i+3)%n)
	}
	return "models:\n" + seats.String() + "model_aliases:\n" + aliases.String() + "fallbacks:\n" + fallbacks.String()
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{10, 100, 1000, 5000} {
		b.Run(fmt.Sprint("seats=", n), func(b *testing.B) {
			text := manySeats(n)
			b.ReportAllocs()
			for b.Loop() {
				mustParse(b, text)
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*n), "µs/seat")
		})
	}
}

func BenchmarkResolve(b *testing.B) {
	for _, n := range []int{10, 1000} {
		c := mustParse(b, manySeats(n))
		for _, name := range []string{"seat-9", "alias-9-x"} { // the least specific glob, and so the last tried
			b.Run(fmt.Sprintf("seats=%d/%s", n, name), func(b *testing.B) {
				for b.Loop() {
					if _, ok := c.Resolve(name); !ok {
						b.Fatal("not resolved")
					}
				}
			})
		}
	}
}
