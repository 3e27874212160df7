package ledger

import (
	"time"

	"proxyd/internal/llm"
)

// One attempt's figures come from a seat or a caller, so they are bounded to keep sums from overflowing.
const (
	maxAmount llm.Micros = 1_000_000 * 1_000_000
	maxTokens int64      = 10_000_000_000
)

func bound[T ~int64](n, limit T) T { return min(max(n, 0), limit) }

// Tally adds up attempts.
type Tally struct {
	Input      int64      `json:"input"`
	CacheRead  int64      `json:"cache_read"`
	CacheWrite int64      `json:"cache_write"`
	Output     int64      `json:"output"`
	Cost       llm.Micros `json:"cost"`
	Requests   int64      `json:"requests"`
	Estimated  int64      `json:"estimated"` // requests whose tokens proxyd counted itself
}

func tallyOf(u llm.Usage, cost llm.Micros) Tally {
	t := Tally{
		Input:      bound(u.Input, maxTokens),
		CacheRead:  bound(u.CacheRead, maxTokens),
		CacheWrite: bound(u.CacheWrite, maxTokens),
		Output:     bound(u.Output, maxTokens),
		Cost:       bound(cost, maxAmount),
		Requests:   1,
	}
	if u.Estimated {
		t.Estimated = 1
	}
	return t
}

// Plus is the sum of two tallies.
func (t Tally) Plus(u Tally) Tally {
	return Tally{
		t.Input + u.Input, t.CacheRead + u.CacheRead, t.CacheWrite + u.CacheWrite, t.Output + u.Output,
		t.Cost + u.Cost, t.Requests + u.Requests, t.Estimated + u.Estimated,
	}
}

// Tokens is the sum of the four buckets.
func (t Tally) Tokens() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

// payer is an account without its caps.
type payer struct{ Allowance, Agent string }

// line is what spend is filed under.
type line struct {
	Day, Allowance, Agent, Seat string
}

func (l line) payer() payer { return payer{l.Allowance, l.Agent} }

type lines map[line]Tally

func (ls lines) add(l line, t Tally) { ls[l] = ls[l].Plus(t) }

// hold is a reservation as the stores keep it. It never changes, but for the lease that goes with it.
//
// A hold whose lease runs out lapses: it is charged its input, and remembered for a while. Should its
// owner turn out to be alive, the next renewal or the settlement takes that charge back.
type hold struct {
	ID           string
	Line         line
	Worst, Input llm.Micros
	InputTokens  int64
}

// charge is what a hold costs if it lapses.
func (h hold) charge() Tally {
	return Tally{Input: h.InputTokens, Cost: h.Input, Requests: 1, Estimated: 1}
}

func (h hold) refund() Tally {
	return Tally{Input: -h.InputTokens, Cost: -h.Input, Requests: -1, Estimated: -1}
}

// batch is the changes that reach a store together or not at all.
type batch struct {
	lines  lines
	closed []hold // settled or released

	leased []hold // open, and new to the store or due for renewal
	until  time.Time
}

func newBatch() *batch { return &batch{lines: lines{}} }

// owes reports whether b holds anything that would be lost with it. Leases are not: they are asked for again.
func (b *batch) owes() bool { return len(b.lines)+len(b.closed) > 0 }

func (b *batch) absorb(other *batch) {
	for l, t := range other.lines {
		b.lines.add(l, t)
	}
	b.closed = append(b.closed, other.closed...)
}

// reset empties b for reuse, keeping its map only if small: clearing costs as much as it ever held.
func (b *batch) reset() {
	if len(b.lines) > 64 {
		b.lines = lines{}
	}
	clear(b.lines)
	*b = batch{lines: b.lines}
}
