package seat_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

func (b *bench) admitKey(n int) *seat.Permit {
	b.t.Helper()
	c := b.candidate()
	c.Credential.Key = c.Seat.Keys[n-1]
	permit, skip := b.Admit(b.t.Context(), c, seat.Login{})
	if permit == nil {
		b.t.Fatalf("key %d was skipped: %+v", n, skip)
	}
	return permit
}

func TestASeatWithOneGoodKeyIsHealthy(t *testing.T) {
	b := newBench(t, "api_key: [dummy-1, dummy-10]", nil)
	same(t, "redacted", b.admitKey(1).Redact("dummy-10 dummy-1"), "[redacted] [redacted]")
	b.admitKey(1).Fail(&llm.Failure{Cause: llm.NoCredit})
	h := b.health()
	same(t, "with one", []any{h.Healthy, h.Failing, h.Cooldowns}, []any{true, false, []seat.Cooldown{{Holder: seat.Holder{Key: 1}, Until: b.now.Add(time.Minute), Cause: llm.NoCredit}}})
	b.admitKey(2).Fail(rateLimit(time.Hour))
	same(t, "with none, it is back with its first", b.health().CoolingUntil, b.now.Add(time.Minute))
	b.EndCooldown("a")
	b.admitKey(1)
	b.admitKey(2)
}

func TestAMissingKeyIsNamedAndSparesTheOthers(t *testing.T) {
	t.Setenv("FIRST_KEY", "")
	t.Setenv("SECOND_KEY", "dummy")
	b := newBench(t, "api_key_env: [FIRST_KEY, SECOND_KEY]", nil)
	b.wantSkip(route.NoKey)
	b.admitKey(2)
	h := b.health()
	same(t, "problems", []any{h.KeyProblem, h.KeyProblems}, []any{"", []seat.KeyProblem{{Holder: seat.Holder{Key: 1}, Problem: "FIRST_KEY is not set"}}})
}

func TestASeatIsFailingUntilItAnswers(t *testing.T) {
	for _, models := range [][]string{{"a", "a", "a"}, {"x", "y", "z"}} {
		b := newBench(t, "", nil)
		b.admit().Succeed()
		for _, b.target.Model = range models {
			same(t, "failing too soon", b.health().Failing, false)
			b.admit().Fail(&llm.Failure{Reason: llm.ReasonConnect, Detail: "refused", Cause: llm.Unavailable})
		}
		b.skip(6 * time.Second)
		h := b.health()
		same(t, "between cooldowns", []any{h.Healthy, h.Failing, h.Cause, h.Failure}, []any{true, true, llm.Unavailable, "connect: refused"})
		b.admit().Succeed()
		same(t, "failing after an answer", b.health().Failing, false)
	}
}

func TestASeatThatHasNeverAnsweredIsFailingAtOnce(t *testing.T) {
	b := newBench(t, "", nil)
	b.admit().Fail(&llm.Failure{Reason: llm.ReasonConnect, Cause: llm.Unavailable})
	h := b.health()
	same(t, "healthy, failing, tentative", []bool{h.Healthy, h.Failing, h.Tentative}, []bool{true, true, true})
}

func TestTheLogGivesTheResetThatHealthDoes(t *testing.T) {
	var log strings.Builder
	b := newBench(t, "", nil)
	b.Roster = seat.NewRoster(seat.Options{Log: slog.New(slog.NewTextHandler(&log, nil)), Now: func() time.Time { return b.now }})
	t.Cleanup(b.Close)
	b.load(`api_base: "http://127.0.0.1:1"`)
	b.admit().Fail(rateLimit(150 * time.Minute))
	if want := "for=2h30m0s until=" + b.health().CoolingUntil.UTC().Format(time.RFC3339) + " next_trial_in=4m0s"; !strings.Contains(log.String(), want) {
		t.Errorf("no %q in %s", want, &log)
	}
}

// fleetOfTwo is two nodes with one * seat, which is asked for the model "big".
func fleetOfTwo(t *testing.T) (here, there *bench) {
	shared := board{}
	here, there = newBench(t, "", shared), newBench(t, "", shared)
	for _, b := range []*bench{here, there} {
		b.target.Seat.Model, b.target.Model = "", "big"
	}
	return here, there
}

func TestAFleetSeesWhichModelCoolsAndAnyNodeEndsIt(t *testing.T) {
	for _, wait := range []time.Duration{time.Minute, time.Hour} {
		here, there := fleetOfTwo(t)
		here.admit().Fail(rateLimit(wait))
		for _, b := range []*bench{here, there} {
			h := b.health()
			same(t, "cooling", []any{h.Healthy, h.Cooldowns}, []any{false, []seat.Cooldown{{Model: "big", Until: b.now.Add(wait), Cause: llm.RateLimited}}})
			b.wantCooling(wait)
		}
		there.EndCooldown("a")
		here.wantCooling(0)
		same(t, "healthy", []bool{here.health().Healthy, there.health().Healthy}, []bool{true, true})
	}
}

func TestATrialOnOneNodeEndsALimitOnAll(t *testing.T) {
	here, there := fleetOfTwo(t)
	here.admit().Fail(rateLimit(time.Hour))
	here.skip(4 * time.Minute)
	there.skip(4 * time.Minute)
	same(t, "healthy before", there.health().Healthy, false)
	there.admit().Commit()
	same(t, "healthy", []bool{here.health().Healthy, there.health().Healthy}, []bool{true, true})
}
