package fleet

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"proxyd/internal/ledger"
	"proxyd/internal/store"
)

// mergeAtOnce is how many waiting batches are merged into one for sending.
const mergeAtOnce = 500

// The outbox's tables. A batch for agents' caps alone goes in the first, which is all that an older process on the same file knows.
const (
	agentsTable = "outbox"
	capsTable   = ledger.CapTables + "outbox"
)

// stamp identifies a batch, so that one sent twice is applied once.
type stamp struct {
	writer string
	serial int64
}

func newStamp() stamp { return stamp{writer: rand.Text(), serial: 1} }

// sender applies a batch at the server. If it fails, the server may or may not have done so.
type sender func(stamp, *ledger.Batch) error

// outbox keeps in ledger.db the batches that the server has not acknowledged, so that they survive a
// restart. A batch is stamped before it is first sent and never changes after, so any process may send it.
type outbox struct {
	stateDir string
	health   store.Health
	next     stamp // belongs to send, which is called one batch at a time

	mu             sync.Mutex
	file           *store.File // nil while the disk is failing
	unacknowledged []entry     // stamped, with no disk to go to; at most one for each lost connection
	share          share
}

// entry is a row of the outbox.
type entry struct {
	table string
	id    int64 // 0 if it is only in memory
	stamp stamp
	body  []byte
}

// entryBody is a batch as the outbox stores it.
type entryBody struct {
	Charges []charge `json:"charges"`
	Closed  []string `json:"closed"`
}

type charge struct {
	Line  [4]string    `json:"line"`
	Tally ledger.Tally `json:"tally"`
}

func pack(st stamp, b *ledger.Batch) entry {
	e, body := entry{table: agentsTable, stamp: st}, entryBody{Closed: appendHolds(nil, b.Closed)}
	for l, t := range b.Lines {
		body.Charges = append(body.Charges, charge{[4]string{l.Day, string(l.Cap), l.Agent, l.Seat}, t})
		if !l.Cap.IsAgent() {
			e.table = capsTable
		}
	}
	if slices.ContainsFunc(b.Closed, func(h ledger.StoredHold) bool { return !h.Line.Cap.IsAgent() }) {
		e.table = capsTable
	}
	e.body, _ = json.Marshal(body) // integers and strings always encode
	return e
}

// unpack merges entries into one batch.
func unpack(entries ...entry) (*ledger.Batch, error) {
	b := ledger.NewBatch()
	for _, e := range entries {
		var body entryBody
		if err := json.Unmarshal(e.body, &body); err != nil {
			return nil, fmt.Errorf("outbox row %d: %w", e.id, err)
		}
		closed, err := decodeHolds(body.Closed)
		if err != nil {
			return nil, fmt.Errorf("outbox row %d: %w", e.id, err)
		}
		b.Closed = append(b.Closed, closed...)
		for _, c := range body.Charges {
			b.Lines.Add(lineOf(c.Line[0], c.Line[1], c.Line[2], c.Line[3]), c.Tally)
		}
	}
	return b, nil
}

// MaintainOutbox opens the file if need be, and moves to it what was waiting in memory.
func (o *outbox) MaintainOutbox() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil && o.file.Moved() {
		o.drop()
	}
	if o.file == nil {
		f, err := ledger.OpenFile(o.stateDir)
		if err != nil {
			return o.health.Note(err)
		}
		o.file = f
	}
	if err := cmp.Or(o.saveUnacknowledged(), o.saveShare()); err != nil {
		return err
	}
	return o.health.Note(nil)
}

func (o *outbox) OutboxErr() error { return o.health.Err() }

// Queue stores a batch that was never sent.
func (o *outbox) Queue(b *ledger.Batch) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.transact(func(tx *sql.Tx) error { return insertEntry(tx, pack(stamp{}, b)) })
}

