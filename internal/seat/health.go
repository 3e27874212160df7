package seat

import (
	"math/bits"
	"sync"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// Health is how a seat has fared in real traffic since proxyd started.
type Health struct {
	Name string
	// Healthy is false while the seat is cooling, for any model or caller.
	Healthy bool
	// Failing is set between the end of a cooldown and the next answer.
	Failing bool
	// ErrorRatePct is over the last 64 attempts.
	ErrorRatePct float64
	CoolingUntil time.Time
	Cause        llm.Cause
	InFlight     int
	Attempts     int64
	KeyProblem   string
}

// tally counts a seat's attempts.
type tally struct {
	mu       sync.Mutex
	attempts int64
	failed   uint64 // a bit for each recent attempt
}

func (t *tally) attempt(failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attempts++
	if t.failed <<= 1; failed {
		t.failed |= 1
	}
}

func (t *tally) fill(h *Health) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h.Attempts = t.attempts; t.attempts > 0 {
		h.ErrorRatePct = float64(1000*int64(bits.OnesCount64(t.failed))/min(t.attempts, 64)) / 10
	}
}

// Health reports on the config's seats, in its order.
func (r *Roster) Health(cfg *config.Config) []Health {
	now := r.now()
	cooling := r.cooldowns.bySeat(now)
	report := make([]Health, len(cfg.Seats))
	for i, seat := range cfg.Seats {
		s, own := r.state(seat.Name), r.State(ownCandidate(seat), Login{})
		h := Health{Name: seat.Name, InFlight: s.slots.inUse(), CoolingUntil: own.CoolingUntil, Cause: own.CoolingCause}
		switch b := cooling[seat.Name]; {
		case !b.until.After(h.CoolingUntil):
		case b.until.After(now):
			h.CoolingUntil, h.Cause = b.until, b.cause
		default:
			h.Failing, h.Cause = true, b.cause
		}
		if !seat.ForwardsAuth(seat.Wire(seat.Model, "", false).Dialect) { // else callers bring their own
			h.KeyProblem = own.KeyProblem
		}
		h.Healthy = h.CoolingUntil.IsZero()
		s.tally.fill(&h)
		report[i] = h
	}
	return report
}

// ownCandidate is the seat with its own model and key. For a seat that serves many, it matches no real request.
func ownCandidate(seat *config.Seat) *route.Candidate {
	return route.Direct(config.SeatModel{Seat: seat, Model: seat.Model}, false)
}

// EndCooldown makes a seat eligible again at once, and reports whether there is such a seat.
func (r *Roster) EndCooldown(name string) bool {
	r.mu.RLock()
	seat := r.config.Seat(name)
	r.mu.RUnlock()
	if seat == nil {
		return false
	}
	own := ownCandidate(seat)
	credential, _ := r.state(name).credential(own, Login{}, r.now())
	r.cooldowns.end(keysOf(own.SeatModel, credential))
	return true
}
