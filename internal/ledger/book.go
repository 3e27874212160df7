package ledger

import (
	"crypto/rand"
	"maps"
	"slices"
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
	// Remembered is how long a lapsed reservation can still be put right by its owner.
	Remembered = 35 * 24 * time.Hour
	// maxPending is how many lines wait for a lost store before further ones lose their agent and seat.
	maxPending = 50_000
)

// CapPeriod is a cap in a day or a month.
type CapPeriod struct {
	Cap    CapID
	Period string
}

// Spent is what was charged to each cap in each day and month.
type Spent map[CapPeriod]llm.Micros

func (s Spent) add(l Line, cost llm.Micros) {
	if _, ok := l.Cap.Model(); ok {
		return
	}
	s[CapPeriod{l.Cap, l.Day}] += cost
	s[CapPeriod{l.Cap, MonthOf(l.Day)}] += cost
}

// book is what this process knows without asking a store. None of its methods does I/O.
type book struct {
	owner string // begins the id of each of this process's holds

	mu      sync.Mutex
	names   dayNames
	open    map[*Reservation]struct{}
	serial  uint64
	pending *Batch
	spare   *Batch // swapped with pending; it belongs to the holder of Ledger.writing

	// committed is what the members of the next commit wait on, if it has any.
	committed chan struct{}

	// The balances, stored and pending together. In a fleet the server keeps them, and spent is nil.
	spent        Spent
	ours, others map[CapID]llm.Micros // reserved by this process, and by others on the same file
}

func newBook(keepsBalances bool) *book {
	b := &book{
		owner:   rand.Text()[:13],
		open:    map[*Reservation]struct{}{},
		pending: NewBatch(),
		spare:   NewBatch(),
		ours:    map[CapID]llm.Micros{},
	}
	if keepsBalances {
		b.spent = Spent{}
	}
	return b
}

func (b *book) balances(caps []Cap, now time.Time) []Balance {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.balancesLocked(caps, now)
}

func (b *book) balancesLocked(caps []Cap, now time.Time) []Balance {
	day, found := b.names.today(now), make([]Balance, len(caps))
	for i, c := range caps {
		id := c.ID()
		found[i] = Balance{b.spent[CapPeriod{id, day}], b.spent[CapPeriod{id, MonthOf(day)}], b.ours[id] + b.others[id]}
	}
	return found
}

// reserve opens r if the book's balances leave room under all its caps.
func (b *book) reserve(r *Reservation, now time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.account.Capped() {
		if err := checkRoom(r.account.Caps, b.balancesLocked(r.account.Caps, now), now); err != nil {
			return err
		}
	}
	b.schedule(r, now, storeAfter)
	b.openLocked(r)
	return nil
}

// prepare readies r to be put to the shared store, which decides in a fleet.
func (b *book) prepare(r *Reservation, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.schedule(r, now, renewEvery)
	b.assignIDs(r)
}

// openGranted opens a reservation that the shared store granted.
func (b *book) openGranted(r *Reservation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.openLocked(r)
}

// queueRelease queues the release of a reservation that the shared store may have granted without our hearing of it.
func (b *book) queueRelease(r *Reservation) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.Closed = append(b.pending.Closed, r.holds...)
}

// schedule files r's holds under today, and sets when its first lease is due.
func (b *book) schedule(r *Reservation, now time.Time, dueIn time.Duration) {
	r.due = now.Add(dueIn)
	for i, h := range r.holds {
		r.holds[i].Line = b.names.admit(h.Line, now)
	}
}

func (b *book) openLocked(r *Reservation) {
	b.open[r] = struct{}{}
	for _, h := range r.holds {
		b.ours[h.Line.Cap] += h.Worst
	}
}

func (b *book) assignIDs(r *Reservation) {
	for i := range r.holds {
		b.serial++
		r.holds[i].ID = b.owner + strconv.FormatUint(b.serial, 36)
	}
}

// end closes r and charges t to each cap, if it has a request in it. It reports whether the store has to hear of that.
func (b *book) end(r *Reservation, t Tally, now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, open := b.open[r]; !open {
		return false
	}
	delete(b.open, r)
	if r.stored() {
		b.pending.Closed = append(b.pending.Closed, r.holds...)
	}
	for _, h := range r.holds {
		b.ours[h.Line.Cap] -= h.Worst
		if t.Requests > 0 {
			b.chargeLocked(h.Line, r.model, t, now)
		}
	}
	return r.stored() || t.Requests > 0
}

// charge reports whether t is the first thing to wait for the store.
func (b *book) charge(l Line, model string, t Tally, now time.Time) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	first = !b.pending.Owes()
	b.chargeLocked(l, model, t, now)
	return first
}

func (b *book) chargeLocked(l Line, model string, t Tally, now time.Time) {
	l = b.names.admit(l, now)
	if len(b.pending.Lines) >= maxPending && l.Cap.IsAgent() {
		l.Agent, l.Seat, model = Other, Other, ""
	}
	if model != "" && l.Cap.IsAgent() {
		b.pending.Lines.Add(Line{l.Day, b.names.model(model), l.Agent, l.Seat}, t)
	}
	b.pending.Lines.Add(l, t)
	if b.spent != nil && t.Cost > 0 {
		b.spent.add(l, t.Cost)
	}
}

// renew adds to the next batch the reservations whose lease is due, or all that ever had one.
// The caller holds Ledger.writing and flushes before it lets go.
func (b *book) renew(now time.Time, all bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.Until = now.Add(lease)
	for r := range b.open {
		if now.Before(r.due) && (!all || !r.stored()) {
			continue
		}
		if !r.stored() {
			b.assignIDs(r)
		}
		r.due = now.Add(renewEvery)
		b.pending.Leased = append(b.pending.Leased, r.holds...)
	}
}

// take hands over the pending batch until the next take.
func (b *book) take() *Batch {
	b.spare.reset()
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending, b.spare = b.spare, b.pending
	return b.spare
}

func (b *book) putBack(failed *Batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.pending.add(failed)
}

// replaceBalances replaces the balances with the store's, plus what is pending. The caller holds Ledger.writing.
func (b *book) replaceBalances(stored Spent, others map[CapID]llm.Micros) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for l, t := range b.pending.Lines {
		stored.add(l, t.Cost)
	}
	b.spent, b.others = stored, others
}

// admitStored admits the names that a store already has for today, so that a restart makes no room for more.
func (b *book) admitStored(stored Lines, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for l := range stored {
		b.names.admit(l, now)
	}
}

// unstored is what the book knows and the store does not. The caller holds Ledger.writing.
func (b *book) unstored() overlay {
	b.mu.Lock()
	defer b.mu.Unlock()
	o := newOverlay()
	maps.Copy(o.lines, b.pending.Lines)
	for r := range b.open {
		for _, h := range r.holds {
			if !r.stored() {
				o.reserved[h.Line.payer()] += h.Worst
			}
		}
	}
	return o
}

func (b *book) reservations() []*Reservation {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Collect(maps.Keys(b.open))
}
