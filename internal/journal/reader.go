package journal

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/store"
)

// Lag is how long after a request's end its record can be expected on disk. An ordinary one of a busy daemon may take busyPause more.
const Lag = 2 * pause

// ErrNotFound is the error for a record that the journal does not hold.
var ErrNotFound = errors.New("no such record")

// Reader reads a journal, whether or not a daemon is writing it.
type Reader struct {
	db *sql.DB // nil if nothing was ever written
}

// OpenReader opens the journal in stateDir. One that does not exist reads as empty.
func OpenReader(stateDir string) (*Reader, error) {
	db, err := store.OpenReadOnly(filepath.Join(stateDir, fileName), migrations())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &Reader{db}, nil
}

// MayGrow reports whether a daemon may have records for stateDir that it has yet to write.
func MayGrow(stateDir string) bool {
	log, err := os.Stat(filepath.Join(stateDir, fileName+"-wal"))
	return err == nil && log.Size() > 0
}

// Close releases the file.
func (r *Reader) Close() {
	if r.db != nil {
		_ = r.db.Close() // nothing was written, so nothing can be lost
	}
}

// Page is a run of records, the last to be written first.
type Page struct {
	Records []*route.Record
	// Newest, as Filter.After, gives what has been written since.
	Newest int64
	// Older, as Filter.Before, gives the next page. It is 0 on the last.
	Older int64
}

// List returns the newest records that the filter allows. It stops at the end of the row in which it reaches limit.
func (r *Reader) List(ctx context.Context, f Filter, limit int) (Page, error) {
	var page Page
	err := r.each(ctx, "SELECT coalesce(max(seq), 0) FROM batches", nil, func(rows *sql.Rows) (bool, error) {
		return false, rows.Scan(&page.Newest)
	})
	if err != nil {
		return Page{}, err
	}
	if f.Before == 0 {
		f.Before = math.MaxInt64
	}
	query, args := f.narrow("SELECT seq, body FROM batches WHERE seq > ? AND seq < ?", []any{f.After, min(f.Before, page.Newest+1)})
	err = r.eachBatch(ctx, query+" ORDER BY seq DESC", args, func(seq int64, records []*route.Record) bool {
		for _, rec := range slices.Backward(records) {
			if f.allows(rec) {
				page.Records = append(page.Records, rec)
			}
		}
		if len(page.Records) >= limit {
			page.Older = seq
		}
		return page.Older == 0
	})
	return page, err
}

// Find returns the record of a request, or ErrNotFound.
func (r *Reader) Find(ctx context.Context, id string) (*route.Record, error) {
	page, err := r.List(ctx, Filter{ID: id}, 1)
	switch {
	case err != nil:
		return nil, err
	case id == "" || len(page.Records) == 0:
		return nil, ErrNotFound
	}
	return page.Records[0], nil
}

// Missing says why Find may have no record of id. The node is this one's name, or empty to go by the newest record's.
func (r *Reader) Missing(ctx context.Context, id, node string) error {
	named := nodeOf(id)
	if node == "" {
		if page, err := r.List(ctx, Filter{}, 1); err == nil && len(page.Records) > 0 {
			node = nodeOf(page.Records[0].ID)
		}
	}
	hint := "it has not ended yet, or is too old to be kept"
	switch {
	case named == "":
		hint = "an id looks like NODE-SERIAL, and comes in the x-sanctum-request-id header"
	case node == "":
		hint = fmt.Sprintf("this journal is empty, and the id names the node %.80q", named)
	case named != node:
		hint = fmt.Sprintf("the id names the node %.80q, and this is %q; each node keeps its own journal, so ask there", named, node)
	}
	return fmt.Errorf("no record of %.100q: %s", id, hint)
}

// nodeOf is the NODE of an id, which is NODE-SERIAL.
func nodeOf(id string) string { return id[:max(strings.LastIndexByte(id, '-'), 0)] }

// LastTrouble returns the last request that was diverted, failed, was cut short or was refused, or ErrNotFound.
func (r *Reader) LastTrouble(ctx context.Context) (*route.Record, error) {
	const query = "SELECT seq, body FROM batches WHERE shelf = ? ORDER BY upto DESC"
	var last *route.Record
	err := r.eachBatch(ctx, query, []any{troubled}, func(_ int64, records []*route.Record) bool {
		if len(records) > 0 {
			last = records[len(records)-1]
		}
		return last == nil
	})
	if err != nil {
		return nil, err
	}
	// Anyone can cause refusals, so they are kept among the ordinary records, where they cannot push out trouble.
	refused, err := r.List(ctx, Filter{Verdict: string(route.Refused)}, 1)
	switch {
	case err != nil:
		return nil, err
	case len(refused.Records) > 0 && (last == nil || !EndOf(refused.Records[0]).Before(EndOf(last))):
		return refused.Records[0], nil
	case last == nil:
		return nil, ErrNotFound
	}
	return last, nil
}

// EndOf is when a request ended.
func EndOf(rec *route.Record) time.Time {
	return rec.Time.Add(time.Duration(rec.DurationMS * float64(time.Millisecond)))
}

func (r *Reader) eachBatch(ctx context.Context, query string, args []any, visit func(seq int64, records []*route.Record) (more bool)) error {
	return r.each(ctx, query, args, func(rows *sql.Rows) (bool, error) {
		var (
			seq  int64
			body []byte
		)
		if err := rows.Scan(&seq, &body); err != nil {
			return false, err
		}
		records, err := decode(body)
		return err == nil && visit(seq, records), err
	})
}

// maxRead bounds a query, since an open one keeps the writer from recycling its log.
const maxRead = 30 * time.Second

func (r *Reader) each(ctx context.Context, query string, args []any, visit func(*sql.Rows) (more bool, err error)) error {
	if r.db == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxRead)
	defer cancel()
	rows, err := r.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if more, err := visit(rows); err != nil || !more {
			return err
		}
	}
	return rows.Err()
}
