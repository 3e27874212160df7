package ledger

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"

	"proxyd/internal/store"
)

func filePath(stateDir string) string { return filepath.Join(stateDir, "ledger.db") }

// OpenFile opens the ledger.db of a state directory for writing.
func OpenFile(stateDir string) (*store.File, error) {
	// A commit writes a whole page for one short row, and a checkpoint waits for the disk: keep one small and the other rare.
	f, err := store.OpenFile(filePath(stateDir), migrations(), "page_size(1024)", "wal_autocheckpoint(4000)")
	if err != nil {
		return nil, err
	}
	if _, err := f.Exec(tables(CapTables) + shareTable + tabsTable); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", f.Path, err), f.Close())
	}
	return f, nil
}

// CapTables begins the names of a second set of tables, for models and every kind of cap but an agent's. A proxyd that knows only
// agents' caps would count their rows as more spend. They leave the version as it is, so that it can still share the file.
const CapTables = "cap_"

// shareTable has what the nodes on this file have added to a fleet's store, to be sent again if that is emptied.
const shareTable = `
	CREATE TABLE IF NOT EXISTS share (
		store       TEXT NOT NULL, -- its address
		epoch       TEXT NOT NULL, -- the store's, when it took this spend
		day         TEXT NOT NULL,
		allowance   TEXT NOT NULL,
		agent       TEXT NOT NULL,
		seat        TEXT NOT NULL,
		input       INTEGER NOT NULL,
		cache_read  INTEGER NOT NULL,
		cache_write INTEGER NOT NULL,
		output      INTEGER NOT NULL,
		cost        INTEGER NOT NULL,
		requests    INTEGER NOT NULL,
		estimated   INTEGER NOT NULL,
		PRIMARY KEY (store, epoch, day, allowance, agent, seat)
	) WITHOUT ROWID;`

// tabsTable has the serial of the last entry that was posted from each process's tab.
const tabsTable = `
	CREATE TABLE IF NOT EXISTS tabs (owner TEXT PRIMARY KEY, posted INTEGER NOT NULL) WITHOUT ROWID;`

// migrations is the history of ledger.db. A released entry never changes: add another.
func migrations() []string { return []string{tables("")} }

func tables(prefix string) string {
	return fmt.Sprintf(`
		CREATE TABLE IF NOT EXISTS %[1]sspend (
			day         TEXT NOT NULL, -- UTC, as 2006-01-02
			allowance   TEXT NOT NULL, -- a CapID
			agent       TEXT NOT NULL,
			seat        TEXT NOT NULL,
			input       INTEGER NOT NULL,
			cache_read  INTEGER NOT NULL,
			cache_write INTEGER NOT NULL,
			output      INTEGER NOT NULL,
			cost        INTEGER NOT NULL, -- millionths of a dollar
			requests    INTEGER NOT NULL,
			estimated   INTEGER NOT NULL,
			PRIMARY KEY (day, allowance, agent, seat)
		) WITHOUT ROWID;

		CREATE TABLE IF NOT EXISTS %[1]sholds (
			id           TEXT PRIMARY KEY,
			day          TEXT NOT NULL,
			allowance    TEXT NOT NULL,
			agent        TEXT NOT NULL,
			seat         TEXT NOT NULL,
			worst        INTEGER NOT NULL,
			input        INTEGER NOT NULL,
			input_tokens INTEGER NOT NULL,
			until        INTEGER NOT NULL, -- the lease's end, in Unix milliseconds
			lapsed       INTEGER NOT NULL DEFAULT 0
		) WITHOUT ROWID;

		-- Batches that a fleet's store has yet to acknowledge.
		CREATE TABLE IF NOT EXISTS %[1]soutbox (
			id     INTEGER PRIMARY KEY AUTOINCREMENT,
			writer TEXT NOT NULL, -- with serial, the batch's stamp; empty if it was never sent
			serial INTEGER NOT NULL,
			body   TEXT NOT NULL
		);`, prefix)
}

// LineColumns are those of a line and its tally, in every table of spend.
const LineColumns = `day, allowance, agent, seat, input, cache_read, cache_write, output, cost, requests, estimated`

// AddOnConflict ends an insert of a line, so that it adds to one that is there.
const AddOnConflict = `ON CONFLICT DO UPDATE SET
	input = input + excluded.input, cache_read = cache_read + excluded.cache_read,
	cache_write = cache_write + excluded.cache_write, output = output + excluded.output,
	cost = cost + excluded.cost, requests = requests + excluded.requests, estimated = estimated + excluded.estimated`

// LineValues are the values for LineColumns.
func LineValues(l Line, t Tally) []any {
	return []any{l.Day, string(l.Cap), l.Agent, l.Seat, t.Input, t.CacheRead, t.CacheWrite, t.Output, int64(t.Cost), t.Requests, t.Estimated}
}

// ScanLines adds up the result of a query for LineColumns.
func ScanLines(rows *sql.Rows, err error) (Lines, error) {
	found := Lines{}
	var l Line
	var t Tally
	return found, store.Scan(rows, err, func() { found.Add(l, t) }, &l.Day, &l.Cap, &l.Agent, &l.Seat,
		&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Cost, &t.Requests, &t.Estimated)
}
