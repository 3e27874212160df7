// Package seat reaches the backends, and knows what the config cannot: their keys as they are now,
// their health, their quota and how busy they are. All of it is kept by seat name, so a reload resets nothing.
package seat

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/route"
)

// SharedCooldowns spreads cooldowns over a fleet. Its methods return at once.
type SharedCooldowns interface {
	ShareCooldown(key string, until time.Time)
	SharedCooldown(key string) time.Time
	// SharedCooldowns returns them all, in a map that must not be changed.
	SharedCooldowns() map[string]time.Time
}

// Options are all optional.
type Options struct {
	Shared SharedCooldowns
	Log    *slog.Logger
	Now    func() time.Time
}

// Roster holds the state of every seat. It is safe for concurrent use.
type Roster struct {
	log       *slog.Logger
	now       func() time.Time
	cooldowns cooldowns

	mu         sync.RWMutex
	config     *config.Config
	seats      map[string]*state
	transports *transports
}

// state is one seat's share of the Roster.
type state struct {
	keys   keyring
	quotas quotas
	slots  slots
	tally  tally
	billed atomic.Bool
}

// NewRoster returns a roster that is ready once it has been given a config by Apply.
func NewRoster(o Options) *Roster {
	r := &Roster{log: o.Log, now: o.Now, seats: map[string]*state{}}
	if r.log == nil {
		r.log = slog.New(slog.DiscardHandler)
	}
	if r.now == nil {
		r.now = time.Now
	}
	r.cooldowns = cooldowns{shared: o.Shared, byKey: map[string]*breaker{}}
	return r
}

// Apply takes on a new config: its certificates, and its seats' keys. If it fails, nothing has changed.
func (r *Roster) Apply(cfg *config.Config) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	transports, err := r.transports.renew(cfg)
	if err != nil {
		return err
	}
	seats := make(map[string]*state, len(cfg.Seats))
	for _, seat := range cfg.Seats {
		if seats[seat.Name] = r.seats[seat.Name]; seats[seat.Name] == nil {
			seats[seat.Name] = new(state)
		}
		seats[seat.Name].slots.setLimit(seat.MaxConcurrency)
		seats[seat.Name].keys.renew(seat)
	}
	r.config, r.seats, r.transports = cfg, seats, transports
	return nil
}

// Close drops idle connections.
func (r *Roster) Close() {
	r.mu.RLock()
	defer r.mu.RUnlock()
	r.transports.closeIdle()
}

// state returns a seat's state. A request that began before its seat was removed gets a fresh one, which nothing keeps.
func (r *Roster) state(name string) *state {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if s := r.seats[name]; s != nil {
		return s
	}
	return new(state)
}

// Costs reports whether a seat spends money: it has a price, or has sent a bill without one.
func (r *Roster) Costs(seat *config.Seat) bool {
	return seat.Priced() || r.state(seat.Name).billed.Load()
}

// Snapshot says how each of a plan's candidates stands. It runs no key command, and takes nothing.
func (r *Roster) Snapshot(plan *route.Plan, caller Login) route.Snapshot {
	snapshot := make(route.Snapshot, len(plan.Candidates))
	for i := range snapshot {
		snapshot[i] = r.State(&plan.Candidates[i], caller)
	}
	return snapshot
}

// State is one candidate's part of a Snapshot.
func (r *Roster) State(c *route.Candidate, caller Login) route.SeatState {
	s, now := r.state(c.Seat.Name), r.now()
	credential := s.credential(c, caller, now)
	state := route.SeatState{KeyProblem: credential.problem, Full: s.slots.full()}
	r.cooldowns.check(keysOf(c.SeatModel, credential.id), now).fill(&state)
	s.quotas.fill(&state, credential.id, c.Seat.QuotaCeilingPct, now)
	return state
}
