package seat_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

func TestCooldownsGrowToABound(t *testing.T) {
	for cause, seconds := range map[llm.Cause][]int{
		llm.Unavailable: {0, 0, 5, 10, 20, 40, 80, 160, 240, 240},
		llm.RateLimited: {0, 0, 5, 10},
		llm.NoModel:     {0, 0, 5},
		llm.BadKey:      {0, 0, 60, 120, 240},
		llm.NoCredit:    {60, 120, 240, 240},
		llm.TooLong:     {0, 0, 0, 0},
		llm.Unsupported: {0, 0, 0, 0},
		llm.Fumbled:     {0, 0, 0, 0},
		llm.BadRequest:  {0, 0, 0, 0},
	} {
		t.Run(string(cause), func(t *testing.T) {
			b := newBench(t, "api_key: dummy", nil)
			for range 2 { // a whole answer starts the count again
				for _, n := range seconds {
					length := time.Duration(n) * time.Second
					b.admit().Fail(&llm.Failure{Cause: cause})
					b.wantCooling(length)
					b.skip(length)
				}
				trial := b.admit()
				trial.Commit()
				trial.Succeed()
			}
		})
	}
}

func TestRequestsAlreadyUnderWayNeitherLengthenNorEndACooldown(t *testing.T) {
	b := newBench(t, "", nil)
	var open []*seat.Permit
	for range 10 {
		open = append(open, b.admit())
	}
	for _, permit := range open[1:] {
		permit.Fail(outage())
	}
	open[0].Commit()
	open[0].Succeed()
	b.wantCooling(5 * time.Second)
}

func TestOneTrialAtATime(t *testing.T) {
	b := newBench(t, "", nil)
	b.admit().Fail(rateLimit(time.Second))
	b.skip(time.Second)
	stuck := b.admit()
	b.wantSkip(route.Cooling)
	b.skip(10 * time.Second)
	next := b.admit()
	stuck.Release()
	b.wantSkip(route.Cooling)
	next.Commit()
	b.admit()
}

func TestAFailureInSpiteOfACooldownLeavesItAsItWas(t *testing.T) {
	b := newBench(t, "", nil)
	b.admit().Fail(rateLimit(time.Minute))
	for range 5 {
		c := b.candidate()
		c.Trial = true
		forced, _ := b.Admit(t.Context(), c, seat.Login{})
		forced.Fail(outage())
		b.wantCooling(time.Minute)
	}
}

type board map[string]time.Time

func (b board) ShareCooldown(key string, until time.Time) { b[key] = until }
func (b board) SharedCooldown(key string) time.Time       { return b[key] }
func (b board) SharedCooldowns() map[string]time.Time     { return b }

func TestAFleetSharesACooldownAndWhetherItIsARateLimit(t *testing.T) {
	shared := board{}
	here, there := newBench(t, "api_key: dummy-secret", shared), newBench(t, "api_key: dummy-secret", shared)
	for _, c := range []struct {
		failure *llm.Failure
		seen    llm.Cause
	}{{rateLimit(time.Minute), llm.RateLimited}, {&llm.Failure{Cause: llm.Unavailable, RetryAfter: time.Second}, llm.Unavailable}} {
		here.admit().Fail(c.failure)
		there.wantCooling(c.failure.RetryAfter)
		if got := there.state().CoolingCause; got != c.seen {
			t.Errorf("the other node sees %q, want %q", got, c.seen)
		}
		here.EndCooldown("a")
		there.wantCooling(0)
	}
	if strings.Contains(fmt.Sprint(shared), "dummy-secret") {
		t.Errorf("the key was shared: %v", shared)
	}
}

func TestCallersCannotGrowTheCooldownsWithoutBound(t *testing.T) {
	b := newBench(t, "", nil)
	const models = 11_000
	target := func(i int) config.SeatModel { return config.SeatModel{Seat: b.target.Seat, Model: fmt.Sprint(i)} }
	for i := range models {
		permit, _ := b.Admit(t.Context(), route.Direct(target(i), false), seat.Login{})
		permit.Fail(rateLimit(time.Minute))
	}
	kept := 0
	for i := range models {
		if !b.State(route.Direct(target(i), false), seat.Login{}).CoolingUntil.IsZero() {
			kept++
		}
	}
	if kept != 10_000 {
		t.Errorf("%d cooldowns are kept", kept)
	}
}
