package seat_test

import (
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// bench is a roster of one seat, with a clock that moves only when told to.
type bench struct {
	*seat.Roster
	t      *testing.T
	config *config.Config
	target config.SeatModel
	now    time.Time
}

func newBench(t *testing.T, keys string, shared seat.SharedCooldowns) *bench {
	b := &bench{t: t, now: time.Unix(1e9, 0)}
	b.Roster = seat.NewRoster(seat.Options{Shared: shared, Now: func() time.Time { return b.now }})
	b.load(`api_base: "http://127.0.0.1:1", ` + keys)
	t.Cleanup(b.Close)
	return b
}

func (b *bench) load(keys string) {
	b.t.Helper()
	var err error
	if b.config, err = config.Parse("config.yaml", []byte("models: [{name: a, provider: local, "+keys+"}]")); err == nil {
		err = b.Apply(b.config)
	}
	if err != nil {
		b.t.Fatal(err)
	}
	b.target = config.SeatModel{Seat: b.config.Seats[0], Model: "a"}
}

func (b *bench) candidate() *route.Candidate { return route.Direct(b.target, false) }

func (b *bench) skip(d time.Duration) { b.now = b.now.Add(d) }

func (b *bench) state() route.SeatState { return b.State(b.candidate(), seat.Login{}) }

func (b *bench) admit() *seat.Permit {
	b.t.Helper()
	permit, skip := b.Admit(b.t.Context(), b.candidate(), seat.Login{})
	if permit == nil {
		b.t.Fatalf("skipped: %+v", skip)
	}
	return permit
}

func (b *bench) wantSkip(reason string) {
	b.t.Helper()
	if _, skip := b.Admit(b.t.Context(), b.candidate(), seat.Login{}); skip.Reason != reason {
		b.t.Fatalf("got %+v, want %s", skip, reason)
	}
}

func (b *bench) wantCooling(left time.Duration) {
	b.t.Helper()
	if got := max(b.state().CoolingUntil.Sub(b.now), 0); got != left {
		b.t.Fatalf("cooling for %s, want %s", got, left)
	}
}

func outage() *llm.Failure { return &llm.Failure{Cause: llm.Unavailable} }

func rateLimit(wait time.Duration) *llm.Failure {
	return &llm.Failure{Cause: llm.RateLimited, RetryAfter: wait}
}

func TestAReloadResetsNothing(t *testing.T) {
	b := newBench(t, "max_concurrency: 2", nil)
	open := b.admit()
	b.admit().Fail(rateLimit(time.Minute))
	b.load(`api_base: "http://127.0.0.1:1", max_concurrency: 1`)
	b.wantCooling(time.Minute)
	b.skip(time.Minute)
	b.wantSkip(route.Busy)
	open.Succeed()
	b.admit()
}

func TestHealthComesFromTheLatestAttempts(t *testing.T) {
	b := newBench(t, "", nil)
	wantRate := func(want float64) {
		t.Helper()
		if h := b.Health(b.config)[0]; h.ErrorRatePct != want || !h.Healthy {
			t.Errorf("got %+v, want a rate of %v", h, want)
		}
	}
	for range 3 {
		b.admit().Fail(&llm.Failure{Cause: llm.TooLong})
		b.admit().Fail(&llm.Failure{Cause: llm.BadRequest})
		b.admit().Release()
	}
	b.admit().Succeed()
	wantRate(75)
	for range 63 {
		b.admit().Succeed()
	}
	wantRate(0)
}
