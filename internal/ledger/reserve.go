package ledger

import (
	"context"
	"time"

	"proxyd/internal/llm"
)

// Hold asks for money to be set aside for one attempt at a priced seat.
type Hold struct {
	Account     Account
	Seat        string
	Worst       llm.Micros // the most the attempt can cost
	Input       llm.Micros // charged if the reservation expires
	InputTokens int64
}

// Reservation is money set aside. The ledger renews it until the first Settle or Release;
// later ones do nothing, as do those on a nil Reservation.
type Reservation struct {
	ledger *Ledger
	caps   Caps

	// Once it is open, these belong to the book's lock.
	hold hold
	due  time.Time // for its next lease
}

// stored reports whether a store may know of r.
func (r *Reservation) stored() bool { return r.hold.ID != "" }

// Reserve sets h.Worst aside, atomically, provided that spent plus reserved is under the account's caps.
// If not, it returns a *CapError, or within a second ErrUnavailable. An account with no cap is never refused.
// It cannot be cancelled, since that would leave the outcome unknown.
func (l *Ledger) Reserve(h Hold) (*Reservation, error) {
	r := &Reservation{ledger: l, caps: h.Account.Caps, hold: hold{
		Line:        lineOf(h.Account, h.Seat),
		Worst:       bound(h.Worst, maxAmount),
		Input:       bound(h.Input, maxAmount),
		InputTokens: bound(h.InputTokens, maxTokens),
	}}
	var err error
	switch capped := r.caps.Any(); {
	case capped && l.health.err() != nil:
		err = ErrUnavailable
	case capped && l.fleet != nil:
		err = l.fleet.reserve(r, l.now())
	default:
		err = l.book.reserve(r, r.caps, l.now())
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// Room says what Reserve would, and takes nothing.
func (l *Ledger) Room(_ context.Context, a Account) error {
	if !a.Caps.Any() {
		return nil
	}
	if l.health.err() != nil {
		return ErrUnavailable
	}
	now := l.now()
	balance, err := l.store.balance(cleanName(a.Allowance), now)
	if err != nil {
		return ErrUnavailable
	}
	return a.Caps.check(balance, now)
}

// Settle replaces the reservation with what the attempt cost, filed under the day it ends.
// When it returns the charge survives the death of the process. If the disk is failing,
// the charge waits in memory and is stored once, later.
func (r *Reservation) Settle(usage llm.Usage, cost llm.Micros) {
	if r != nil && r.end(tallyOf(usage, cost)) && r.caps.Any() {
		r.ledger.warnings.watch(r.hold.Line.Allowance, r.caps)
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
func (l *Ledger) Count(a Account, seat string, usage llm.Usage) {
	if l.book.charge(lineOf(a, seat), tallyOf(usage, 0), l.now()) {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}
