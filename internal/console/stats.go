package console

import (
	"maps"
	"net/http"
	"slices"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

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

// capUSD is a cap in dollars, or nil if it is not set.
func capUSD(limit llm.Micros) *float64 {
	if limit == llm.NoCap {
		return nil
	}
	return new(limit.USD())
}
