package console

import (
	"context"
	"maps"
	"slices"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// spendReader is a ledger, running or only read.
type spendReader interface {
	Today(context.Context) (map[string]ledger.Totals, error)
	Balances(context.Context) (map[ledger.CapID]ledger.Balance, error)
	Standings(context.Context, *config.Config) ([]ledger.Standing, error)
}

// Allowance is one entry of the config's agents, with what counts against its caps. A cap that is not set is nil.
type Allowance struct {
	Name       string      `json:"name"`
	Day        llm.Micros  `json:"day_micros"`
	Month      llm.Micros  `json:"month_micros"`
	Reserved   llm.Micros  `json:"reserved_micros"`
	DailyCap   *llm.Micros `json:"daily_cap_micros,omitempty"`
	MonthlyCap *llm.Micros `json:"monthly_cap_micros,omitempty"`
	// Requests and Tokens are today's.
	Requests int64 `json:"requests"`
	Tokens   int64 `json:"tokens"`
	// Covers names today's dearest unlisted agents, on the entry that they share.
	Covers []AgentDay `json:"covers,omitempty"`
}

// allowances lists the config's agents by name, then the entry that covers the others, if it has a cap or any use.
func allowances(ctx context.Context, cfg *config.Config, b spendReader) ([]Allowance, error) {
	balances, err := b.Balances(ctx)
	if err != nil {
		return nil, err
	}
	today, err := b.Today(ctx)
	if err != nil {
		return nil, err
	}
	used := map[string]ledger.Totals{}
	for agent, t := range today {
		name := cfg.Agent(agent).Name
		used[name] = ledger.Totals{Requests: used[name].Requests + t.Requests, Tokens: used[name].Tokens + t.Tokens}
	}
	list := []Allowance{}
	for _, name := range append(listedAgents(cfg), config.DefaultAgent) {
		agent, balance := cfg.Agent(name), balances[ledger.AgentCap.ID(name)]
		if name == config.DefaultAgent && !agent.Capped() && balance == (ledger.Balance{}) && used[name].Requests == 0 {
			continue
		}
		list = append(list, Allowance{
			Name: name, Day: balance.Day, Month: balance.Month, Reserved: balance.Reserved,
			DailyCap: capOf(agent.DailyCap), MonthlyCap: capOf(agent.MonthlyCap),
			Requests: used[name].Requests, Tokens: used[name].Tokens,
		})
		if name == config.DefaultAgent {
			const named = 10
			unlisted := slices.DeleteFunc(agentDays(cfg, today), func(a AgentDay) bool { return cfg.Agent(a.Name).Name != name })
			list[len(list)-1].Covers = unlisted[:min(len(unlisted), named)]
		}
	}
	return list, nil
}

func listedAgents(cfg *config.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(cfg.Agents)), func(name string) bool { return name == config.DefaultAgent })
}

func capOf(limit llm.Micros) *llm.Micros {
	if limit == llm.NoCap {
		return nil
	}
	return &limit
}

// SharedCap is a team's or a seat's caps, with what counts against them. A cap that is not set is nil.
type SharedCap struct {
	Kind       ledger.Kind `json:"kind"`
	Name       string      `json:"name"`
	Day        llm.Micros  `json:"day_micros"`
	Month      llm.Micros  `json:"month_micros"`
	Reserved   llm.Micros  `json:"reserved_micros"`
	DailyCap   *llm.Micros `json:"daily_cap_micros,omitempty"`
	MonthlyCap *llm.Micros `json:"monthly_cap_micros,omitempty"`
}

// SharedCaps lists the teams that have a cap, and then the seats.
func SharedCaps(ctx context.Context, cfg *config.Config, b spendReader) ([]SharedCap, error) {
	standings, err := b.Standings(ctx, cfg)
	list := []SharedCap{}
	for _, s := range standings {
		if s.Kind != ledger.AgentCap {
			list = append(list, SharedCap{s.Kind, s.Name, s.Day, s.Month, s.Reserved, capOf(s.Daily), capOf(s.Monthly)})
		}
	}
	return list, err
}
