package seat

import (
	"sync"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

const (
	failuresToCool  = 3
	firstCooldown   = 5 * time.Second
	longCooldown    = time.Minute     // the first, for what only a person can mend
	longestCooldown = 4 * time.Minute // whatever a seat asks for: quotas come back early
	failingTime     = 15 * time.Minute
	trialTime       = 10 * time.Second
	// maxBreakers bounds what callers can add by varying the model or their login.
	maxBreakers = 10_000
)

// cooldownKeys name the two things that can cool for an attempt. Nodes of other versions share them.
type cooldownKeys struct {
	seat, model, credential string

	own     string // one seat, upstream model and credential
	account string // every seat that uses the credential
}

func keysOf(t config.SeatModel, credential string) cooldownKeys {
	keys := cooldownKeys{seat: t.Seat.Name, model: t.Model, credential: credential, own: seatPrefix(t.Seat.Name) + t.Model + "|" + credential}
	if keys.account = keys.own; credential != "" {
		keys.account = "account|" + t.Seat.Provider + "|" + credential
	}
	return keys
}

func seatPrefix(name string) string { return "seat|" + name + "|" }

func (k *cooldownKeys) both() [2]string { return [...]string{k.account, k.own} }

// breaker exists from a failure until the next whole answer.
type breaker struct {
	keys     cooldownKeys // of the last failure
	failedAt time.Time
	failure  string // in proxyd's words
	cause    llm.Cause
	failures int // in a row

	length time.Duration
	until  time.Time // zero until it first cools; once past, the next attempt is a trial
	resets time.Time // when the seat says that its limit ends, if that is after the next trial
	limit  *llm.UsageLimit
	trial  trial // the one for which until has been put off, if any
	told   told
}

// hold is a cooldown as others see it. It lasts until its limit resets, although trials come sooner.
type hold struct {
	until time.Time
	cause llm.Cause
	limit *llm.UsageLimit
}

func (b *breaker) hold() hold { return hold{later(b.until, b.resets), b.cause, b.limit} }

func (h hold) isSet() bool { return !h.until.IsZero() }

func (h hold) fill(s *route.SeatState) {
	s.CoolingUntil, s.CoolingCause, s.UsageLimit = h.until, h.cause, h.limit
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// trial numbers the attempts that test a seat after its cooldown. Zero is none.
type trial int64

type cooldowns struct {
	shared SharedCooldowns // may be nil

	mu        sync.Mutex
	byKey     map[string]*breaker
	lastTrial trial
}

// check returns the cooldown that bars an attempt under the keys, if any.
func (c *cooldowns) check(keys cooldownKeys, now time.Time) hold {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.checkLocked(keys, now)
}

func (c *cooldowns) checkLocked(keys cooldownKeys, now time.Time) hold {
	for _, key := range keys.both() {
		if b := c.live(key, now); b != nil && now.Before(b.until) {
			return b.hold()
		}
		if c.shared != nil && now.Before(c.shared.SharedCooldown(key)) {
			return c.sharedHold(key)
		}
	}
	return hold{}
}

// admit is check for an attempt about to be made. The first after a cooldown is a trial, which keeps the rest away a little longer.
func (c *cooldowns) admit(keys cooldownKeys, now time.Time) (held hold, t trial) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held = c.checkLocked(keys, now); held.isSet() {
		return held, 0
	}
	for _, key := range keys.both() {
		c.adopt(key, keys, now)
		if b := c.byKey[key]; b != nil && !b.until.IsZero() {
			if t == 0 {
				c.lastTrial++
				t = c.lastTrial
			}
			b.until, b.trial = now.Add(trialTime), t
		}
	}
	return hold{}, t
}

// passOn makes the next attempt the trial.
func (c *cooldowns) passOn(keys cooldownKeys, t trial, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys.both() {
		if b := c.byKey[key]; b != nil && b.trial == t {
			b.until, b.trial = now, 0
		}
	}
}

// reopen ends the cooldowns of a seat that has begun to answer. Its failures still count until it has finished.
func (c *cooldowns) reopen(keys cooldownKeys) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys.both() {
		if b := c.byKey[key]; b != nil {
			b.open()
		}
		c.unshare(key)
	}
}

func (b *breaker) open() {
	b.until, b.resets, b.limit, b.trial, b.told = time.Time{}, time.Time{}, nil, 0, told{}
}