// send always takes b. If there is no answer it is kept with its stamp, to be sent again as it is: in memory,
// if the disk will not have it. That ends the writer's series, so later batches cannot overtake it.
func (o *outbox) send(to sender, b *ledger.Batch) error {
	err := to(o.next, b)
	if err == nil {
		o.next.serial++
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.unacknowledged = append(o.unacknowledged, pack(o.next, b))
	o.next = newStamp()
	_ = o.saveUnacknowledged() // MaintainOutbox tries again
	return err
}

func (o *outbox) saveUnacknowledged() error {
	for len(o.unacknowledged) > 0 {
		if err := o.transact(func(tx *sql.Tx) error { return insertEntry(tx, o.unacknowledged[0]) }); err != nil {
			return err
		}
		o.unacknowledged = o.unacknowledged[1:]
	}
	return nil
}

// drain sends everything. Only the server's failure is its error: the disk's shows in health.
func (o *outbox) drain(to sender) error {
	for _, table := range []string{agentsTable, capsTable} {
		for e, b := o.oldest(table); b != nil; e, b = o.oldest(table) {
			if err := to(e.stamp, b); err != nil {
				return err
			}
			o.remove(e)
		}
	}
	return nil
}

// oldest returns the next entry to send, stamped, and its batch; or a nil batch.
func (o *outbox) oldest(table string) (e entry, b *ledger.Batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.unacknowledged) > 0 {
		b, _ = unpack(o.unacknowledged[0]) // this process packed it
		return o.unacknowledged[0], b
	}
	err := o.transact(func(tx *sql.Tx) error {
		stamped, err := selectEntries(tx, table, `writer != ''`, 1)
		if err == nil && len(stamped) == 0 {
			stamped, err = mergeUnsent(tx, table)
		}
		if err != nil || len(stamped) == 0 {
			return err
		}
		e = stamped[0]
		b, err = unpack(e)
		return err
	})
	if err != nil {
		return entry{}, nil
	}
	return e, b
}

// mergeUnsent replaces the oldest entries that were never sent with a single stamped one, and returns that.
func mergeUnsent(tx *sql.Tx, table string) ([]entry, error) {
	unsent, err := selectEntries(tx, table, `writer = ''`, mergeAtOnce)
	if err != nil || len(unsent) == 0 {
		return nil, err
	}
	merged, err := unpack(unsent...)
	if err != nil {
		return nil, err
	}
	stamped := pack(newStamp(), merged)
	stamped.table, stamped.id = table, unsent[0].id
	if _, err := tx.Exec(`DELETE FROM `+table+` WHERE writer = '' AND id <= ?`, unsent[len(unsent)-1].id); err != nil { //nolint:gosec // a constant
		return nil, err
	}
	return []entry{stamped}, insertEntry(tx, stamped)
}

func (o *outbox) remove(e entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.unacknowledged) > 0 && o.unacknowledged[0].stamp == e.stamp {
		o.unacknowledged = o.unacknowledged[1:]
		return
	}
	_ = o.transact(func(tx *sql.Tx) error { // if it stays, it is sent again to no effect
		_, err := tx.Exec(`DELETE FROM `+e.table+` WHERE id = ?`, e.id) //nolint:gosec // a constant
		return err
	})
}

func insertEntry(tx *sql.Tx, e entry) error {
	_, err := tx.Exec(`INSERT INTO `+e.table+` VALUES (nullif(?, 0), ?, ?, ?)`, e.id, e.stamp.writer, e.stamp.serial, string(e.body)) //nolint:gosec // a constant
	return err
}

func selectEntries(tx *sql.Tx, table, where string, limit int) ([]entry, error) {
	rows, err := tx.Query(`SELECT id, writer, serial, body FROM `+table+` WHERE `+where+` ORDER BY id LIMIT ?`, limit) //nolint:gosec,rowserrcheck // constants; Scan checks the rows
	var entries []entry
	e := entry{table: table}
	err = store.Scan(rows, err, func() { entries = append(entries, e) }, &e.id, &e.stamp.writer, &e.stamp.serial, &e.body)
	return entries, err
}

// transact gives the file up when it fails; MaintainOutbox opens it again.
func (o *outbox) transact(do func(*sql.Tx) error) error {
	if o.file == nil {
		return errors.Join(errors.New("the outbox is not open"), o.health.Err())
	}
	if err := o.file.Transact(do); err != nil {
		defer o.drop()
		return o.health.Note(fmt.Errorf("write %s: %w", o.file.Path, err))
	}
	return nil
}

func (o *outbox) drop() {
	_ = o.file.Close() // whatever it committed is safe
	o.file = nil
}

func (o *outbox) Close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	err := o.saveUnacknowledged()
	if err != nil {
		err = fmt.Errorf("some spend may never have been stored: %w", err)
	}
	_ = o.saveShare() // the store has that spend
	if o.file != nil {
		o.drop()
	}
	return err
}
