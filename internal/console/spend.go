package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

// books is a ledger, running or only read.
type books interface {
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
func allowances(ctx context.Context, cfg *config.Config, b books) ([]Allowance, error) {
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

// capUSD is a cap in dollars, or nil if it is not set.
func capUSD(limit llm.Micros) *float64 {
	if limit == llm.NoCap {
		return nil
	}
	return new(limit.USD())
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
func SharedCaps(ctx context.Context, cfg *config.Config, b books) ([]SharedCap, error) {
	standings, err := b.Standings(ctx, cfg)
	list := []SharedCap{}
	for _, s := range standings {
		if s.Kind != ledger.AgentCap {
			list = append(list, SharedCap{s.Kind, s.Name, s.Day, s.Month, s.Reserved, capOf(s.Daily), capOf(s.Monthly)})
		}
	}
	return list, err
}

type statsReport struct {
	Agents map[string]agentStats `json:"agents"`
	Teams  map[string]capStats   `json:"teams,omitempty"`
	Seats  map[string]seatStats  `json:"seats"`
}

type capStats struct {
	Spent      float64  `json:"spent_usd"`
	Reserved   float64  `json:"reserved_usd"`
	Cap        *float64 `json:"cap_usd,omitempty"`
	Month      float64  `json:"month_spent_usd"`
	MonthlyCap *float64 `json:"monthly_cap_usd,omitempty"`
}

type seatStats struct {
	capStats
	Quota []seat.Quota `json:"quota"`
}

type agentStats struct {
	Spent    float64  `json:"spent_usd"`
	Reserved float64  `json:"reserved_usd"`
	Cap      *float64 `json:"cap_usd,omitempty"`
	Requests int64    `json:"requests"`
	Tokens   int64    `json:"tokens_used"`
}

// stats fails while the store is unreachable: a monitor would take a partial total for the whole.
func (c *Console) stats(r *http.Request) (statsReport, error) {
	today, err := c.daemon.Ledger.Today(r.Context())
	if err != nil {
		return statsReport{}, err
	}
	balances, err := c.daemon.Ledger.Balances(r.Context())
	if err != nil {
		return statsReport{}, err
	}
	cfg := c.daemon.Config()
	report := statsReport{map[string]agentStats{}, map[string]capStats{}, map[string]seatStats{}}
	for _, name := range slices.AppendSeq(listedAgents(cfg), maps.Keys(today)) {
		t := today[name]
		report.Agents[name] = agentStats{t.Spent.USD(), t.Reserved.USD(), capUSD(cfg.Agent(name).DailyCap), t.Requests, t.Tokens}
	}
	against := func(limit ledger.Cap) capStats {
		b := balances[limit.ID()]
		return capStats{b.Day.USD(), b.Reserved.USD(), capUSD(limit.Daily), b.Month.USD(), capUSD(limit.Monthly)}
	}
	for _, team := range cfg.Teams {
		report.Teams[team.Name] = against(ledger.OfTeam(team))
	}
	for i, h := range c.daemon.Seats.Health(cfg) {
		report.Seats[h.Name] = seatStats{against(ledger.OfSeat(cfg.Seats[i])), append([]seat.Quota{}, h.Quota...)}
	}
	return report, nil
}

// spendDays is how many days the spend chart covers.
const spendDays = 14

type spendReport struct {
	Days []spendDay  `json:"days"`
	Caps []SharedCap `json:"caps"`
	// Agents has each listed agent and each other that was seen today, the dearest first.
	Agents []AgentDay `json:"agents"`
}

// AgentDay is what one agent has spent today.
type AgentDay struct {
	Name     string     `json:"name"`
	Day      llm.Micros `json:"day_micros"`
	Requests int64      `json:"requests"`
}

func agentDays(cfg *config.Config, today map[string]ledger.Totals) []AgentDay {
	list := []AgentDay{}
	for _, name := range slices.AppendSeq(listedAgents(cfg), maps.Keys(today)) {
		list = append(list, AgentDay{name, today[name].Spent, today[name].Requests})
	}
	slices.SortFunc(list, func(a, b AgentDay) int { return cmp.Or(cmp.Compare(b.Day, a.Day), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(list)
}

type spendDay struct {
	Day string `json:"day"`
	// Seats is what each cost.
	Seats map[string]llm.Micros `json:"seats"`
}

func (c *Console) spend(r *http.Request) (spendReport, error) {
	last := time.Now().UTC()
	first := last.AddDate(0, 0, 1-spendDays)
	rows, err := c.daemon.Ledger.Rows(r.Context(), first, last)
	if err != nil {
		return spendReport{}, err
	}
	today, err := c.daemon.Ledger.Today(r.Context())
	if err != nil {
		return spendReport{}, err
	}
	report := spendReport{Agents: agentDays(c.daemon.Config(), today)}
	if report.Caps, err = SharedCaps(r.Context(), c.daemon.Config(), c.daemon.Ledger); err != nil {
		return spendReport{}, err
	}
	for n := range spendDays {
		day := spendDay{first.AddDate(0, 0, n).Format(time.DateOnly), map[string]llm.Micros{}}
		for _, row := range rows {
			if row.Day == day.Day && row.Cost > 0 {
				day.Seats[row.Seat] += row.Cost
			}
		}
		report.Days = append(report.Days, day)
	}
	return report, nil
}
