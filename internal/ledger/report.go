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

// Row is what one agent used of one seat in one day.
type Row struct {
	Day         string // UTC, as 2006-01-02
	Agent, Seat string
	Tally
}

// Today is each agent's totals for the UTC day, over all nodes, with all that this one has counted.
//
// If the store cannot be read, this and the other reports return an error that matches
// ErrUnavailable, and with it the little that is in memory. They ignore cancellation,
// which would cost the connection that requests are using.
func (l *Ledger) Today(ctx context.Context) (map[string]Totals, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.view().today(context.WithoutCancel(ctx))
}

// Balances is what each allowance has spent in the day and the month, and has reserved.
func (l *Ledger) Balances(ctx context.Context) (map[string]Balance, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.view().balances(context.WithoutCancel(ctx))
}

// Rows lists the UTC days of from and to and those between, sorted by day, agent and seat.
func (l *Ledger) Rows(ctx context.Context, from, to time.Time) ([]Row, error) {
	l.writing.Lock()
	defer l.writing.Unlock()
	return l.view().rows(context.WithoutCancel(ctx), from, to)
}

func (l *Ledger) view() view { return view{l.store, l.book.unstored(), dayOf(l.now())} }

// source reads a store.
type source interface {
	lines(ctx context.Context, from, to string) (lines, error)
	// spent covers at least the given day and its month.
	spent(ctx context.Context, day string) (spentBy, error)
	reserved(ctx context.Context) (map[payer]llm.Micros, error)
}

// overlay is what must be added to a store's figures to make them true.
type overlay struct {
	lines    lines
	reserved map[payer]llm.Micros
}

func newOverlay() overlay { return overlay{lines{}, map[payer]llm.Micros{}} }

// view makes the reports, for the daemon and for commands alike. It is used once.
type view struct {
	source  source
	overlay overlay
	day     string
}

func (v view) rows(ctx context.Context, from, to time.Time) ([]Row, error) {
	found, err := v.lines(ctx, dayOf(from), dayOf(to))
	merged := lines{} // an agent has two allowances on the day it enters the config
	for l, t := range found {
		merged.add(line{Day: l.Day, Agent: l.Agent, Seat: l.Seat}, t)
	}
	rows := make([]Row, 0, len(merged))
	for l, t := range merged {
		rows = append(rows, Row{Day: l.Day, Agent: l.Agent, Seat: l.Seat, Tally: t})
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Seat, b.Seat))
	})
	return rows, unavailable(err)
}

func (v view) today(ctx context.Context) (map[string]Totals, error) {
	found, linesErr := v.lines(ctx, v.day, v.day)
	reserved, reservedErr := v.reserved(ctx)
	agents := map[string]Totals{}
	for l, t := range found {
		sum := agents[l.Agent]
		agents[l.Agent] = Totals{Spent: sum.Spent + t.Cost, Requests: sum.Requests + t.Requests, Tokens: sum.Tokens + t.Tokens()}
	}
	for p, amount := range reserved {
		sum := agents[p.Agent]
		sum.Reserved += amount
		agents[p.Agent] = sum
	}
	return agents, unavailable(cmp.Or(linesErr, reservedErr))
}

func (v view) balances(ctx context.Context) (map[string]Balance, error) {
	spent, spentErr := v.source.spent(ctx, v.day)
	if spentErr != nil {
		spent = spentBy{}
	}
	for l, t := range v.overlay.lines {
		spent.add(l, t.Cost)
	}
	balances := map[string]Balance{}
	for key, month := range spent {
		if key.period == monthOf(v.day) && month != 0 {
			balances[key.allowance] = Balance{Day: spent[spentKey{key.allowance, v.day}], Month: month}
		}
	}
	reserved, reservedErr := v.reserved(ctx)
	for p, amount := range reserved {
		b := balances[p.Allowance]
		b.Reserved += amount
		balances[p.Allowance] = b
	}
	return balances, unavailable(cmp.Or(spentErr, reservedErr))
}

func (v view) lines(ctx context.Context, from, to string) (lines, error) {
	stored, err := v.source.lines(ctx, from, to)
	found := lines{}
	for _, part := range []lines{stored, v.overlay.lines} {
		for l, t := range part {
			if from <= l.Day && l.Day <= to && t != (Tally{}) { // a refund can leave an empty line
				found.add(l, t)
			}
		}
	}
	return found, err
}

func (v view) reserved(ctx context.Context) (map[payer]llm.Micros, error) {
	stored, err := v.source.reserved(ctx)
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
