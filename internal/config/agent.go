package config

import (
	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

// DefaultAgent names the entry that covers every agent not listed, as one shared allowance.
const DefaultAgent = "default"

// Agent is what one caller may do.
type Agent struct {
	Name string
	// Key is the agent's proxyd key, if it has one. To find a key's owner, use Config.AgentByKey.
	Key Secret

	Admin, ClientOwnsTools, Private, Banner bool

	DailyCap, MonthlyCap llm.Micros // or llm.NoCap
	RequestsPerMinute    int        // 0 is no limit
	Models               []Glob     // nil allows every seat

	pooled map[string]bool // the seats of the pools that Models names
}

// MayReach reports whether the agent may use the seat of that name.
func (a *Agent) MayReach(seat string) bool {
	return a.Models == nil || a.pooled[seat] || catalogue.MatchesAny(a.Models, seat)
}

// Capped reports whether the agent has a daily or a monthly cap.
func (a *Agent) Capped() bool { return a.DailyCap != llm.NoCap || a.MonthlyCap != llm.NoCap }
