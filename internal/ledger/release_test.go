package ledger_test

import (
	"testing"
	"time"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/store"
)

// releaseSchema is version 1 of ledger.db, as it was released.
const releaseSchema = `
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
		);`

func TestTheReleaseCanShareTheFile(t *testing.T) {
	t.Parallel()
	o := sqlite(t)
	old, err := store.Open(fileOf(o), []string{releaseSchema})
	lt.Same(t, err, nil)
	defer func() { _ = old.Close() }()
	_, err = old.Exec(`INSERT INTO spend VALUES ('2031-03-30', 'a', 'a', 'paid', 1, 2, 3, 4, 60, 1, 0);
INSERT INTO holds VALUES ('OLD1', '2031-03-30', 'a', 'a', 'paid', 9, 1, 1, 9000000000000, 0)`)
	lt.Same(t, err, nil)

	o.Now = func() time.Time { return time.Date(2031, time.March, 30, 0, 0, 0, 0, time.UTC) }
	reader, err := fleet.OpenReader(o)
	lt.Same(t, err, nil)
	balances, err := reader.Balances(t.Context())
	lt.Same(t, err, nil)
	lt.Same(t, balances, map[ledger.CapID]ledger.Balance{"a": {Day: 60, Month: 60, Reserved: 9}})
	lt.Same(t, reader.Close(), nil)

	n, a := lt.Start(t, o), lt.Under(lt.Capped("a", 100), ledger.TeamCap, "t", 100)
	n.Spend(a, 5)
	n.Hold(a, 30)
	lt.Same(t, n.Room(t.Context(), a) != nil, true)
	n.Advance(2 * time.Second)
	lt.Eventually(t, "the release sees each amount once", func() bool {
		var spent, reserved int
		lt.Same(t, old.QueryRow(`SELECT (SELECT sum(cost) FROM spend), (SELECT sum(worst) FROM holds)`).Scan(&spent, &reserved), nil)
		return spent == 65 && reserved == 39
	})
	again, err := store.Open(fileOf(o), []string{releaseSchema})
	lt.Same(t, err, nil)
	lt.Same(t, again.Close(), nil)
}
