package seat

import (
	"strings"
	"time"

	"proxyd/internal/llm"
)

// A fleet shares only keys and times, so what else is known of a cooldown goes under the key with a mark before it.
const (
	// rateLimitMark has the cooldown's own end if it is for a rate limit: callers should then get a 429 and not a 502.
	rateLimitMark = "rate|"
	// resetMark has the limit's reset, if that is after the cooldown's end.
	resetMark = "reset|"
)

// told is what the fleet holds of a breaker. If that goes before its time, another node has ended the cooldown.
type told struct{ until, resets time.Time }

func (c *cooldowns) share(key string, b *breaker) {
	if c.shared == nil {
		return
	}
	if b.cause == llm.RateLimited {
		c.shared.ShareCooldown(rateLimitMark+key, b.until)
	}
	c.shared.ShareCooldown(resetMark+key, b.resets)
	c.shared.ShareCooldown(key, b.until)
	b.told = told{c.shared.SharedCooldown(key), c.shared.SharedCooldown(resetMark + key)} // a full fleet takes neither
}

func (c *cooldowns) unshare(key string) {
	if c.shared != nil {
		c.shared.ShareCooldown(key, time.Time{})
		c.withdrawReset(key)
	}
}

func (c *cooldowns) withdrawReset(key string) {
	if c.shared != nil {
		c.shared.ShareCooldown(resetMark+key, time.Time{})
	}
}

// live returns the key's breaker, unless another node has ended its cooldown.
func (c *cooldowns) live(key string, now time.Time) *breaker {
	b := c.byKey[key]
	if b == nil {
		return nil
	}
	const skew = time.Second // a node whose clock is ahead clears entries a little early
	soon := now.Add(skew)
	if soon.Before(b.told.until) && c.shared.SharedCooldown(key).IsZero() || soon.Before(b.told.resets) && c.shared.SharedCooldown(resetMark+key).IsZero() {
		delete(c.byKey, key)
		c.withdrawReset(key) // which a node of an older version leaves behind
		return nil
	}
	return b
}

// sharedHold is the fleet's cooldown for a key, which may be over.
func (c *cooldowns) sharedHold(key string) hold {
	if c.shared == nil {
		return hold{}
	}
	until, resets := c.shared.SharedCooldown(key), c.shared.SharedCooldown(resetMark+key)
	if until.IsZero() || c.shared.SharedCooldown(rateLimitMark+key).Equal(until) {
		return hold{until: later(until, resets), cause: llm.RateLimited}
	}
	return hold{until: later(until, resets), cause: llm.Unavailable}
}

// adopt takes on a limit that another node met and whose trial is due, so that an answer here ends it everywhere.
func (c *cooldowns) adopt(key string, keys cooldownKeys, now time.Time) {
	if b := c.byKey[key]; c.shared == nil || b != nil && !b.until.IsZero() {
		return
	}
	if held := c.sharedHold(key); now.Before(held.until) {
		b := c.breaker(key, now)
		b.keys, b.until, b.resets, b.cause, b.told.resets = keys, now, held.until, held.cause, held.until
	}
}

// sharedKeysOfSeat finds the seat's own keys among the fleet's.
func (c *cooldowns) sharedKeysOfSeat(seat string) map[string]cooldownKeys {
	found, prefix := map[string]cooldownKeys{}, seatPrefix(seat)
	if c.shared == nil {
		return found
	}
	for key := range c.shared.SharedCooldowns() {
		key = strings.TrimPrefix(key, resetMark)
		rest, isSeats := strings.CutPrefix(key, prefix)
		if bar := strings.LastIndexByte(rest, '|'); isSeats && bar >= 0 {
			found[key] = cooldownKeys{seat: seat, model: rest[:bar], credential: rest[bar+1:], own: key}
		}
	}
	return found
}
