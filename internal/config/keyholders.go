package config

import (
	"slices"
	"time"
)

// KeyHolders names the agents that have a key which is good now, in order.
func (c *Config) KeyHolders(now time.Time) []string {
	names := []string{}
	for i := range c.keys {
		names = append(names, c.keys[i].agent.Name)
	}
	for _, key := range c.issued.byHash {
		if key.State(now) == KeyActive {
			names = append(names, key.Agent)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
