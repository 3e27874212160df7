package console

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// books is a ledger, running or only read.
type books interface {
	Today(context.Context) (map[string]ledger.Totals, error)
	Balances(context.Context) (map[ledger.CapID]ledger.Balance, error)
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

type statsReport struct {
	Agents map[string]agentStats `json:"agents"`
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
	cfg := c.daemon.Config()
	report := statsReport{Agents: map[string]agentStats{}}
	for _, name := range slices.AppendSeq(listedAgents(cfg), maps.Keys(today)) {
		t := today[name]
		stats := agentStats{Spent: t.Spent.USD(), Reserved: t.Reserved.USD(), Requests: t.Requests, Tokens: t.Tokens}
		if limit := cfg.Agent(name).DailyCap; limit != llm.NoCap {
			stats.Cap = new(limit.USD())
		}
		report.Agents[name] = stats
	}
	return report, nil
}

// spendDays is how many days the spend chart covers.
const spendDays = 14

type spendReport struct {
	Days []spendDay `json:"days"`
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
	var report spendReport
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
