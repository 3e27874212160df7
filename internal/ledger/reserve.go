package ledger

import (
	"context"
	"time"

	"proxyd/internal/llm"
)

// Hold asks for money to be set aside for one attempt at a priced seat.
type Hold struct {
	Account     Account
	Seat, Model string
	Worst       llm.Micros // the most the attempt can cost
	Input       llm.Micros // charged if the reservation expires
	InputTokens int64
}

// Reservation is money set aside. The ledger renews it until the first Settle or Release;
// later ones do nothing, as do those on a nil Reservation.
type Reservation struct {
	ledger  *Ledger
	account Account
	model   string

	// Once it is open, these belong to the book's lock.
	holds []StoredHold // one for each cap
	due   time.Time    // for its next lease
}

// stored reports whether a store may know of r.
func (r *Reservation) stored() bool { return r.holds[0].ID != "" }

// Reserve sets h.Worst aside against all the account's caps in one atomic step, provided that spent plus reserved is under each.
// If not, it takes nothing and returns a *CapError, or within a second ErrUnavailable. An account with no limit is never refused.
// It cannot be cancelled, since that would leave the outcome unknown.
func (l *Ledger) Reserve(h Hold) (*Reservation, error) {
	r := &Reservation{ledger: l, account: h.Account, model: h.Model, holds: make([]StoredHold, 0, len(h.Account.Caps))}
	for _, c := range h.Account.Caps {
		r.holds = append(r.holds, StoredHold{
			Line:        lineOf(c, h.Account.Agent, h.Seat),
			Worst:       bound(h.Worst, maxAmount),
			Input:       bound(h.Input, maxAmount),
			InputTokens: bound(h.InputTokens, maxTokens),
		})
	}
	var err error
	switch {
	case !h.Account.Capped():
		err = l.book.reserve(r, l.now())
	case l.health.Err() != nil:
		err = ErrUnavailable
	default:
		err = l.store.reserve(r, l.now())
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Room says what Reserve would, and takes nothing.
func (l *Ledger) Room(_ context.Context, a Account) error {
	if !a.Capped() {
		return nil
	}
	now := l.now()
	balances, err := l.store.balances(a.Caps, now)
	if err != nil || l.health.Err() != nil {
		return ErrUnavailable
	}
	return checkRoom(a.Caps, balances, now)
}

// Settle replaces the reservation with what the attempt cost, filed under the day it ends.
// When it returns the charge survives the death of the process. If the disk is failing,
// the charge waits in memory and is stored once, later.
func (r *Reservation) Settle(usage llm.Usage, cost llm.Micros) {
	if r != nil && r.end(tallyOf(usage, cost)) {
		r.ledger.warnings.watch(r.account.Caps...)
	}
}

// Release ends the reservation of a seat that did no work: nothing is charged or counted.
func (r *Reservation) Release() {
	if r != nil {
		r.end(Tally{})
	}
}

func (r *Reservation) end(t Tally) bool {
	l := r.ledger
	changed := l.book.end(r, t, l.now())
	if changed {
		l.commit()
	}
	return changed
}

// Count records an attempt at a free seat. It never waits: the store hears within moments.
func (l *Ledger) Count(a Account, seat, model string, usage llm.Usage) {
	if l.book.charge(lineOf(a.Caps[0], a.Agent, seat), model, tallyOf(usage, 0), l.now()) {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}
