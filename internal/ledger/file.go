package ledger

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/store"
)

// file is an open ledger.db. Writes only ever add to what is there, so several daemons can share one.
type file struct {
	disk *store.File
	*store.Session
	agents, others tableSet // a reader has neither
	agentsOnly     bool     // a reader found no CapTables
}

// tableSet writes to one set of tables.
type tableSet struct{ upsert, lease, remove *sql.Stmt }

func openFile(stateDir string) (*file, error) {
	db, err := OpenFile(stateDir)
	if err != nil {
		return nil, err
	}
	f, err := useFile(db)
	if err != nil {
		return nil, err
	}
	prepare := func(query string) *sql.Stmt {
		stmt, failure := f.Prepare(query)
		err = errors.Join(err, failure)
		return stmt
	}
	for prefix, set := range map[string]*tableSet{"": &f.agents, CapTables: &f.others} {
		set.upsert = prepare(`INSERT INTO ` + prefix + `spend VALUES (?,?,?,?,?,?,?,?,?,?,?) ` + AddOnConflict)
		set.lease = prepare(`INSERT INTO ` + prefix + `holds VALUES (?,?,?,?,?,?,?,?,?,0)`)
		set.remove = prepare(`DELETE FROM ` + prefix + `holds WHERE id = ? RETURNING lapsed`)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// useFile takes db over, and closes it if it fails.
func useFile(db *store.File) (*file, error) {
	session, err := db.Session()
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &file{disk: db, Session: session}, nil
}

func (f *file) Close() error { return errors.Join(f.Session.Close(), f.disk.Close()) }

func (f *file) tablesOf(l Line) tableSet {
	if l.Cap.IsAgent() {
		return f.agents
	}
	return f.others
}

// both is SQL for the rows of a table and of its twin among the CapTables.
func (f *file) both(table string) string {
	if f.agentsOnly {
		return table
	}
	return `(SELECT * FROM ` + table + ` UNION ALL SELECT * FROM ` + CapTables + table + `)`
}

// write stores b and what the tabs have left to post, and reports whether that took back the charge of a lapsed hold.
func (f *file) write(b *Batch, tabs ...tab) (refunded bool, err error) {
	refunds := Lines{}
	err = f.Transact(func() error {
		for _, t := range tabs {
			if err := f.post(t, b); err != nil {
				return err
			}
		}
		// A hold in both lists was leased and then closed, so leases go first.
		for _, h := range b.Leased {
			if err := f.drop(h, refunds); err != nil {
				return err
			}
			if _, err := f.tablesOf(h.Line).lease.Exec(h.ID, h.Line.Day, h.Line.Cap, h.Line.Agent, h.Line.Seat,
				int64(h.Worst), int64(h.Input), h.InputTokens, b.Until.UnixMilli()); err != nil {
				return err
			}
		}
		for _, h := range b.Closed {
			if err := f.drop(h, refunds); err != nil {
				return err
			}
		}
		return f.addLines(b.Lines, refunds)
	})
	return len(refunds) > 0, err
}

// post adds to b what is new in a tab, and marks that as posted.
func (f *file) post(t tab, b *Batch) error {
	before, err := f.posted(t.owner)
	if err != nil {
		return err
	}
	if last := t.addTo(b, before); last > before {
		_, err = f.ExecContext(context.Background(), `REPLACE INTO tabs VALUES (?, ?)`, t.owner, last)
	}
	return err
}

func (f *file) posted(owner string) (serial int64, err error) {
	err = f.QueryRowContext(context.Background(), `SELECT coalesce(max(posted), 0) FROM tabs WHERE owner = ?`, owner).Scan(&serial)
	return serial, err
}

// drop deletes a hold, if it is there, and adds to refunds if it had lapsed.
func (f *file) drop(h StoredHold, refunds Lines) error {
	var lapsed bool
	err := f.tablesOf(h.Line).remove.QueryRow(h.ID).Scan(&lapsed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if lapsed {
		refunds.Add(h.Line, h.refund())
	}
	return err
}

func (f *file) addLines(sets ...Lines) error {
	for _, set := range sets {
		for l, t := range set {
			if _, err := f.tablesOf(l).upsert.Exec(LineValues(l, t)...); err != nil {
				return err
			}
		}
	}
	return nil
}

// expire charges the holds whose lease has run out, but for owner's, and returns how many there were.
func (f *file) expire(owner string, now time.Time) (n int, err error) {
	err = f.Transact(func() error {
		charges := Lines{}
		for _, table := range []string{"holds", CapTables + "holds"} {
			holds, err := scanHolds(f.QueryContext(context.Background(), `UPDATE `+table+` SET lapsed = 1
				WHERE NOT lapsed AND until <= ? AND id NOT GLOB ? RETURNING `+holdColumns, now.UnixMilli(), owner+"*"))
			if err != nil {
				return err
			}
			n += len(holds)
			for _, h := range holds {
				charges.Add(h.Line, h.charge())
			}
			if _, err := f.ExecContext(context.Background(), `DELETE FROM `+table+` WHERE lapsed AND until < ?`, now.Add(-Remembered).UnixMilli()); err != nil {
				return err
			}
		}
		return f.addLines(charges)
	})
	return n, err
}

// revision changes whenever another process commits.
func (f *file) revision() (n int64, err error) {
	err = f.QueryRowContext(context.Background(), `PRAGMA data_version`).Scan(&n)
	return n, err
}

func (f *file) Lines(ctx context.Context, from, to string) (Lines, error) {
	return ScanLines(f.QueryContext(ctx, `SELECT `+LineColumns+` FROM `+f.both("spend")+` WHERE day BETWEEN ? AND ?`, from, to))
}

// fillIfNew fills a new file with the spend of one that was lost, and reports whether it was new.
// Another process may have done so first.
func (f *file) fillIfNew(lines Lines) (wasNew bool, err error) {
	err = f.Transact(func() error {
		if err := f.QueryRowContext(context.Background(), `SELECT NOT EXISTS (SELECT 1 FROM spend)`).Scan(&wasNew); err != nil || !wasNew {
			return err
		}
		return f.addLines(lines)
	})
	return wasNew, err
}

func (f *file) Spent(ctx context.Context, day string) (Spent, error) {
	//nolint:rowserrcheck // Scan does
	rows, err := f.QueryContext(ctx,
		`SELECT day, allowance, sum(cost) FROM `+f.both("spend")+` WHERE day >= ? GROUP BY day, allowance`, MonthOf(day))
	spent := Spent{}
	var l Line
	var cost llm.Micros
	return spent, store.Scan(rows, err, func() { spent.add(l, cost) }, &l.Day, &l.Cap, &cost)
}

func (f *file) Reserved(ctx context.Context) (map[Payer]llm.Micros, error) {
	//nolint:rowserrcheck // Scan does
	rows, err := f.QueryContext(ctx, `SELECT allowance, agent, sum(worst) FROM `+f.both("holds")+` WHERE NOT lapsed GROUP BY 1, 2`)
	reserved := map[Payer]llm.Micros{}
	var p Payer
	var amount llm.Micros
	return reserved, store.Scan(rows, err, func() { reserved[p] = amount }, &p.Cap, &p.Agent, &amount)
}

// othersHolds is the open holds of every process but owner.
func (f *file) othersHolds(owner string) ([]StoredHold, error) {
	return scanHolds(f.QueryContext(context.Background(), `SELECT `+holdColumns+` FROM `+f.both("holds")+` WHERE NOT lapsed AND id NOT GLOB ?`, owner+"*"))
}

func (f *file) Overdue(ctx context.Context, now time.Time) ([]StoredHold, error) {
	return scanHolds(f.QueryContext(ctx, `SELECT `+holdColumns+` FROM `+f.both("holds")+` WHERE NOT lapsed AND until <= ?`, now.UnixMilli()))
}

const holdColumns = `id, day, allowance, agent, seat, worst, input, input_tokens`

func scanHolds(rows *sql.Rows, err error) ([]StoredHold, error) {
	var holds []StoredHold
	var h StoredHold
	err = store.Scan(rows, err, func() { holds = append(holds, h) },
		&h.ID, &h.Line.Day, &h.Line.Cap, &h.Line.Agent, &h.Line.Seat, &h.Worst, &h.Input, &h.InputTokens)
	return holds, err
}
