package ledger

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/store"
)

// file is an open ledger.db. Writes only ever add to what is there, so several daemons can share one.
type file struct {
	db *sql.DB

	// A reader has none of these.
	path          string
	identity      os.FileInfo
	upsert        *sql.Stmt
	lease, remove *sql.Stmt
}

func openFile(path string) (*file, error) {
	// A commit writes a whole page for one short row, and a checkpoint waits for the disk: keep one small and the other rare.
	db, err := store.Open(path, migrations(), "page_size(1024)", "wal_autocheckpoint(4000)")
	if err != nil {
		return nil, err
	}
	f := &file{db: db, path: path}
	var errs [4]error
	f.identity, errs[0] = os.Stat(path)
	f.upsert, errs[1] = db.Prepare(`INSERT INTO spend VALUES (?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT DO UPDATE SET
		input = input + excluded.input, cache_read = cache_read + excluded.cache_read,
		cache_write = cache_write + excluded.cache_write, output = output + excluded.output,
		cost = cost + excluded.cost, requests = requests + excluded.requests, estimated = estimated + excluded.estimated`)
	f.lease, errs[2] = db.Prepare(`INSERT INTO holds VALUES (?,?,?,?,?,?,?,?,?,0)`)
	f.remove, errs[3] = db.Prepare(`DELETE FROM holds WHERE id = ? RETURNING lapsed`)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return f, nil
}

func (f *file) close() error { return f.db.Close() }

// moved reports that the file was deleted or replaced. Writes to it would succeed, and be lost.
func (f *file) moved() bool {
	info, err := os.Stat(f.path)
	return err != nil || !os.SameFile(info, f.identity)
}

// write stores b, and reports whether that took back the charge of a lapsed hold.
func (f *file) write(b *batch) (refunded bool, err error) {
	if len(b.lines) == 1 && len(b.closed)+len(b.leased) == 0 {
		return false, addLines(f.upsert, b.lines) // one statement is its own transaction, and cheaper
	}
	refunds := lines{}
	err = f.transact(func(tx *sql.Tx) error {
		lease, remove := tx.Stmt(f.lease), tx.Stmt(f.remove)
		// A hold in both lists was leased and then closed, so leases go first.
		for _, h := range b.leased {
			if err := drop(remove, h, refunds); err != nil {
				return err
			}
			if _, err := lease.Exec(h.ID, h.Line.Day, h.Line.Allowance, h.Line.Agent, h.Line.Seat,
				int64(h.Worst), int64(h.Input), h.InputTokens, b.until.UnixMilli()); err != nil {
				return err
			}
		}
		for _, h := range b.closed {
			if err := drop(remove, h, refunds); err != nil {
				return err
			}
		}
		return addLines(tx.Stmt(f.upsert), b.lines, refunds)
	})
	return len(refunds) > 0, err
}

// drop deletes a hold, if it is there, and adds to refunds if it had lapsed.
func drop(remove *sql.Stmt, h hold, refunds lines) error {
	var lapsed bool
	err := remove.QueryRow(h.ID).Scan(&lapsed)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if lapsed {
		refunds.add(h.Line, h.refund())
	}
	return err
}

func addLines(upsert *sql.Stmt, sets ...lines) error {
	for _, set := range sets {
		for l, t := range set {
			if _, err := upsert.Exec(l.Day, l.Allowance, l.Agent, l.Seat,
				t.Input, t.CacheRead, t.CacheWrite, t.Output, int64(t.Cost), t.Requests, t.Estimated); err != nil {
				return err
			}
		}
	}
	return nil
}

// expire charges the holds whose lease has run out, but for owner's, and returns how many there were.
func (f *file) expire(owner string, now time.Time) (n int, err error) {
	err = f.transact(func(tx *sql.Tx) error {
		holds, err := scanHolds(tx.Query(`UPDATE holds SET lapsed = 1
			WHERE NOT lapsed AND until <= ? AND id NOT GLOB ? RETURNING `+holdColumns, now.UnixMilli(), owner+"*"))
		if err != nil {
			return err
		}
		n = len(holds)
		charges := lines{}
		for _, h := range holds {
			charges.add(h.Line, h.charge())
		}
		if _, err := tx.Exec(`DELETE FROM holds WHERE lapsed AND until < ?`, now.Add(-remembered).UnixMilli()); err != nil {
			return err
		}
		return addLines(tx.Stmt(f.upsert), charges)
	})
	return n, err
}

func (f *file) transact(do func(*sql.Tx) error) error {
	tx, err := f.db.Begin()
	if err != nil {
		return err
	}
	if err := do(tx); err != nil {
		_ = tx.Rollback() // SQLite has often done so itself
		return err
	}
	return tx.Commit()
}

// revision changes whenever another process commits.
func (f *file) revision() (n int64, err error) {
	err = f.db.QueryRow(`PRAGMA data_version`).Scan(&n)
	return n, err
}

func (f *file) lines(ctx context.Context, from, to string) (lines, error) {
	rows, err := f.db.QueryContext(ctx, `SELECT day, allowance, agent, seat, input, cache_read, cache_write,
		output, cost, requests, estimated FROM spend WHERE day BETWEEN ? AND ?`, from, to)
	found := lines{}
	var l line
	var t Tally
	return found, scan(rows, err, func() { found[l] = t }, &l.Day, &l.Allowance, &l.Agent, &l.Seat,
		&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Cost, &t.Requests, &t.Estimated)
}

func (f *file) spent(ctx context.Context, day string) (spentBy, error) {
	rows, err := f.db.QueryContext(ctx,
		`SELECT day, allowance, sum(cost) FROM spend WHERE day >= ? GROUP BY day, allowance`, monthOf(day))
	spent := spentBy{}
	var l line
	var cost llm.Micros
	return spent, scan(rows, err, func() { spent.add(l, cost) }, &l.Day, &l.Allowance, &cost)
}

func (f *file) reserved(ctx context.Context) (map[payer]llm.Micros, error) {
	rows, err := f.db.QueryContext(ctx, `SELECT allowance, agent, sum(worst) FROM holds WHERE NOT lapsed GROUP BY 1, 2`)
	reserved := map[payer]llm.Micros{}
	var p payer
	var amount llm.Micros
	return reserved, scan(rows, err, func() { reserved[p] = amount }, &p.Allowance, &p.Agent, &amount)
}

// strangers is the open holds of every process but owner.
func (f *file) strangers(owner string) ([]hold, error) {
	return scanHolds(f.db.Query(`SELECT `+holdColumns+` FROM holds WHERE NOT lapsed AND id NOT GLOB ?`, owner+"*"))
}

func (f *file) overdue(ctx context.Context, now time.Time) ([]hold, error) {
	return scanHolds(f.db.QueryContext(ctx, `SELECT `+holdColumns+` FROM holds WHERE NOT lapsed AND until <= ?`, now.UnixMilli()))
}

const holdColumns = `id, day, allowance, agent, seat, worst, input, input_tokens`

func scanHolds(rows *sql.Rows, err error) ([]hold, error) {
	var holds []hold
	var h hold
	err = scan(rows, err, func() { holds = append(holds, h) },
		&h.ID, &h.Line.Day, &h.Line.Allowance, &h.Line.Agent, &h.Line.Seat, &h.Worst, &h.Input, &h.InputTokens)
	return holds, err
}

// scan reads each row of a query's result into columns, and calls keep.
func scan(rows *sql.Rows, err error, keep func(), columns ...any) error {
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		keep()
	}
	return rows.Err()
}
