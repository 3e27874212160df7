package ledger

import (
	"context"
	"maps"
	"slices"

	"proxyd/internal/config"
)

// OfAgent is the cap of an entry of the config's agents.
func OfAgent(a *config.Agent) Cap { return Cap{AgentCap, a.Name, a.DailyCap, a.MonthlyCap} }

// OfTeam is the cap that a team's agents share.
func OfTeam(t *config.Team) Cap { return Cap{TeamCap, t.Name, t.DailyCap, t.MonthlyCap} }

// OfSeat is the cap on what all agents spend at a seat.
func OfSeat(s *config.Seat) Cap { return Cap{SeatCap, s.Name, s.DailyCap, s.MonthlyCap} }

// CapsOf lists every cap of the config that has a limit: agents' by name, then teams' and seats' in the config's order.
func CapsOf(cfg *config.Config) []Cap {
	var caps []Cap
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		caps = append(caps, OfAgent(cfg.Agents[name]))
	}
	for _, t := range cfg.Teams {
		caps = append(caps, OfTeam(t))
	}
	for _, s := range cfg.Seats {
		caps = append(caps, OfSeat(s))
	}
	return slices.DeleteFunc(caps, func(c Cap) bool { return !c.limited() })
}

// Standing is a cap with what counts against it.
type Standing struct {
	Cap
	Balance
}

// Standings is each of CapsOf with its balance.
func (r reports) Standings(ctx context.Context, cfg *config.Config) ([]Standing, error) {
	caps := CapsOf(cfg)
	if len(caps) == 0 {
		return nil, nil
	}
	balances, err := r.Balances(ctx)
	if err != nil {
		return nil, err
	}
	standings := make([]Standing, len(caps))
	for i, c := range caps {
		standings[i] = Standing{c, balances[c.ID()]}
	}
	return standings, nil
}
