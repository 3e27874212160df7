package ledger

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"proxyd/internal/llm"
)

// Totals is one agent's day.
type Totals struct {
	Spent, Reserved  llm.Micros
	Requests, Tokens int64
}

// Row is what one agent used of one model at one seat in one day.
type Row struct {
	Day         string // UTC, as 2006-01-02
	Agent, Seat string
	Model       string // empty if it was not recorded: by an older proxyd, or for a reservation that expired
	Tally
}

// Source reads a store.
type Source interface {
	// Lines has at least those of agents' caps and of models, for the days from and to and those between.
	Lines(ctx context.Context, from, to string) (Lines, error)
	// Spent covers at least the given day and its month.
	Spent(ctx context.Context, day string) (Spent, error)
	Reserved(ctx context.Context) (map[Payer]llm.Micros, error)
	// Overdue lists the holds whose lease has run out, and that are not yet charged.
	Overdue(ctx context.Context, now time.Time) ([]StoredHold, error)
}

// noSource is a store that cannot be read or, with no error, one that was never written.
type noSource struct{ err error }

func (s noSource) Lines(context.Context, string, string) (Lines, error)     { return nil, s.err }
func (s noSource) Spent(context.Context, string) (Spent, error)             { return nil, s.err }
func (s noSource) Reserved(context.Context) (map[Payer]llm.Micros, error)   { return nil, s.err }
func (s noSource) Overdue(context.Context, time.Time) ([]StoredHold, error) { return nil, s.err }

// overlay is what must be added to a store's figures to make them true.
type overlay struct {
	lines    Lines
	reserved map[Payer]llm.Micros
}

func newOverlay() overlay { return overlay{Lines{}, map[Payer]llm.Micros{}} }

// view is a store and its overlay at one moment. It is used once.
type view struct {
	source  Source
	overlay overlay
	day     string
}

// reports are the same for the daemon and for commands. They cover all nodes, with all that this one has counted.
// If the store cannot be read, each returns an error that matches ErrUnavailable, and with it the little that is in memory.
type reports struct {
	withView func(context.Context, func(context.Context, view) error) error
}

// Rows lists the UTC days of from and to and those between, sorted by day, agent, seat and model.
func (r reports) Rows(ctx context.Context, from, to time.Time) ([]Row, error) {
	merged := map[Row]Tally{} // an agent has two caps on the day it enters the config
	err := r.withView(ctx, func(ctx context.Context, v view) error {
		found, err := v.lines(ctx, DayOf(from), DayOf(to))
		for l, t := range found {
			row := Row{Day: l.Day, Agent: l.Agent, Seat: l.Seat}
			if model, ok := l.Cap.Model(); ok {
				merged[row] = merged[row].minus(t) // what is left has no model
				row.Model = model
			}
			merged[row] = merged[row].Plus(t)
		}
		return err
	})
	rows := make([]Row, 0, len(merged))
	for row, t := range merged {
		if row.Tally = t; t.Requests > 0 {
			rows = append(rows, row)
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Seat, b.Seat), cmp.Compare(a.Model, b.Model))
	})
	return rows, unavailable(err)
}

// Today is each agent's totals for the UTC day.
func (r reports) Today(ctx context.Context) (map[string]Totals, error) {
	agents := map[string]Totals{}
	return agents, unavailable(r.withView(ctx, func(ctx context.Context, v view) error {
		found, linesErr := v.lines(ctx, v.day, v.day)
		for l, t := range found {
			if sum := agents[l.Agent]; l.Cap.IsAgent() {
				agents[l.Agent] = Totals{Spent: sum.Spent + t.Cost, Requests: sum.Requests + t.Requests, Tokens: sum.Tokens + t.Tokens()}
			}
		}
		reserved, reservedErr := v.reserved(ctx)
		for p, amount := range reserved {
			if sum := agents[p.Agent]; p.Cap.IsAgent() {
				sum.Reserved += amount
				agents[p.Agent] = sum
			}
		}
		return cmp.Or(linesErr, reservedErr)
	}))
}

// Balances is what counts against each cap, of every kind.
func (r reports) Balances(ctx context.Context) (map[CapID]Balance, error) {
	balances := map[CapID]Balance{}
	return balances, unavailable(r.withView(ctx, func(ctx context.Context, v view) error {
		spent, spentErr := v.source.Spent(ctx, v.day)
		if spent == nil || spentErr != nil {
			spent = Spent{}
		}
		for l, t := range v.overlay.lines {
			spent.add(l, t.Cost)
		}
		for key, month := range spent {
			if key.Period == MonthOf(v.day) && month != 0 {
				balances[key.Cap] = Balance{Day: spent[CapPeriod{key.Cap, v.day}], Month: month}
			}
		}
		reserved, reservedErr := v.reserved(ctx)
		for p, amount := range reserved {
			b := balances[p.Cap]
			b.Reserved += amount
			balances[p.Cap] = b
		}
		return cmp.Or(spentErr, reservedErr)
	}))
}

func (v view) lines(ctx context.Context, from, to string) (Lines, error) {
	stored, err := v.source.Lines(ctx, from, to)
	found := Lines{}
	for _, part := range []Lines{stored, v.overlay.lines} {
		for l, t := range part {
			_, ofModel := l.Cap.Model()
			if (ofModel || l.Cap.IsAgent()) && from <= l.Day && l.Day <= to && t != (Tally{}) { // a refund can leave an empty line
				found.Add(l, t)
			}
		}
	}
	return found, err
}

func (v view) reserved(ctx context.Context) (map[Payer]llm.Micros, error) {
	stored, err := v.source.Reserved(ctx)
	for p, amount := range stored {
		v.overlay.reserved[p] += amount
	}
	return v.overlay.reserved, err
}

func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}
