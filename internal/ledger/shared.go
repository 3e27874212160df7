package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Shared is the store of a fleet, with an outbox where batches wait while it is away.
type Shared interface {
	// Conn is the present connection, or why there is none.
	Conn() (Conn, error)
	// Queue puts in the outbox a batch that was never sent.
	Queue(*Batch) error
	// MaintainOutbox recovers the outbox from a fault, which OutboxErr reports meanwhile.
	MaintainOutbox() error
	OutboxErr() error
	// Loss says, for a while after, that the store was found emptied.
	Loss(now time.Time) error
	Close() error
}

// Conn is one connection to a shared store. Its first failure ends it, and Err then says why.
type Conn interface {
	Source
	Err() error
	// Reserve returns the caps' balances, and in the same step opens the holds, if every cap has room.
	Reserve(day string, caps []Cap, holds []StoredHold, until time.Time) ([]Balance, error)
	// Write applies a batch exactly once: now, or if it fails, by way of the outbox. It takes one at a time.
	Write(*Batch) error
	// Drain sends all that is in the outbox and, to a store that was emptied, what this node had sent before.
	Drain() error
	// Expire charges those of the holds that are still overdue, and returns how many there were.
	Expire(holds []StoredHold, now time.Time) (int, error)
}

// expireAtOnce keeps one step from holding up the shared store.
const expireAtOnce = 1000

var errDisconnected = errors.New("not connected to the store")

// sharedStore is the backend of a node among others. The shared store has the balances.
type sharedStore struct {
	ledger     *Ledger
	current    atomic.Pointer[Conn] // the last one over which this node caught up
	expireFrom time.Time            // belongs to the upkeep
}

// conn returns the current connection, or gives it up if it has failed.
func (s *sharedStore) conn() (Conn, error) {
	c := s.current.Load()
	if c == nil {
		return nil, cmp.Or(s.ledger.health.Err(), errDisconnected)
	}
	err := (*c).Err()
	if err != nil && s.current.CompareAndSwap(c, nil) {
		_ = s.ledger.health.Note(err)
	}
	return *c, err
}

func (s *sharedStore) source() Source {
	c, err := s.conn()
	if err != nil {
		return noSource{err}
	}
	return c
}

func (s *sharedStore) reserve(r *Reservation, now time.Time) error {
	c, err := s.conn()
	if err != nil {
		return ErrUnavailable
	}
	book, caps := s.ledger.book, r.account.Caps
	book.prepare(r, now)
	found, err := c.Reserve(DayOf(now), caps, r.holds, now.Add(lease))
	if err != nil {
		book.queueRelease(r)
		_, _ = s.conn() // so that Err shows it at once
		return ErrUnavailable
	}
	if err := checkRoom(caps, found, now); err != nil {
		return err
	}
	book.openGranted(r)
	return nil
}

func (s *sharedStore) balances(caps []Cap, now time.Time) ([]Balance, error) {
	c, err := s.conn()
	if err != nil {
		return nil, err
	}
	return c.Reserve(DayOf(now), caps, nil, now)
}

func (s *sharedStore) write(b *Batch) error {
	if c, err := s.conn(); err == nil {
		_ = c.Write(b) // it has taken b either way
	} else if b.Owes() {
		return s.ledger.shared.Queue(b)
	}
	return nil
}

// putOnTab never does: other nodes must see the spend at once.
func (*sharedStore) putOnTab() bool { return false }

func (s *sharedStore) maintain() error {
	l := s.ledger
	diskErr := l.shared.MaintainOutbox()
	c, err := s.conn()
	if err != nil || l.health.Err() != nil {
		c, err = s.catchUp()
		_ = l.health.Note(err)
	}
	l.writing.Lock()
	l.book.renew(l.now(), false)
	_ = l.flush() // kept in the book, and reported by Err
	l.writing.Unlock()
	if err == nil {
		err = errors.Join(s.expire(c), c.Drain())
	}
	return errors.Join(err, diskErr)
}

// catchUp admits capped accounts again only once the store has everything that this node owes it.
func (s *sharedStore) catchUp() (Conn, error) {
	l, now := s.ledger, s.ledger.now()
	c, err := l.shared.Conn()
	if err != nil {
		return nil, err
	}
	today, err := c.Lines(context.Background(), DayOf(now), DayOf(now))
	if err != nil {
		return nil, err
	}
	l.book.admitStored(today, now)
	if err := c.Drain(); err != nil { // the bulk, while requests go on
		return nil, err
	}

	l.writing.Lock()
	defer l.writing.Unlock()
	if err := c.Drain(); err != nil {
		return nil, err
	}
	l.book.renew(l.now(), true) // the store may have come back empty
	if err := c.Write(l.book.take()); err != nil {
		return nil, err
	}
	if l.health.Err() != nil {
		s.expireFrom = l.now().Add(renewEvery) // the other nodes could not renew either
	}
	s.current.Store(&c)
	return c, nil
}

// expire charges the holds of dead nodes.
func (s *sharedStore) expire(c Conn) error {
	now := s.ledger.now()
	overdue, err := c.Overdue(context.Background(), now)
	dead := slices.DeleteFunc(overdue, func(h StoredHold) bool { return strings.HasPrefix(h.ID, s.ledger.book.owner) })
	if err != nil || len(dead) == 0 || now.Before(s.expireFrom) {
		return err
	}
	count, err := c.Expire(dead[:min(len(dead), expireAtOnce)], now)
	if count > 0 {
		s.ledger.logLapsed(count)
	}
	return err
}

func (s *sharedStore) close() error {
	s.current.Store(nil)
	return s.ledger.shared.Close()
}
