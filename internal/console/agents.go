package console

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"proxyd/internal/config"
)

type agentsReport struct {
	// Names has the agents that are listed, have a key, or are in the ledger's recent days.
	Names []string `json:"names"`
	// NeedsKey is set if callers must show a key, which KeyHolders have.
	NeedsKey   bool     `json:"needs_key"`
	KeyHolders []string `json:"key_holders"`
}

// needsKey is false with a client CA, since a certificate may name any agent.
func needsKey(cfg *config.Config) bool { return cfg.HasKeys() && cfg.TLSClientCA == "" }

func (c *Console) agents(r *http.Request) (agentsReport, error) {
	cfg, now := c.daemon.Config(), time.Now().UTC()
	report := agentsReport{NeedsKey: needsKey(cfg), KeyHolders: cfg.KeyHolders(now)}
	names := map[string]bool{}
	for _, name := range slices.Concat(listedAgents(cfg), report.KeyHolders) {
		names[name] = true
	}
	// The status reports a ledger that cannot be read, and the other names are of use without it.
	rows, _ := c.daemon.Ledger.Rows(r.Context(), now.AddDate(0, 0, 1-spendDays), now)
	for _, row := range rows {
		names[row.Agent] = true
	}
	report.Names = append([]string{}, slices.Sorted(maps.Keys(names))...)
	return report, nil
}
