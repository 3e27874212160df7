package ratelimit_test

import (
	"errors"
	"testing"
	"time"

	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/ratelimit"
)

func TestARateOfNAllowsABurstOfN(t *testing.T) {
	limiter, now := ratelimit.New(nil), time.Now()
	expect := func(name string, perMinute int, waits ...time.Duration) {
		t.Helper()
		for _, want := range waits {
			wait, ok := limiter.Allow(name, perMinute, now)
			lt.Same(t, wait.Round(time.Millisecond), want)
			lt.Same(t, ok, want == 0)
		}
	}
	expect("a", 3, 0, 0, 0, 20*time.Second, 20*time.Second)
	expect("b", 1, 0, time.Minute)
	now = now.Add(25 * time.Second)
	expect("a", 3, 0, 15*time.Second)
	now = now.Add(time.Hour)
	expect("a", 2, 0, 0, 30*time.Second)
}

type fixedAnswer struct {
	wait time.Duration
	err  error
}

func (f *fixedAnswer) TakeRequest(string, int, time.Time) (time.Duration, error) {
	return f.wait, f.err
}

func TestTheFleetDecidesUnlessItIsLost(t *testing.T) {
	shared := &fixedAnswer{wait: time.Second}
	limiter, now := ratelimit.New(shared), time.Now()
	allowed := func(perMinute int) bool {
		_, ok := limiter.Allow("a", perMinute, now)
		return ok
	}
	lt.Same(t, []bool{allowed(1), allowed(0)}, []bool{false, true})
	shared.err = errors.New("lost")
	lt.Same(t, []bool{allowed(1), allowed(1)}, []bool{true, false})
}
