package console

import (
	"context"
	"net/http"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/fleet"
	"proxyd/internal/journal"
	"proxyd/internal/seat"
)

// lossWindow is how far back a Status counts lost rungs and answers.
const lossWindow = 24 * time.Hour

// Status is the state of a daemon, as the page and `proxyd status` show it.
type Status struct {
	Status  string    `json:"status"`
	Now     time.Time `json:"now"`
	Node    string    `json:"node,omitempty"`
	Build   Build     `json:"build,omitzero"`
	Started time.Time `json:"started,omitzero"`

	Problems       []Problem `json:"problems"`
	RestartNeeded  []string  `json:"restart_needed,omitempty"`
	JournalDropped int64     `json:"journal_dropped,omitempty"`

	Seats []SeatStatus `json:"seats"`
	// Allowances is nil if the ledger cannot be read.
	Allowances []Allowance `json:"allowances"`
	Caps       []SharedCap `json:"caps,omitempty"`
	// Models lists the names that a request may ask for.
	Models []string `json:"models"`
}

// SeatStatus is a seat's settings and its recent past.
type SeatStatus struct {
	Name            string  `json:"name"`
	Provider        string  `json:"provider"`
	HostTools       bool    `json:"host_tools,omitempty"`
	Private         bool    `json:"private,omitempty"`
	Priced          bool    `json:"priced,omitempty"`
	MaxConcurrency  int     `json:"max_concurrency,omitempty"`
	QuotaCeilingPct float64 `json:"quota_ceiling_pct,omitempty"`

	// Live is nil if no daemon is running.
	Live *seat.Health `json:"live,omitempty"`

	CommonestLoss string `json:"commonest_loss,omitempty"`
	// Losses covers the last 24 hours, commonest first.
	Losses []journal.Loss `json:"losses"`
	// Answers covers the same hours.
	Answers journal.Answers `json:"answers,omitempty"`
}

func (c *Console) status(r *http.Request) (*Status, error) {
	cfg := c.daemon.Config()
	cond := c.condition(cfg)
	s := newStatus(cfg, cond.state, cond.problems)
	s.Node, s.Build, s.Started = c.daemon.Node, c.daemon.Build, c.started
	s.RestartNeeded, s.JournalDropped = c.daemon.RestartNeeded(), c.daemon.Journal.Dropped()
	for i := range cond.seats {
		s.Seats[i].Live = &cond.seats[i]
	}
	s.note(partJournal, s.readJournal(r.Context(), c.daemon.Journal.Reader))
	s.note(partLedger, s.readLedger(r.Context(), cfg, c.daemon.Ledger))
	return s, nil
}

// StoredStatus is what the config and the stores can say with no daemon running.
func StoredStatus(ctx context.Context, cfg *config.Config) *Status {
	s := newStatus(cfg, Stopped, []Problem{})
	s.note(partJournal, s.readJournal(ctx, func() (*journal.Reader, error) { return journal.OpenReader(cfg.StateDir) }))
	reader, err := fleet.OpenReader(fleet.OptionsOf(cfg))
	if err != nil {
		s.note(partLedger, err)
		return s
	}
	defer func() { _ = reader.Close() }()
	s.note(partLedger, s.readLedger(ctx, cfg, reader))
	return s
}

func newStatus(cfg *config.Config, state string, problems []Problem) *Status {
	s := &Status{Status: state, Now: time.Now(), Problems: problems, Seats: []SeatStatus{}, Models: append([]string{}, cfg.Names()...)}
	for _, seat := range cfg.Seats {
		s.Seats = append(s.Seats, SeatStatus{
			Name: seat.Name, Provider: seat.Provider, HostTools: seat.HostTools, Private: seat.Private,
			Priced: seat.Priced() || seat.HasPricedModel(), MaxConcurrency: seat.MaxConcurrency, QuotaCeilingPct: seat.QuotaCeilingPct, Losses: []journal.Loss{},
		})
	}
	return s
}

// note adds a failure to read a store, unless that store already has a problem to its name.
func (s *Status) note(part string, err error) {
	if err == nil || problemOf(s.Problems, part) != "" {
		return
	}
	s.Problems = append(s.Problems, Problem{part, err.Error()})
	if s.Status == Healthy {
		s.Status = Degraded
	}
}

func (s *Status) readJournal(ctx context.Context, open func() (*journal.Reader, error)) error {
	reader, err := open()
	if err != nil {
		return err
	}
	defer reader.Close()
	losses, err := reader.Losses(ctx, s.Now.Add(-lossWindow))
	if err != nil {
		return err
	}
	answers, err := reader.Answers(ctx, s.Now.Add(-lossWindow))
	if err != nil {
		return err
	}
	bySeat := map[string][]journal.Loss{}
	for _, loss := range losses {
		bySeat[loss.Seat] = append(bySeat[loss.Seat], loss)
	}
	for i := range s.Seats {
		s.Seats[i].Answers = answers[s.Seats[i].Name]
		if own := bySeat[s.Seats[i].Name]; len(own) > 0 {
			s.Seats[i].Losses, s.Seats[i].CommonestLoss = own, own[0].Reason
		}
	}
	return nil
}

func (s *Status) readLedger(ctx context.Context, cfg *config.Config, b spendReader) (err error) {
	if s.Allowances, err = allowances(ctx, cfg, b); err == nil {
		s.Caps, err = SharedCaps(ctx, cfg, b)
	}
	return err
}
