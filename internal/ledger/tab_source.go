package ledger

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"time"

	"proxyd/internal/llm"
)

// tabbedFile reads ledger.db as it will be once the tabs are posted.
type tabbedFile struct {
	file *file
	tabs func() ([]tab, error)
}

// read runs the query, and returns what the tabs add at that moment. Its closed holds are those that the file has as open.
// The tabs are read first, so that what leaves them meanwhile is found in the file.
func (s tabbedFile) read(query func() error) (*Batch, error) {
	f, owed := s.file, NewBatch()
	tabs, err := s.tabs()
	if err != nil || len(tabs) == 0 || f.agentsOnly {
		return owed, errors.Join(err, query())
	}
	return owed, f.Snapshot(func() error {
		for _, t := range tabs {
			posted, err := f.posted(t.owner)
			if err != nil {
				return err
			}
			t.addTo(owed, posted)
		}
		return errors.Join(f.keepOpenHolds(owed), query())
	})
}

// keepOpenHolds leaves in b.Closed only the holds that are open in the file, and refunds those that have lapsed.
func (f *file) keepOpenHolds(b *Batch) error {
	closed := b.Closed
	b.Closed = nil
	for _, h := range closed {
		var lapsed bool
		switch err := f.QueryRowContext(context.Background(), `SELECT lapsed FROM `+f.both("holds")+` WHERE id = ?`, h.ID).Scan(&lapsed); {
		case errors.Is(err, sql.ErrNoRows):
		case err != nil:
			return err
		case lapsed:
			b.Lines.Add(h.Line, h.refund())
		default:
			b.Closed = append(b.Closed, h)
		}
	}
	return nil
}

func (s tabbedFile) Lines(ctx context.Context, from, to string) (Lines, error) {
	var lines Lines
	owed, err := s.read(func() (err error) { lines, err = s.file.Lines(ctx, from, to); return err })
	for l, t := range lines {
		owed.Lines.Add(l, t)
	}
	return owed.Lines, err
}

func (s tabbedFile) Spent(ctx context.Context, day string) (Spent, error) {
	spent := Spent{}
	owed, err := s.read(func() (err error) { spent, err = s.file.Spent(ctx, day); return err })
	for l, t := range owed.Lines {
		spent.add(l, t.Cost)
	}
	return spent, err
}

func (s tabbedFile) Reserved(ctx context.Context) (map[Payer]llm.Micros, error) {
	reserved := map[Payer]llm.Micros{}
	owed, err := s.read(func() (err error) { reserved, err = s.file.Reserved(ctx); return err })
	for _, h := range owed.Closed {
		reserved[h.Line.payer()] -= h.Worst
	}
	return reserved, err
}

func (s tabbedFile) Overdue(ctx context.Context, now time.Time) (overdue []StoredHold, _ error) {
	owed, err := s.read(func() (err error) { overdue, err = s.file.Overdue(ctx, now); return err })
	return slices.DeleteFunc(overdue, func(h StoredHold) bool { return slices.Contains(owed.Closed, h) }), err
}
