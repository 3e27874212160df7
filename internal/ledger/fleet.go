package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"proxyd/internal/llm"
)

var errDisconnected = errors.New("not connected to the store")

// fleet is the backend of a node among others. The server has the balances; while it is away,
// batches wait in the outbox.
type fleet struct {
	ledger    *Ledger
	address   address
	outbox    outbox
	cooldowns cooldowns

	// live is the connection while it is trusted. Its first failure ends that, and the upkeep makes another.
	live atomic.Pointer[server]

	next stamp // belongs to Ledger.writing

	// These belong to the upkeep.
	dialled    *server
	expireFrom time.Time
}

func newFleet(l *Ledger, a address, path string) *fleet {
	return &fleet{
		ledger:  l,
		address: a,
		outbox:  outbox{path: path, health: health{log: l.log, what: "ledger outbox"}},
		next:    newStamp(),
	}
}

// use runs one step on the live connection, and gives that up if the step fails.
func (f *fleet) use(step func(*server) error) error {
	s := f.live.Load()
	if s == nil {
		return f.fault()
	}
	err := step(s)
	if err != nil && f.live.CompareAndSwap(s, nil) {
		_ = f.ledger.health.note(err)
	}
	return err
}

func (f *fleet) fault() error { return cmp.Or(f.ledger.health.err(), errDisconnected) }

func (f *fleet) reserve(r *Reservation, now time.Time) error {
	book := f.ledger.book
	book.name(r, now)
	var found Balance
	err := f.use(func(s *server) (err error) {
		if found, err = s.reserve(r.hold, r.caps, now.Add(lease)); err != nil {
			book.disown(r.hold)
		}
		return err
	})
	if err != nil {
		return ErrUnavailable
	}
	if err := r.caps.check(found, now); err != nil {
		return err
	}
	book.adopt(r)
	return nil
}

func (f *fleet) balance(allowance string, now time.Time) (b Balance, err error) {
	err = f.use(func(s *server) error {
		b, err = s.balance(allowance, dayOf(now))
		return err
	})
	return b, err
}

func (f *fleet) allow(allowance string, perMinute int, now time.Time) (wait time.Duration, err error) {
	err = f.use(func(s *server) error {
		wait, err = s.allow(allowance, perMinute, now)
		return err
	})
	return wait, err
}

func (f *fleet) write(b *batch) error {
	sent := false
	err := f.use(func(s *server) error {
		sent = true
		return f.send(s, b)
	})
	if sent || !b.owes() {
		return nil
	}
	if stored := f.outbox.add(b); stored != nil {
		return errors.Join(err, stored)
	}
	return nil
}

// send always takes b. If there is no answer the server may or may not have it, so it is kept with
// its stamp, to be sent again as it is. That ends the writer's series: later batches cannot overtake it.
func (f *fleet) send(s *server, b *batch) error {
	err := s.write(f.next, b)
	if err != nil {
		f.outbox.addDoubtful(f.next, b)
		f.next = newStamp()
		return err
	}
	f.next.serial++
	return nil
}

func (f *fleet) tend() error {
	l := f.ledger
	diskErr := f.outbox.tend()
	var err error
	if f.live.Load() == nil || l.health.err() != nil {
		err = f.reconnect()
	}
	l.writing.Lock()
	l.book.renew(l.now(), false)
	_ = l.flush() // kept in the book, and reported by Err
	l.writing.Unlock()
	if err == nil {
		err = f.use(f.visit)
	}
	return errors.Join(err, diskErr)
}

// reconnect admits capped accounts again only once the server has everything that this node owes it.
func (f *fleet) reconnect() error {
	l := f.ledger
	f.hangUp()
	s, err := dial(f.address, l.now)
	if f.dialled = s; err != nil {
		return l.health.note(err)
	}
	if err := s.hello(); err != nil {
		return l.health.note(err)
	}
	now := l.now()
	today, err := s.lines(context.Background(), dayOf(now), dayOf(now))
	if err != nil {
		return l.health.note(err)
	}
	l.book.learn(today, now)
	if err := f.outbox.drain(s); err != nil { // the bulk, while requests go on
		return l.health.note(err)
	}

	l.writing.Lock()
	defer l.writing.Unlock()
	if err := f.outbox.drain(s); err != nil {
		return l.health.note(err)
	}
	l.book.renew(l.now(), true) // the server may have come back empty
	if err := f.send(s, l.book.take()); err != nil {
		return l.health.note(err)
	}
	if l.health.err() != nil {
		f.expireFrom = l.now().Add(renewEvery) // the other nodes could not renew either
	}
	f.live.Store(s)
	return l.health.note(nil)
}

func (f *fleet) hangUp() {
	f.live.Store(nil)
	if f.dialled != nil {
		_ = f.dialled.close()
	}
}

// visit exchanges cooldowns, expires the holds of dead nodes, and delivers what was left in the outbox.
func (f *fleet) visit(s *server) error {
	now := f.ledger.now()
	changes, revision := f.cooldowns.outgoing()
	n, err := s.poll(revision, changes, now)
	if err != nil {
		return err
	}
	f.cooldowns.update(changes, n)

	dead := slices.DeleteFunc(n.overdue, func(h hold) bool { return strings.HasPrefix(h.ID, f.ledger.book.owner) })
	if len(dead) > 0 && !now.Before(f.expireFrom) {
		count, err := s.expire(dead, now)
		if err != nil {
			return err
		}
		if count > 0 {
			f.ledger.logLapsed(count)
		}
	}
	return f.outbox.drain(s)
}

func (f *fleet) close() error {
	f.hangUp()
	return f.outbox.close()
}

func (f *fleet) lines(ctx context.Context, from, to string) (found lines, err error) {
	err = f.use(func(s *server) error {
		found, err = s.lines(ctx, from, to)
		return err
	})
	return found, err
}

func (f *fleet) spent(ctx context.Context, day string) (spent spentBy, err error) {
	err = f.use(func(s *server) error {
		spent, err = s.spent(ctx, day)
		return err
	})
	return spent, err
}

func (f *fleet) reserved(ctx context.Context) (reserved map[payer]llm.Micros, err error) {
	err = f.use(func(s *server) error {
		reserved, err = s.reserved(ctx)
		return err
	})
	return reserved, err
}
