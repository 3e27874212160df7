package seat_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/seat"
)

func (b *bench) await(ctx context.Context) (*seat.Permit, route.Rung) {
	c := b.candidate()
	c.Last = true
	return b.Admit(ctx, c, seat.Login{})
}

func TestWaitersAreServedInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "max_concurrency: 1", nil)
		first := b.admit()
		leaving, leave := context.WithCancel(t.Context())
		var served []int
		for i, ctx := range []context.Context{t.Context(), leaving, t.Context(), t.Context()} {
			go func() {
				if permit, _ := b.await(ctx); permit != nil {
					served = append(served, i)
					permit.Succeed()
				}
			}()
			synctest.Wait()
		}
		leave()
		synctest.Wait()
		first.Succeed()
		first.Release() // a permit ends once
		synctest.Wait()
		if !slices.Equal(served, []int{0, 2, 3}) {
			t.Errorf("served %v", served)
		}
		b.admit()
		b.wantSkip(route.Busy)
	})
}

func TestTheWaitEndsAfterTenMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "max_concurrency: 1", nil)
		b.admit()
		began := time.Now()
		if _, skip := b.await(t.Context()); skip.Reason != route.Busy || time.Since(began) != 10*time.Minute {
			t.Errorf("got %+v after %s", skip, time.Since(began))
		}
	})
}

func TestARaisedLimitAdmitsWaiters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, "max_concurrency: 1", nil)
		b.admit()
		admitted := make(chan *seat.Permit)
		go func() {
			permit, _ := b.await(t.Context())
			admitted <- permit
		}()
		synctest.Wait()
		b.load(`api_base: "http://127.0.0.1:1", max_concurrency: 2`)
		if <-admitted == nil {
			t.Error("the waiter gave up")
		}
	})
}

func TestASkipHoldsNoSlot(t *testing.T) {
	b := newBench(t, "max_concurrency: 1, api_key_env: PROXYD_TEST_UNSET", nil)
	b.wantSkip(route.NoKey)
	b.wantSkip(route.NoKey)
	b = newBench(t, "max_concurrency: 1", nil)
	b.admit().Fail(rateLimit(time.Minute))
	b.wantSkip(route.Cooling)
	b.wantSkip(route.Cooling)
}
