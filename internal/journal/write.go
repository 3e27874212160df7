package journal

import (
	"database/sql"
	"slices"
	"time"

	"proxyd/internal/route"
)

func migrations() []string {
	return []string{`
		CREATE TABLE batches (
			seq     INTEGER PRIMARY KEY AUTOINCREMENT,
			shelf   INTEGER NOT NULL,
			written INTEGER NOT NULL, -- Unix seconds
			upto    INTEGER NOT NULL, -- the bytes ever put on this shelf, this row included
			tags    TEXT NOT NULL,    -- what a search can ask for, without reading the body
			body    BLOB NOT NULL
		);
		CREATE INDEX batches_by_shelf ON batches (shelf, upto);
		CREATE TABLE tallies (
			minute INTEGER NOT NULL, -- Unix seconds
			seat   TEXT NOT NULL,    -- empty when counting whole requests
			code   TEXT NOT NULL,    -- why the seat lost, or the request's verdict
			count  INTEGER NOT NULL,
			PRIMARY KEY (minute, seat, code)
		) WITHOUT ROWID`,
	}
}

// retention bounds what is kept: nothing older than age, and the newest shelfBytes of each shelf.
type retention struct {
	age        time.Duration
	shelfBytes int64
}

const (
	// sweepEvery is how often old rows are looked for.
	sweepEvery = time.Hour
	// rowOverhead stands for what SQLite adds to a row.
	rowOverhead = 64
)

// save stores the records and makes room for them.
func (j *Journal) save(tx *sql.Tx, records backlog, now time.Time) error {
	counts := tallies{}
	for s, list := range records {
		if err := j.shelve(tx, shelf(s), list, now); err != nil {
			return err
		}
		for _, rec := range list {
			counts.add(rec)
		}
	}
	if err := counts.save(tx); err != nil {
		return err
	}
	if now.Sub(j.swept) >= sweepEvery {
		if err := sweep(tx, now.Add(-j.keep.age)); err != nil {
			return err
		}
		j.swept = now
	}
	return nil
}

func (j *Journal) shelve(tx *sql.Tx, s shelf, records []*route.Record, now time.Time) error {
	if len(records) == 0 {
		return nil
	}
	var upto int64
	if err := tx.QueryRow("SELECT coalesce(max(upto), 0) FROM batches WHERE shelf = ?", s).Scan(&upto); err != nil {
		return err
	}
	for chunk := range slices.Chunk(records, maxBatch) {
		body, err := encode(chunk)
		if err != nil {
			return err
		}
		tags := tagsOf(chunk)
		upto += int64(len(tags) + len(body) + rowOverhead)
		const insert = "INSERT INTO batches (shelf, written, upto, tags, body) VALUES (?, ?, ?, ?, ?)"
		if _, err := tx.Exec(insert, s, now.Unix(), upto, tags, body); err != nil {
			return err
		}
	}
	_, err := tx.Exec("DELETE FROM batches WHERE shelf = ? AND upto <= ?", s, upto-j.keep.shelfBytes)
	return err
}

func sweep(tx *sql.Tx, before time.Time) error {
	if _, err := tx.Exec("DELETE FROM batches WHERE written < ?", before.Unix()); err != nil {
		return err
	}
	_, err := tx.Exec("DELETE FROM tallies WHERE minute < ?", before.Unix())
	return err
}
