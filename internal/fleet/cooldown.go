package fleet

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// maxCooldowns bounds the shared cooldowns. One past it still holds on the node that saw the failure.
const maxCooldowns = 4096

const (
	cooldownsKey = prefix + "cooldowns" // sorted set: key, by its end
	revisionKey  = prefix + "cooldowns:revision"
)

// ShareCooldown tells the other nodes, in the background, that key is cooling until the given time.
// The zero time ends that. The key is stored as given, so it must hold no secret.
func (f *Fleet) ShareCooldown(key string, until time.Time) { f.cooldowns.share(key, until, f.now()) }

// SharedCooldown is when the last cooldown shared for key ends or ended, or the zero time.
// It reads a copy that is a fraction of a second old, with no lock or allocation.
func (f *Fleet) SharedCooldown(key string) time.Time { return f.cooldowns.all()[key] }

// SharedCooldowns is SharedCooldown for every key. The map must not be changed.
func (f *Fleet) SharedCooldowns() map[string]time.Time { return f.cooldowns.all() }

// cooldowns is this node's copy of the fleet's cooldowns, and its changes that the server lacks.
type cooldowns struct {
	current atomic.Pointer[map[string]time.Time] // replaced, never changed

	mu       sync.Mutex
	unsent   map[string]time.Time
	revision string // of the server's list; it belongs to sync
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

// sync sends this node's changes, and fetches the others' if there are any.
func (c *cooldowns) sync(server *conn) error {
	c.mu.Lock()
	sent := maps.Clone(c.unsent)
	c.mu.Unlock()
	args := []string{millis(server.now()), c.revision, rand.Text(), decimal(maxCooldowns)}
	for key, until := range sent {
		args = append(args, key, millis(until))
	}
	reply, err := server.run("cooldowns", []string{versionKey, cooldownsKey, revisionKey}, args...).AsStrSlice()
	if err != nil {
		return err
	}
	if len(reply)%2 != 1 {
		return fmt.Errorf("malformed cooldowns %q", reply)
	}
	all := map[string]time.Time{}
	for pair := range slices.Chunk(reply[1:], 2) {
		until, err := strconv.ParseFloat(pair[1], 64)
		if err != nil {
			return fmt.Errorf("malformed cooldown: %w", err)
		}
		all[pair[0]] = time.UnixMilli(int64(until))
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.unsent, func(key string, until time.Time) bool {
		was, ok := sent[key]
		return ok && was.Equal(until)
	})
	if reply[0] != c.revision {
		c.revision = reply[0]
		c.publish(all)
	}
	return nil
}

// publish makes base, with the unsent changes on top, the copy that requests read.
func (c *cooldowns) publish(base map[string]time.Time) {
	maps.Copy(base, c.unsent)
	maps.DeleteFunc(base, func(_ string, until time.Time) bool { return until.IsZero() })
	c.current.Store(&base)
}
