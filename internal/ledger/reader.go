package ledger

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/store"
)

// Reader reads a ledger for a command, whether or not a daemon is running. It changes nothing:
// a reservation that has run out is shown as the charge that the next daemon will make of it.
type Reader struct {
	now   func() time.Time
	store readable
}

type readable interface {
	source
	overdue(ctx context.Context, now time.Time) ([]hold, error)
	close() error
}

// OpenReader opens the store that o names. Where nothing was ever stored, the reports are empty.
func OpenReader(o Options) (*Reader, error) {
	o = o.withDefaults()
	if o.StoreURL != "" {
		address, err := parseAddress(o.StoreURL)
		if err != nil {
			return nil, err
		}
		s, err := dial(address, o.Now)
		if err != nil {
			return nil, err
		}
		return &Reader{o.Now, s}, nil
	}
	db, err := store.OpenReadOnly(filePath(o.StateDir), migrations())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &Reader{o.Now, blank{}}, nil
	case err != nil:
		return nil, err
	}
	return &Reader{o.Now, &file{db: db}}, nil
}

// Close lets go of the store.
func (r *Reader) Close() error { return r.store.close() }

// Today is as [Ledger.Today].
func (r *Reader) Today(ctx context.Context) (map[string]Totals, error) {
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	return v.today(ctx)
}

// Balances is as [Ledger.Balances].
func (r *Reader) Balances(ctx context.Context) (map[string]Balance, error) {
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	return v.balances(ctx)
}

// Rows is as [Ledger.Rows].
func (r *Reader) Rows(ctx context.Context, from, to time.Time) ([]Row, error) {
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	return v.rows(ctx, from, to)
}

// Room is as [Ledger.Room], but cannot see the reservations that a daemon has only in memory.
func (r *Reader) Room(ctx context.Context, a Account) error {
	if !a.Caps.Any() {
		return nil
	}
	balances, err := r.Balances(ctx)
	if err != nil {
		return err
	}
	return a.Caps.check(balances[cleanName(a.Allowance)], r.now())
}

func (r *Reader) view(ctx context.Context) (view, error) {
	now := r.now()
	overdue, err := r.store.overdue(ctx, now)
	o := newOverlay()
	for _, h := range overdue {
		o.lines.add(h.Line, h.charge())
		o.reserved[h.Line.payer()] -= h.Worst
	}
	return view{r.store, o, dayOf(now)}, unavailable(err)
}

// blank is the store before the first start.
type blank struct{}

func (blank) lines(context.Context, string, string) (lines, error)   { return lines{}, nil }
func (blank) spent(context.Context, string) (spentBy, error)         { return spentBy{}, nil }
func (blank) reserved(context.Context) (map[payer]llm.Micros, error) { return nil, nil }
func (blank) overdue(context.Context, time.Time) ([]hold, error)     { return nil, nil }
func (blank) close() error                                           { return nil }
