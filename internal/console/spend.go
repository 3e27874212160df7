package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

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
