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

func (t Tally) minus(u Tally) Tally {
	return t.Plus(Tally{-u.Input, -u.CacheRead, -u.CacheWrite, -u.Output, -u.Cost, -u.Requests, -u.Estimated})
}

// Tokens is the sum of the four buckets.
func (t Tally) Tokens() int64 { return t.Input + t.CacheRead + t.CacheWrite + t.Output }

// Payer is who has money set aside. Agent is empty under any cap but an agent's.
type Payer struct {
	Cap   CapID
	Agent string
}

// Line is what spend is filed under. An attempt has one for each cap that covers it.
// Only that of the agent's cap has an Agent and a Seat, and shows in the rows of reports.
// One more line repeats that one under the attempt's model, in a place where an older proxyd does not look.
type Line struct {
	Day         string
	Cap         CapID
	Agent, Seat string
}

func (l Line) payer() Payer { return Payer{l.Cap, l.Agent} }

// Lines is spend, by what it is filed under.
type Lines map[Line]Tally

// Add adds t to a line.
func (ls Lines) Add(l Line, t Tally) { ls[l] = ls[l].Plus(t) }

// StoredHold is a reservation against one of its caps, as the stores keep it. It never changes, but for its lease.
//
// A hold whose lease runs out lapses: it is charged its input, and remembered for a while. Should its
// owner turn out to be alive, the next renewal or the settlement takes that charge back.
type StoredHold struct {
	ID           string
	Line         Line
	Worst, Input llm.Micros
	InputTokens  int64
}

// charge is what a hold costs if it lapses.
func (h StoredHold) charge() Tally {
	return Tally{Input: h.InputTokens, Cost: h.Input, Requests: 1, Estimated: 1}
}

func (h StoredHold) refund() Tally {
	return Tally{}.minus(h.charge())
}

// Batch is the changes that reach a store together or not at all.
type Batch struct {
	Lines  Lines
	Closed []StoredHold // settled or released

	Leased []StoredHold // open, and new to the store or due for renewal
	Until  time.Time    // the end of their lease
}

// NewBatch returns an empty batch.
func NewBatch() *Batch { return &Batch{Lines: Lines{}} }

// Owes reports whether b holds anything that would be lost with it. Leases are not: they are asked for again.
func (b *Batch) Owes() bool { return len(b.Lines)+len(b.Closed) > 0 }

// add adds what another batch owes.
func (b *Batch) add(other *Batch) {
	for l, t := range other.Lines {
		b.Lines.Add(l, t)
	}
	b.Closed = append(b.Closed, other.Closed...)
}

// reset empties b for reuse, keeping its map only if small: clearing costs as much as it ever held.
func (b *Batch) reset() {
	if len(b.Lines) > 64 {
		b.Lines = Lines{}
	}
	clear(b.Lines)
	*b = Batch{Lines: b.Lines}
}
