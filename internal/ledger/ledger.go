// Package ledger records what agents spend and holds them to their caps, by reserve and settle.
//
// Every change goes first into a book in memory, and from there in batches to one of two stores:
// a SQLite file, or a Valkey or Redis that a fleet shares. With the file, the book decides who is
// under a cap; in a fleet, the server does.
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
	StoreURL string           // redis:// or rediss://; empty for the embedded store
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

// backend is a store as the daemon uses it. Its methods but tend and balance need Ledger.writing.
type backend interface {
	source
	// write takes all of b, or none of it if it fails. It keeps no reference to b.
	write(b *batch) error
	// tend does one round of upkeep: it recovers from a fault, flushes, renews and expires.
	tend() error
	// balance is what counts against an allowance's caps.
	balance(allowance string, now time.Time) (Balance, error)
	close() error
}

// Ledger is safe for concurrent use.
type Ledger struct {
	log  *slog.Logger
	now  func() time.Time
	book *book

	store  backend
	fleet  *fleet // store again, or nil on one machine
	health health

	// writing is held while a batch is on its way from the book to the store, so whoever holds it
	// finds each charge in exactly one of them. It is taken before the book's lock.
	writing sync.Mutex

	rates    rates
	warnings warnings

	wake     chan struct{}
	groups   chan struct{} // a group awaits its commit
	stopping <-chan struct{}
	close    func() error
}

// Open starts a ledger. It fails only for a store of a newer version or a malformed URL:
// with an unwritable disk or an unreachable server it starts degraded, and keeps trying.
func Open(o Options) (*Ledger, error) {
	o = o.withDefaults()
	if o.Node != "" {
		o.Log = o.Log.With("node", o.Node)
	}
	l := &Ledger{
		log:    o.Log,
		now:    o.Now,
		book:   newBook(o.StoreURL == ""),
		health: health{log: o.Log, what: "ledger"},
		wake:   make(chan struct{}, 1),
		groups: make(chan struct{}, 1),
	}
	if o.StoreURL == "" {
		l.store = &embedded{ledger: l, path: filePath(o.StateDir)}
	} else {
		address, err := parseAddress(o.StoreURL)
		if err != nil {
			return nil, err
		}
		l.fleet = newFleet(l, address, filePath(o.StateDir))
		l.store = l.fleet
	}
	if newer, ok := errors.AsType[*store.NewerError](l.store.tend()); ok {
		_ = l.store.close()
		return nil, newer
	}

	ctx, stop := context.WithCancel(context.Background())
	var upkeep sync.WaitGroup
	l.stopping = ctx.Done()
	upkeep.Go(func() { l.keepUp(ctx) })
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
	if err := l.health.err(); err != nil || l.fleet == nil {
		return err
	}
	return l.fleet.outbox.health.err()
}
