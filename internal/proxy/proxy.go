// Package proxy serves the model routes: it admits a caller, walks the ladder, and relays the answer.
//
// The commit point is a boundary between types. An attempt opens a seat and has no way to write to
// the client; a relay writes to the client and has no ladder. The exchange between them owns both.
package proxy

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/lesson"
	"proxyd/internal/ratelimit"
	"proxyd/internal/reply"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/session"
)

// Options are what a Proxy works with. Log, Observe and Limits may be left out.
type Options struct {
	// Config returns the current config. A request asks once, and keeps the answer.
	Config func() *config.Config
	Seats  *seat.Roster
	Ledger *ledger.Ledger
	// SharedRates is nil on one machine.
	SharedRates ratelimit.Shared
	// PlaceholderKey returns the key that hide_secrets makes placeholders with. By default it lasts as long as the Proxy.
	PlaceholderKey func() []byte
	// Node starts every request id.
	Node string
	Log  *slog.Logger
	// Observe gets each finished request's record, which nothing changes afterwards.
	Observe func(*route.Record)
	Limits  Limits
}

// Proxy is the handler of the model routes.
type Proxy struct {
	config  func() *config.Config
	seats   *seat.Roster
	ledger  *ledger.Ledger
	rates   *ratelimit.Limiter
	log     *slog.Logger
	observe func(*route.Record)
	limits  Limits

	placeholderKey func() []byte

	sessions session.Table
	book     lesson.Book
	caches   reply.Caches
	said     saidLog

	room      *room
	node, via string
	serial    atomic.Int64

	aborted context.Context
	abort   context.CancelFunc
}

// New returns a Proxy.
func New(o Options) *Proxy {
	p := &Proxy{
		config: o.Config, seats: o.Seats, ledger: o.Ledger, log: o.Log, observe: o.Observe, limits: o.Limits.orDefaults(),
		room: newRoom(o.Limits.orDefaults()), node: o.Node, via: "1.1 proxyd-" + o.Node, rates: ratelimit.New(o.SharedRates),
	}
	if p.log == nil {
		p.log = slog.New(slog.DiscardHandler)
	}
	if p.placeholderKey = o.PlaceholderKey; p.placeholderKey == nil {
		key := []byte(rand.Text())
		p.placeholderKey = func() []byte { return key }
	}
	if p.observe == nil {
		p.observe = func(*route.Record) {}
	}
	// Counting from the clock keeps ids unique across restarts, at up to a million requests a second.
	p.serial.Store(time.Now().UnixMicro())
	p.aborted, p.abort = context.WithCancel(context.Background())
	return p
}

var errShuttingDown = errors.New("proxyd is shutting down")

// Abort ends every open request with an error, and each settles what it owes as it goes.
func (p *Proxy) Abort() { p.abort() }

func (p *Proxy) newID() string { return p.node + "-" + strconv.FormatInt(p.serial.Add(1), 36) }
