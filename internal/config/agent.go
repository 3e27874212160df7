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

	Admin, ClientOwnsTools, Private, Banner, CommitAtEnd bool

	Team                          *Team      // or nil
	DailyCap, MonthlyCap, TaskCap llm.Micros // or llm.NoCap
	RequestsPerMinute             int        // 0 is no limit
	Models                        []Glob     // nil allows every seat

	pooled map[string]bool // the seats of the pools that Models names
}

// MayReach reports whether the agent may use the seat of that name.
func (a *Agent) MayReach(seat string) bool {
	return a.Models == nil || a.pooled[seat] || catalogue.MatchesAny(a.Models, seat)
}

// canUse is MayReach, and also keeps a private agent to private seats.
func (a *Agent) canUse(s *Seat) bool { return a.MayReach(s.Name) && (s.Private || !a.Private) }

// Capped reports whether any cap covers the agent: its own, its team's or its tasks'.
func (a *Agent) Capped() bool {
	return a.DailyCap != llm.NoCap || a.MonthlyCap != llm.NoCap || a.TaskCap != llm.NoCap || a.Team != nil && a.Team.Capped()
}

// Team is caps that several agents share.
type Team struct {
	Name                 string
	DailyCap, MonthlyCap llm.Micros // or llm.NoCap
}

// Capped reports whether the team has a daily or a monthly cap.
func (t *Team) Capped() bool { return t.DailyCap != llm.NoCap || t.MonthlyCap != llm.NoCap }
