package ledger

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// maxCooldowns bounds the shared cooldowns. One past it still holds on the node that saw the failure.
const maxCooldowns = 4096

// ShareCooldown tells the other nodes, in the background, that key is cooling until the given time.
// The zero time ends that. On one machine it does nothing. The key is stored as given, so it must hold no secret.
func (l *Ledger) ShareCooldown(key string, until time.Time) {
	if l.fleet != nil {
		l.fleet.cooldowns.share(key, until, l.now())
	}
}

// SharedCooldown is when the last cooldown shared for key ends or ended, or the zero time.
// It reads a copy that is a fraction of a second old, with no lock or allocation.
func (l *Ledger) SharedCooldown(key string) time.Time {
	if l.fleet == nil {
		return time.Time{}
	}
	return l.fleet.cooldowns.all()[key]
}

// cooldowns is this node's copy of the fleet's cooldowns, and its changes that the server lacks.
type cooldowns struct {
	current atomic.Pointer[map[string]time.Time] // replaced, never changed

	mu       sync.Mutex
	unsent   map[string]time.Time
	revision string
}

func (c *cooldowns) all() map[string]time.Time {
	if m := c.current.Load(); m != nil {
		return *m
	}
	return nil
}

func (c *cooldowns) share(key string, until, now time.Time) {
	if c.all()[key].Equal(until) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	next := map[string]time.Time{}
	for k, end := range c.all() {
		if end.After(now) {
			next[k] = end
		}
	}
	_, known := next[key]
	_, queued := c.unsent[key]
	if !known && len(next) >= maxCooldowns || !queued && len(c.unsent) >= maxCooldowns {
		return
	}
	if c.unsent == nil {
		c.unsent = map[string]time.Time{}
	}
	c.unsent[key] = until
	c.publish(next)
}

func (c *cooldowns) outgoing() (changes map[string]time.Time, revision string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.unsent), c.revision
}

// update takes in a poll that delivered sent.
func (c *cooldowns) update(sent map[string]time.Time, n news) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key, until := range sent {
		if c.unsent[key].Equal(until) {
			delete(c.unsent, key)
		}
	}
	if n.revision != c.revision {
		c.revision = n.revision
		c.publish(n.cooldowns)
	}
}

// publish makes base, with the unsent changes on top, the copy that requests read.
func (c *cooldowns) publish(base map[string]time.Time) {
	maps.Copy(base, c.unsent)
	maps.DeleteFunc(base, func(_ string, until time.Time) bool { return until.IsZero() })
	c.current.Store(&base)
}
