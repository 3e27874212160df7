package ledger

import (
	"crypto/rand"
	"strconv"
	"sync"
	"time"

	"proxyd/internal/llm"
)

const (
	// storeAfter is the age at which a reservation made in memory is written down. Most never reach it.
	storeAfter = time.Second
	// lease is how long a stored reservation outlives its last renewal.
	lease      = 15 * time.Second
	renewEvery = 5 * time.Second
	// remembered is how long a lapsed reservation can still be put right by its owner.
	remembered = 35 * 24 * time.Hour
	// maxPending is how many lines wait for a lost store before further ones lose their agent and seat.
	maxPending = 50_000
)

// spentKey is an allowance in a day or a month.
type spentKey struct{ allowance, period string }

type spentBy map[spentKey]llm.Micros

func (s spentBy) add(l line, cost llm.Micros) {
	s[spentKey{l.Allowance, l.Day}] += cost
	s[spentKey{l.Allowance, monthOf(l.Day)}] += cost
}

// book is what this process knows without asking a store. None of its methods does I/O.
type book struct {
	owner string // begins the id of each of this process's holds

	mu      sync.Mutex
	roster  roster
	open    map[*Reservation]struct{}
	serial  uint64
	pending *batch
	spare   *batch // swapped with pending; it belongs to the holder of Ledger.writing

	// committed is what the members of the next commit wait on, if it has any.
	committed chan struct{}

	// The balances, stored and pending together. In a fleet the server keeps them, and spent is nil.
	spent          spentBy
	ours, stranger map[string]llm.Micros // reserved by this process, and by others on the same file
}

func newBook(keepsBalances bool) *book {
	b := &book{
		owner:   rand.Text()[:13],
		open:    map[*Reservation]struct{}{},
		pending: newBatch(),
		spare:   newBatch(),
		ours:    map[string]llm.Micros{},
	}
	if keepsBalances {
		b.spent = spentBy{}
	}
	return b
}

func (b *book) balance(allowance string, now time.Time) Balance {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.balanceLocked(allowance, now)
}

func (b *book) balanceLocked(allowance string, now time.Time) Balance {
	day := b.roster.today(now)
	return Balance{
		Day:      b.spent[spentKey{allowance, day}],
		Month:    b.spent[spentKey{allowance, monthOf(day)}],
		Reserved: b.ours[allowance] + b.stranger[allowance],
	}
}

// reserve opens r if the book's balance leaves room under caps.
func (b *book) reserve(r *Reservation, caps Caps, now time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if caps.Any() {
		if err := caps.check(b.balanceLocked(r.hold.Line.Allowance, now), now); err != nil {
			return err
		}
	}
	r.hold.Line = b.roster.file(r.hold.Line, now)
	r.due = now.Add(storeAfter)
	b.openLocked(r)
	return nil
}

// name readies r to be put to the server, which decides in a fleet.
func (b *book) name(r *Reservation, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	r.hold.Line = b.roster.file(r.hold.Line, now)
	r.due = now.Add(renewEvery)
	b.identify(r)
}

// adopt opens a reservation that the server granted.
func (b *book) adopt(r *Reservation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.openLocked(r)
}

// disown queues the release of a hold that the server may have granted without our hearing of it.
func (b *book) disown(h hold) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.closed = append(b.pending.closed, h)
}

func (b *book) openLocked(r *Reservation) {
	b.open[r] = struct{}{}
	b.ours[r.hold.Line.Allowance] += r.hold.Worst
}

func (b *book) identify(r *Reservation) {
	b.serial++
	r.hold.ID = b.owner + strconv.FormatUint(b.serial, 36)
}

// end closes r and charges t, if it has a request in it. It reports whether the store has to hear of that.
func (b *book) end(r *Reservation, t Tally, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, open := b.open[r]; !open {
		return false
	}
	delete(b.open, r)
	b.ours[r.hold.Line.Allowance] -= r.hold.Worst
	if r.stored() {
		b.pending.closed = append(b.pending.closed, r.hold)
	}
	if t.Requests > 0 {
		b.chargeLocked(r.hold.Line, t, now)
	}
	return r.stored() || t.Requests > 0
}

// charge reports whether t is the first thing to wait for the store.
func (b *book) charge(l line, t Tally, now time.Time) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first = !b.pending.owes()
	b.chargeLocked(l, t, now)
	return first
}

func (b *book) chargeLocked(l line, t Tally, now time.Time) {
	l = b.roster.file(l, now)
	if len(b.pending.lines) >= maxPending {
		l.Agent, l.Seat = Other, Other
	}
	b.pending.lines.add(l, t)
	if b.spent != nil && t.Cost > 0 {
		b.spent.add(l, t.Cost)
	}
}

// renew adds to the next batch the reservations whose lease is due, or all that ever had one.
// The caller holds Ledger.writing and flushes before it lets go.
func (b *book) renew(now time.Time, all bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.until = now.Add(lease)
	for r := range b.open {
		if now.Before(r.due) && (!all || !r.stored()) {
			continue
		}
		if !r.stored() {
			b.identify(r)
		}
		r.due = now.Add(renewEvery)
		b.pending.leased = append(b.pending.leased, r.hold)
	}
}

// take hands over the pending batch until the next take.
func (b *book) take() *batch {
	b.spare.reset()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending, b.spare = b.spare, b.pending
	return b.spare
}

func (b *book) putBack(failed *batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.absorb(failed)
}

// rebase replaces the balances with the store's, plus what is pending. The caller holds Ledger.writing.
func (b *book) rebase(stored spentBy, stranger map[string]llm.Micros) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for l, t := range b.pending.lines {
		stored.add(l, t.Cost)
	}
	b.spent, b.stranger = stored, stranger
}

// learn enrols the names that a store already has for today, so that a restart makes no room for more.
func (b *book) learn(stored lines, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for l := range stored {
		b.roster.file(l, now)
	}
}

// unstored is what the book knows and the store does not. The caller holds Ledger.writing.
func (b *book) unstored() overlay {
	b.mu.Lock()
	defer b.mu.Unlock()
	o := newOverlay()
	for l, t := range b.pending.lines {
		o.lines[l] = t
	}
	for r := range b.open {
		if !r.stored() {
			o.reserved[r.hold.Line.payer()] += r.hold.Worst
		}
	}
	return o
}

func (b *book) reservations() []*Reservation {
	b.mu.Lock()
	defer b.mu.Unlock()
	open := make([]*Reservation, 0, len(b.open))
	for r := range b.open {
		open = append(open, r)
	}
	return open
}
