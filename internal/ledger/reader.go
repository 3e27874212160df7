package ledger

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"proxyd/internal/store"
)

// Reader reads a ledger for a command, whether or not a daemon is running. It changes nothing:
// a reservation that has run out is shown as the charge that the next daemon will make of it.
type Reader struct {
	reports
	now   func() time.Time
	close func() error
}

// NewReader reads source by the given clock. Closing it calls done.
func NewReader(source Source, now func() time.Time, done func() error) *Reader {
	return &Reader{now: now, close: done, reports: reports{func(ctx context.Context, use func(context.Context, view) error) error {
		overdue, err := source.Overdue(ctx, now())
		if err != nil {
			return err
		}
		o := newOverlay()
		for _, h := range overdue {
			o.lines.Add(h.Line, h.charge())
			o.reserved[h.Line.payer()] -= h.Worst
		}
		return use(ctx, view{source, o, DayOf(now())})
	}}}
}

// OpenReader reads the file in o.StateDir. Where nothing was ever stored, the reports are empty.
func OpenReader(o Options) (*Reader, error) {
	o = o.withDefaults()
	db, err := store.OpenReadOnly(filePath(o.StateDir), migrations())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return NewReader(noSource{}, o.Now, func() error { return nil }), nil
	case err != nil:
		return nil, err
	}
	f, err := useFile(&store.File{DB: db})
	if err != nil {
		return nil, err
	}
	if err := f.QueryRowContext(context.Background(), `SELECT count(*) = 0 FROM sqlite_schema WHERE name = ?`, CapTables+"holds").Scan(&f.agentsOnly); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return NewReader(tabbedFile{f, func() ([]tab, error) { return readTabs(o.StateDir, "") }}, o.Now, f.Close), nil
}

// Close lets go of the store.
func (r *Reader) Close() error { return r.close() }

// Room is as [Ledger.Room], but cannot see the reservations that a daemon has only in memory.
func (r *Reader) Room(ctx context.Context, a Account) error {
	all, err := r.Balances(ctx)
	if err != nil {
		return err
	}
	balances := make([]Balance, len(a.Caps))
	for i, c := range a.Caps {
		balances[i] = all[c.ID()]
	}
	return checkRoom(a.Caps, balances, r.now())
}
