// Package ledger records what agents spend and holds them to their caps, by reserve and settle.
//
// Every change goes first into a book in memory, and from there in batches to one of two stores:
// a SQLite file, or one that a fleet shares. With the file, the book decides who is
// under a cap; in a fleet, the shared store does.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"proxyd/internal/store"
)

// Options say where a ledger lives.
type Options struct {
	StateDir string
	Shared   Shared           // nil on one machine. The ledger closes it
	Node     string           // names this process in the log
	Log      *slog.Logger     // nil discards
	Now      func() time.Time // nil is the system's clock
}

func (o Options) withDefaults() Options {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// backend is a store as the daemon uses it. Its source, write and close need Ledger.writing.
type backend interface {
	source() Source
	// write takes all of b, or none of it if it fails. It keeps no reference to b.
	write(b *Batch) error
	// putOnTab stores what is pending without a commit, if the store can just now, and reports whether it did.
	putOnTab() bool
	// maintain does one round of upkeep: it recovers from a fault, flushes, renews and expires.
	maintain() error
	// reserve opens r if there is room under its caps.
	reserve(r *Reservation, now time.Time) error
	balances(caps []Cap, now time.Time) ([]Balance, error)
	close() error
}

// Ledger is safe for concurrent use.
type Ledger struct {
	reports
	log  *slog.Logger
	now  func() time.Time
	book *book

	store  backend
	shared Shared
	health store.Health
	loss   store.Loss // of the file

	// writing is held while a batch is on its way from the book to the store, so whoever holds it
	// finds each charge in exactly one of them. It is taken before the book's lock.
	writing sync.Mutex

	warnings warnings

	wake     chan struct{}
	groups   chan struct{} // a group awaits its commit
	stopping <-chan struct{}
	close    func() error
}

// Open starts a ledger. It fails only for a store of a newer version:
// with an unwritable disk or an unreachable server it starts degraded, and keeps trying.
func Open(o Options) (*Ledger, error) {
	o = o.withDefaults()
	if o.Node != "" {
		o.Log = o.Log.With("node", o.Node)
	}
	l := &Ledger{
		log:      o.Log,
		now:      o.Now,
		book:     newBook(o.Shared == nil),
		shared:   o.Shared,
		warnings: warnings{watched: map[CapID]Cap{}, given: map[CapPeriod]warning{}},
		health:   store.Health{Log: o.Log, Name: "ledger"},
		wake:     make(chan struct{}, 1),
		groups:   make(chan struct{}, 1),
	}
	l.reports = reports{l.withView}
	l.store = &localStore{ledger: l, stateDir: o.StateDir, tab: ownTab{stateDir: o.StateDir, owner: l.book.owner}}
	if o.Shared != nil {
		l.store = &sharedStore{ledger: l}
	}
	if newer, ok := errors.AsType[*store.NewerError](l.store.maintain()); ok {
		_ = l.store.close()
		return nil, newer
	}

	ctx, stop := context.WithCancel(context.Background())
	var upkeep sync.WaitGroup
	l.stopping = ctx.Done()
	upkeep.Go(func() { l.runUpkeep(ctx) })
	upkeep.Go(l.commitGroups)
	l.close = sync.OnceValue(func() error {
		stop()
		upkeep.Wait()
		return l.finish()
	})
	return l, nil
}

// Close stores what is still in memory, and fails if some of it could not be.
// Reservations still open are charged as if they had expired.
func (l *Ledger) Close() error { return l.close() }

// Err says why the ledger is degraded, or is nil. It is cheap, and never holds a password.
func (l *Ledger) Err() error {
	if l.shared == nil {
		return cmp.Or(l.health.Err(), l.loss.Err(l.now()))
	}
	return cmp.Or(l.health.Err(), l.shared.OutboxErr(), l.shared.Loss(l.now()))
}

// withView ignores cancellation, which would cost the connection that requests are using.
func (l *Ledger) withView(ctx context.Context, use func(context.Context, view) error) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	return use(context.WithoutCancel(ctx), view{l.store.source(), l.book.unstored(), DayOf(l.now())})
}
