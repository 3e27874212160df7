package memory

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

const (
	mib   = 1 << 20
	limit = 640 * mib
	wait  = 5 * time.Second
)

// user is a request, which gives its room up a moment after it is told to.
type user struct {
	hold   Hold
	charge Charge
	ctx    context.Context
}

func open(a *Account, owner Owner) *user {
	u := new(user)
	ctx, cancel := context.WithCancelCause(context.Background())
	u.ctx, u.charge.Hold = ctx, &u.hold
	u.hold.Open(ctx, a, owner, cancel)
	return u
}

// fill has an owner take all the room that it can get, in holds of one size that last until they are lost or the test ends.
func fill(t *testing.T, a *Account, size int64, arrived bool, owner func(int) Owner) (users []*user) {
	for {
		u := open(a, owner(len(users)))
		if arrived {
			u.hold.Arrived()
		}
		if !u.charge.Set(size) {
			u.hold.Close()
			return users
		}
		users = append(users, u)
		go func() {
			select {
			case <-u.ctx.Done():
			case <-t.Context().Done():
			}
			u.hold.Close()
		}()
		if !arrived && a.Held()+size > a.Largest() {
			return users
		}
	}
}

func ann(int) Owner { return Owner{"ann", "ann"} }

func lost(users []*user) (n int) {
	for _, u := range users {
		if u.ctx.Err() != nil {
			n++
		}
	}
	return n
}

func inBubble(t *testing.T, test func(*testing.T, *Account)) {
	synctest.Test(t, func(t *testing.T) { test(t, NewAccount(limit, wait)) })
}

func TestOneAgentMayUseMostOfTheRoomAndIsThenRefusedAfterAWait(t *testing.T) {
	inBubble(t, func(t *testing.T, a *Account) {
		began := time.Now()
		if users := fill(t, a, 60*mib, true, ann); len(users) != 8 || lost(users) > 0 || time.Since(began) != wait || a.Err() == nil {
			t.Errorf("%d fitted and %d were lost, after %s; the account says %v", len(users), lost(users), time.Since(began), a.Err())
		}
		if time.Sleep(2 * wait); a.Err() != nil {
			t.Error("it still says that it is refusing")
		}
	})
}

func TestOthersFindRoom(t *testing.T) {
	madeUp := func(n int) Owner { return Owner{"default", fmt.Sprint(n)} }
	for name, c := range map[string]struct {
		hog        func(int) Owner
		each       int64
		other      Owner
		size       int64
		atOnce     bool
		leastFreed int
	}{
		"a small request of the same agent":    {ann, 60 * mib, ann(0), mib, true, 0},
		"another agent, past small requests":   {ann, mib, Owner{"bo", "bo"}, 4 * mib, true, 0},
		"another agent's large request":        {ann, 60 * mib, Owner{"bo", "bo"}, 150 * mib, false, 3},
		"a listed agent, past made-up names":   {madeUp, mib, Owner{"bo", "bo"}, 100 * mib, false, 100},
		"an unlisted one, past made-up names":  {madeUp, 4 * mib, Owner{"default", "codex"}, mib, false, 1},
		"an unlisted one, past another's name": {func(int) Owner { return madeUp(0) }, mib, Owner{"default", "codex"}, 2 * mib, false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, a *Account) {
				hogs, u := fill(t, a, c.each, true, c.hog), open(a, c.other)
				defer u.hold.Close()
				began := time.Now()
				if !u.charge.Set(c.size) || (time.Since(began) == 0) != c.atOnce {
					t.Errorf("%v after %s", context.Cause(u.ctx), time.Since(began))
				}
				if n := lost(hogs); n < c.leastFreed || n > c.leastFreed+c.leastFreed/2+80*min(c.leastFreed/100, 1) {
					t.Errorf("%d gave way, where %d had to", n, c.leastFreed)
				}
			})
		})
	}
}

func TestAStalledUploadGivesWayToAnyone(t *testing.T) {
	inBubble(t, func(t *testing.T, a *Account) {
		stalled, u := fill(t, a, 60*mib, false, ann), open(a, ann(0))
		defer u.hold.Close()
		if !u.charge.Set(60*mib) || lost(stalled) != 1 {
			t.Errorf("%v, and %d gave way", context.Cause(u.ctx), lost(stalled))
		}
	})
}

func TestWhatCanNeverFitIsRefusedAtOnce(t *testing.T) {
	a := NewAccount(limit, time.Hour)
	u := open(a, ann(0))
	if u.charge.Set(a.Largest()+1) || !errors.Is(context.Cause(u.ctx), ErrTooLarge) || a.Err() != nil {
		t.Errorf("got %v, and the account says %v", context.Cause(u.ctx), a.Err())
	}
}

// Forty uploads fill the room between them long before any is whole.
func TestHalfReadRequestsDoNotBlockEachOther(t *testing.T) {
	for seed := range uint64(20) {
		inBubble(t, func(t *testing.T, a *Account) {
			var served atomic.Int64
			var users sync.WaitGroup
			for n := range 40 {
				random := rand.New(rand.NewPCG(seed, uint64(n)))
				users.Go(func() {
					u := open(a, Owner{"default", fmt.Sprint(n % (int(seed) + 1))})
					defer u.hold.Close()
					for size := int64(mib); size <= 64*mib; size *= 2 {
						if time.Sleep(time.Duration(random.IntN(20)) * time.Millisecond); !u.charge.Set(size) {
							return
						}
						if a.Held() > limit {
							t.Errorf("seed %d: %d MiB are held", seed, a.Held()/mib)
						}
					}
					u.hold.Arrived()
					time.Sleep(time.Minute)
					if u.ctx.Err() == nil {
						served.Add(1)
					}
				})
			}
			users.Wait()
			if served.Load() < 5 || a.Held() != 0 || len(a.shares)+len(a.holds)+len(a.waiters) > 0 {
				t.Errorf("seed %d: %d of a possible 7 were served, leaving %d bytes and %d shares", seed, served.Load(), a.Held(), len(a.shares))
			}
		})
	}
}
