package seat

import (
	"sync"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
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

// cooldownKeys name the two things that can cool for an attempt.
type cooldownKeys struct {
	seat    string // its name
	own     string // one seat, upstream model and credential
	account string // every seat that uses the credential
}

func keysOf(t config.SeatModel, c credential) cooldownKeys {
	keys := cooldownKeys{seat: t.Seat.Name, own: "seat|" + t.Seat.Name + "|" + t.Model + "|" + c.id}
	if keys.account = keys.own; c.id != "" {
		keys.account = "account|" + t.Seat.Provider + "|" + c.id
	}
	return keys
}

// breaker exists from a failure until the next whole answer.
type breaker struct {
	seat     string
	failures int // in a row
	length   time.Duration
	until    time.Time // zero until it first cools; once past, the next attempt is a trial
	cause    llm.Cause
	trial    trial // the one for which until has been put off, if any
}

// trial numbers the attempts that test a seat after its cooldown. Zero is none.
type trial int64

type cooldowns struct {
	shared SharedCooldowns // may be nil

	mu        sync.Mutex
	byKey     map[string]*breaker
	lastTrial trial
}

// check returns the end of the cooldown that holds the keys, or the zero time.
func (c *cooldowns) check(keys cooldownKeys, now time.Time) (time.Time, llm.Cause) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.checkLocked(keys, now)
}

func (c *cooldowns) checkLocked(keys cooldownKeys, now time.Time) (time.Time, llm.Cause) {
	for _, key := range [...]string{keys.account, keys.own} {
		if b := c.byKey[key]; b != nil && now.Before(b.until) {
			return b.until, b.cause
		}
		if c.shared != nil {
			if until := c.shared.SharedCooldown(key); now.Before(until) {
				return until, c.sharedCause(key, until)
			}
		}
	}
	return time.Time{}, ""
}

// rateLimitMark starts a second shared key, which tells other nodes that a cooldown is for a rate
// limit: their callers should then get a 429 and not a 502.
const rateLimitMark = "rate|"

func (c *cooldowns) sharedCause(key string, until time.Time) llm.Cause {
	if c.shared.SharedCooldown(rateLimitMark + key).Equal(until) {
		return llm.RateLimited
	}
	return llm.Unavailable
}

// admit is check for an attempt about to be made. The first after a cooldown is a trial, which keeps the rest away a little longer.
func (c *cooldowns) admit(keys cooldownKeys, now time.Time) (until time.Time, cause llm.Cause, t trial) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if until, cause = c.checkLocked(keys, now); !until.IsZero() {
		return until, cause, 0
	}
	for _, key := range [...]string{keys.account, keys.own} {
		if b := c.byKey[key]; b != nil && !b.until.IsZero() {
			if t == 0 {
				c.lastTrial++
				t = c.lastTrial
			}
			b.until, b.trial = now.Add(trialTime), t
		}
	}
	return time.Time{}, "", t
}

// passOn leaves the trial to the next attempt, if this one has settled nothing. Otherwise a caller
// who never gets as far as an answer, such as one over its budget, could keep the seat from everyone.
func (c *cooldowns) passOn(keys cooldownKeys, t trial, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range [...]string{keys.account, keys.own} {
		if b := c.byKey[key]; b != nil && b.trial == t {
			b.until, b.trial = now, 0
		}
	}
}

// reopen ends the cooldowns of a seat that has begun to answer. Its failures still count until it has finished.
func (c *cooldowns) reopen(keys cooldownKeys) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range [...]string{keys.account, keys.own} {
		if b := c.byKey[key]; b != nil {
			b.until, b.trial = time.Time{}, 0
		}
		c.share(key, time.Time{})
	}
}

// succeed forgets the failures before a whole answer. A cooldown that began while it was being given stands.
func (c *cooldowns) succeed(keys cooldownKeys) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, key := range [...]string{keys.account, keys.own} {
		if b := c.byKey[key]; b != nil && b.until.IsZero() {
			delete(c.byKey, key)
		}
	}
}

// fail counts a failure, and returns the length of the cooldown that it starts, if it starts one.
func (c *cooldowns) fail(keys cooldownKeys, f *llm.Failure, t trial, now time.Time) time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	key := keys.own
	if f.Cause == llm.NoCredit {
		key = keys.account
	}
	b := c.breaker(key, keys.seat)
	b.failures++
	switch {
	case f.RetryAfter > 0:
		b.length = f.RetryAfter
	case now.Before(b.until) && (t == 0 || b.trial == 0): // it was under way when the cooldown began, or was made in spite of it
		return 0
	case f.Cause == llm.NoCredit, f.Cause == llm.BadKey && b.failures >= failuresToCool:
		b.length = max(2*b.length, longCooldown)
	case b.failures >= failuresToCool:
		b.length = max(2*b.length, firstCooldown)
	default:
		b.until, b.trial = time.Time{}, 0
		return 0
	}
	b.length = min(b.length, longestCooldown)
	b.until, b.cause, b.trial = now.Add(b.length), f.Cause, 0
	if f.Cause == llm.RateLimited {
		c.share(rateLimitMark+key, b.until)
	}
	c.share(key, b.until)
	return b.length
}

func (c *cooldowns) breaker(key, seat string) *breaker {
	if c.byKey[key] == nil {
		for other := range c.byKey {
			if len(c.byKey) < maxBreakers {
				break
			}
			delete(c.byKey, other) // a forgotten breaker costs only a few more attempts
		}
		c.byKey[key] = &breaker{seat: seat}
	}
	return c.byKey[key]
}

func (c *cooldowns) share(key string, until time.Time) {
	if c.shared != nil {
		c.shared.ShareCooldown(key, until)
	}
}

// bySeat returns, for each seat that is cooling or failing for any model or caller, the breaker that ends last.
// A seat that has failed its way into a cooldown is failing until it answers, or has gone untried for a while.
func (c *cooldowns) bySeat(now time.Time) map[string]breaker {
	c.mu.Lock()
	defer c.mu.Unlock()
	latest := map[string]breaker{}
	for _, b := range c.byKey {
		failing := b.failures >= failuresToCool && now.Before(b.until.Add(failingTime))
		if (now.Before(b.until) || failing) && b.until.After(latest[b.seat].until) {
			latest[b.seat] = *b
		}
	}
	return latest
}

// end forgets a seat's failures, whatever the model or caller, and those under the given keys.
func (c *cooldowns) end(keys cooldownKeys) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, b := range c.byKey {
		if b.seat == keys.seat || key == keys.account {
			delete(c.byKey, key)
			c.share(key, time.Time{})
		}
	}
	c.share(keys.own, time.Time{})
	c.share(keys.account, time.Time{})
}
