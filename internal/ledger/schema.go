package ledger

import "path/filepath"

func filePath(stateDir string) string { return filepath.Join(stateDir, "ledger.db") }

// migrations is the history of ledger.db. A released entry never changes: add another.
func migrations() []string {
	return []string{`
		CREATE TABLE spend (
			day         TEXT NOT NULL, -- UTC, as 2006-01-02
			allowance   TEXT NOT NULL,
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

		CREATE TABLE holds (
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
		CREATE TABLE outbox (
			id     INTEGER PRIMARY KEY AUTOINCREMENT,
			writer TEXT NOT NULL, -- with serial, the batch's stamp; empty if it was never sent
			serial INTEGER NOT NULL,
			body   TEXT NOT NULL
		);`,
	}
}