// succeed forgets the failures before a whole answer. A cooldown that began while it was being given stands.
func (c *cooldowns) succeed(keys cooldownKeys) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range keys.both() {
		if b := c.byKey[key]; b != nil && b.until.IsZero() {
			delete(c.byKey, key)
		}
	}
}

// fail counts a failure, and returns the length of the cooldown that it starts, if it starts one.
// The limit is what to keep of the failure's own.
func (c *cooldowns) fail(keys cooldownKeys, f *llm.Failure, limit *llm.UsageLimit, t trial, now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := keys.own
	if f.Cause == llm.NoCredit {
		key = keys.account
	}
	b := c.breaker(key, now)
	b.keys, b.failedAt = keys, now
	b.failures++
	resets := now.Add(f.RetryAfter)
	if f.UsageLimit != nil && f.UsageLimit.ResetsAt.After(now) {
		resets = f.UsageLimit.ResetsAt
	}
	switch {
	case resets.After(now):
		b.length = resets.Sub(now)
	case now.Before(b.until) && (t == 0 || b.trial == 0): // it was under way when the cooldown began, or was made in spite of it
		return 0
	case f.UsageLimit != nil, f.Cause == llm.NoCredit, f.Cause == llm.BadKey && b.failures >= failuresToCool:
		b.length = max(2*b.length, longCooldown)
	case b.failures >= failuresToCool:
		b.length = max(2*b.length, firstCooldown)
	default:
		b.open()
		b.cause, b.failure = f.Cause, f.Error()
		c.withdrawReset(key)
		return 0
	}
	b.open()
	b.cause, b.failure, b.length = f.Cause, f.Error(), min(b.length, longestCooldown)
	if b.until, b.limit = now.Add(b.length), limit; resets.After(b.until) {
		b.resets = resets
	}
	c.share(key, b)
	return b.length
}

func (c *cooldowns) breaker(key string, now time.Time) *breaker {
	if c.live(key, now) == nil {
		for other := range c.byKey {
			if len(c.byKey) < maxBreakers {
				break
			}
			delete(c.byKey, other) // a forgotten breaker costs only a few more attempts
		}
		c.byKey[key] = new(breaker)
	}
	return c.byKey[key]
}

// trouble is a breaker, or another node's cooldown, as a report needs it.
type trouble struct {
	model, credential string // no model means all
	held              hold   // zero unless it is cooling
	trialDue          bool

	failedAt time.Time // zero if it was on another node
	failure  string
	cause    llm.Cause
	failures int
}

// troubles returns all that is held against a seat, for any model or caller. The keys are those of its own credentials.
func (c *cooldowns) troubles(seat string, own []cooldownKeys, now time.Time) []trouble {
	c.mu.Lock()
	defer c.mu.Unlock()
	var list []trouble
	for key, keys := range c.keysOfSeat(seat, own) {
		t := trouble{model: keys.model, credential: keys.credential}
		if key != keys.own {
			t.model = ""
		}
		if b := c.live(key, now); b != nil {
			t.held, t.trialDue = b.hold(), !now.Before(b.until)
			t.failedAt, t.failure, t.cause, t.failures = b.failedAt, b.failure, b.cause, b.failures
		}
		if shared := c.sharedHold(key); now.Before(shared.until) && !now.Before(t.held.until) {
			t.held, t.trialDue = shared, !now.Before(c.shared.SharedCooldown(key))
		}
		if !now.Before(t.held.until) {
			t.held = hold{}
		}
		if t.held.isSet() || t.failures > 0 {
			list = append(list, t)
		}
	}
	return list
}

// keysOfSeat finds every key under which a seat may be cooling, here or on another node.
func (c *cooldowns) keysOfSeat(seat string, own []cooldownKeys) map[string]cooldownKeys {
	found := c.sharedKeysOfSeat(seat)
	for key, b := range c.byKey {
		if b.keys.seat == seat {
			found[key] = b.keys
		}
	}
	for _, keys := range own {
		found[keys.account] = keys
	}
	return found
}

// end forgets a seat's failures, whatever the model or caller, on every node.
func (c *cooldowns) end(seat string, own []cooldownKeys) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.keysOfSeat(seat, own) {
		delete(c.byKey, key)
		c.unshare(key)
	}
}
