package alert

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// Options are what a Watcher looks at.
type Options struct {
	Config      func() *config.Config
	ConfigError func() error // why the config on disk is not the one in use
	Health      func(*config.Config) []seat.Health
	Standings   func(context.Context, *config.Config) ([]ledger.Standing, error)
	Shared      Shared // nil on one machine
	Node        string
	Log         *slog.Logger
}

// Watcher turns changes into alerts. Observe is safe for concurrent use; Look and Close take turns.
type Watcher struct {
	daemon Options
	outbox outbox
	memory memory

	mu      sync.Mutex
	traffic traffic

	seats     map[string]*seatHistory
	capsKnown *config.Config // the config whose caps have been looked at since the last spend
	refusal   string
}

// traffic is what requests have shown since the last look.
type traffic struct {
	failed   map[string]bool // by seat, whether its latest attempt failed
	spending bool
}

// New returns a watcher that does nothing while the config lists no alerts. The caller must Close it.
func New(o Options) *Watcher {
	return &Watcher{
		daemon: o, seats: map[string]*seatHistory{},
		outbox: outbox{log: o.Log, firstRetry: time.Second},
		memory: memory{shared: o.Shared, stateDir: o.Config().StateDir, notes: map[string]note{}},
	}
}

// Observe notes what a finished request shows of seats and spend.
func (w *Watcher) Observe(rec *route.Record) {
	if len(w.daemon.Config().Alerts) == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.traffic.failed == nil {
		w.traffic.failed = map[string]bool{}
	}
	for i := range rec.Rungs {
		rung := &rec.Rungs[i]
		w.traffic.spending = w.traffic.spending || rung.Cost > 0 || rung.Reason == route.Budget
		if rung.Dialled && (rung.Reason != "" || rec.Outcome == route.Answered) {
			w.traffic.failed[rung.Seat] = rung.Reason != ""
		}
	}
}

// Look queues an alert for each change since the last look.
func (w *Watcher) Look(ctx context.Context, now time.Time) {
	cfg := w.daemon.Config()
	w.outbox.follow(cfg.Alerts)
	if len(cfg.Alerts) == 0 {
		return
	}
	w.mu.Lock()
	seen := w.traffic
	w.traffic = traffic{}
	w.mu.Unlock()

	for _, health := range w.daemon.Health(cfg) {
		w.lookAtSeat(&health, seen, now)
		w.lookAtQuota(&health, now)
	}
	if seen.spending || w.capsKnown != cfg {
		w.lookAtCaps(ctx, cfg, now)
	}
	w.lookAtConfig()
}

// Close gives the alerts that are queued a moment to leave.
func (w *Watcher) Close() { w.outbox.close() }

// once sends an alert unless some node has, for that subject in that state.
func (w *Watcher) once(subject string, n note, now time.Time, a alert) {
	if w.memory.recall(subject, now) != n.state && w.memory.swap(subject, n, now) != n.state {
		w.outbox.send(a)
	}
}

// lookAtConfig speaks for this node alone, and leaves out the error, which may quote the file.
func (w *Watcher) lookAtConfig() {
	previous := w.refusal
	w.refusal = ""
	if err := w.daemon.ConfigError(); err != nil {
		w.refusal = err.Error()
	}
	if w.refusal != "" && w.refusal != previous {
		w.outbox.send(alert{Event: configRefused, Text: "node " + w.daemon.Node + " refused its edited config, and serves the last good one. `proxyd check` says why"})
	}
}
