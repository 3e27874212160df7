// Package fleet is all that nodes share on a Valkey or Redis: spend, cooldowns, rate limits,
// issued keys, the key of hide_secrets, and which alerts have been sent.
//
// A Fleet keeps one connection alive. Each shared thing is a file here, with its scripts in lua/.
// It asks the live connection when it needs an answer, or keeps a copy that sync refreshes.
package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/store"
)

// syncEvery bounds how stale this node's copies are, and how soon it dials again.
const syncEvery = 200 * time.Millisecond

// Options say which store a node shares.
type Options struct {
	URL      string           // redis:// or rediss://
	StateDir string           // where spend waits while the store is away
	Log      *slog.Logger     // nil discards
	Now      func() time.Time // nil is the system's clock
}

// OptionsOf names the store of a config.
func OptionsOf(cfg *config.Config) Options {
	return Options{URL: cfg.Store.Reveal(), StateDir: cfg.StateDir}
}

func (o Options) clock() func() time.Time {
	if o.Now == nil {
		return time.Now
	}
	return o.Now
}

// Fleet is one node's membership. It is safe for concurrent use.
type Fleet struct {
	address   address
	now       func() time.Time
	current   atomic.Pointer[conn] // never nil; a failed dial leaves one that has only its fault
	outbox    outbox
	cooldowns cooldowns

	stop   context.CancelFunc
	upkeep sync.WaitGroup
}

// Join fails only for a malformed URL or a store of a newer version. An unreachable server is tried until Close.
func Join(o Options) (*Fleet, error) {
	address, err := parseAddress(o.URL)
	if err != nil {
		return nil, err
	}
	f := &Fleet{address: address, now: o.clock(), outbox: outbox{
		stateDir: o.StateDir, next: newStamp(),
		health: store.Health{Log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), Name: "ledger outbox"},
	}}
	if newer, ok := errors.AsType[*store.NewerError](f.connect()); ok {
		return nil, newer
	}
	f.sync()
	ctx, stop := context.WithCancel(context.Background())
	f.stop = stop
	f.upkeep.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(syncEvery):
			}
			if c, err := f.live(); err != nil {
				_ = c.close()
				_ = f.connect() // reported by live
			}
			f.sync()
		}
	})
	return f, nil
}

// Close hangs up. Close the ledger first, so that it can send what it still has.
func (f *Fleet) Close() {
	f.stop()
	f.upkeep.Wait()
	_ = f.current.Load().close()
}

// live is the connection, and the reason if it may not be used.
func (f *Fleet) live() (*conn, error) {
	c := f.current.Load()
	return c, c.Err()
}

func (f *Fleet) connect() error {
	c, err := dial(f.address, f.now)
	if err == nil {
		c.epoch, err = c.run("hello", []string{versionKey, epochKey}, rand.Text()).ToString()
		err = c.check(err)
	} else {
		c = &conn{}
		c.fault.Store(new(err))
	}
	f.current.Store(c)
	return err
}

// sync refreshes the copies that requests read without a round trip.
func (f *Fleet) sync() {
	if c, err := f.live(); err == nil {
		_ = c.check(cmp.Or(f.cooldowns.sync(c), c.checkEpoch()))
	}
}
