package ledger

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
)

// sealAtOnce is how many waiting batches are merged into one for sending.
const sealAtOnce = 500

// outbox keeps in ledger.db the batches that the server has not acknowledged, so that they survive a
// restart. A batch is stamped before it is first sent and never changes after, so any process may send it.
type outbox struct {
	path   string
	health health

	mu       sync.Mutex
	file     *file    // nil while the disk is failing
	doubtful []parcel // stamped, with no disk to go to; at most one for each lost connection
}

// parcel is a row of the outbox.
type parcel struct {
	id    int64 // 0 if it is only in memory
	stamp stamp
	body  []byte
}

// parcelBody is a batch as the outbox stores it.
type parcelBody struct {
	Charges []charge `json:"charges"`
	Closed  []string `json:"closed"`
}

type charge struct {
	Line  [4]string `json:"line"`
	Tally Tally     `json:"tally"`
}

func pack(b *batch) ([]byte, error) {
	body := parcelBody{Closed: appendHolds(nil, b.closed)}
	for l, t := range b.lines {
		body.Charges = append(body.Charges, charge{[4]string{l.Day, l.Allowance, l.Agent, l.Seat}, t})
	}
	return json.Marshal(body)
}

// unpack merges parcels into one batch.
func unpack(parcels ...parcel) (*batch, error) {
	b := newBatch()
	for _, p := range parcels {
		var body parcelBody
		if err := json.Unmarshal(p.body, &body); err != nil {
			return nil, fmt.Errorf("outbox row %d: %w", p.id, err)
		}
		closed, err := decodeHolds(body.Closed)
		if err != nil {
			return nil, fmt.Errorf("outbox row %d: %w", p.id, err)
		}
		b.closed = append(b.closed, closed...)
		for _, c := range body.Charges {
			b.lines.add(line{c.Line[0], c.Line[1], c.Line[2], c.Line[3]}, c.Tally)
		}
	}
	return b, nil
}

// tend opens the file if need be, and moves to it what was waiting in memory.
func (o *outbox) tend() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.file != nil && o.file.moved() {
		o.drop()
	}
	if o.file == nil {
		f, err := openFile(o.path)
		if err != nil {
			return o.health.note(err)
		}
		o.file = f
	}
	if err := o.saveDoubtful(); err != nil {
		return err
	}
	return o.health.note(nil)
}

// add stores a batch that was never sent.
func (o *outbox) add(b *batch) error {
	body, err := pack(b)
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.transact(func(tx *sql.Tx) error { return insertParcel(tx, parcel{body: body}) })
}

// addDoubtful keeps a batch that the server may have applied: in memory, if the disk will not have it.
func (o *outbox) addDoubtful(st stamp, b *batch) {
	body, _ := pack(b) // integers and cleaned names always encode
	o.mu.Lock()
	defer o.mu.Unlock()
	o.doubtful = append(o.doubtful, parcel{stamp: st, body: body})
	_ = o.saveDoubtful() // tend tries again
}

func (o *outbox) saveDoubtful() error {
	for len(o.doubtful) > 0 {
		if err := o.transact(func(tx *sql.Tx) error { return insertParcel(tx, o.doubtful[0]) }); err != nil {
			return err
		}
		o.doubtful = o.doubtful[1:]
	}
	return nil
}

// drain sends everything to s. Only the server's failure is its error: the disk's shows in health.
func (o *outbox) drain(s *server) error {
	for {
		p, b := o.oldest()
		if b == nil {
			return nil
		}
		if err := s.write(p.stamp, b); err != nil {
			return err
		}
		o.remove(p)
	}
}

// oldest returns the next parcel to send, stamped, and its batch; or a nil batch.
func (o *outbox) oldest() (p parcel, b *batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.doubtful) > 0 {
		b, _ = unpack(o.doubtful[0]) // this process packed it
		return o.doubtful[0], b
	}
	err := o.transact(func(tx *sql.Tx) error {
		stamped, err := selectParcels(tx, `writer != ''`, 1)
		if err == nil && len(stamped) == 0 {
			stamped, err = seal(tx)
		}
		if err != nil || len(stamped) == 0 {
			return err
		}
		p = stamped[0]
		b, err = unpack(p)
		return err
	})
	if err != nil {
		return parcel{}, nil
	}
	return p, b
}

// seal replaces the oldest parcels that were never sent with a single stamped one, and returns that.
func seal(tx *sql.Tx) ([]parcel, error) {
	unsent, err := selectParcels(tx, `writer = ''`, sealAtOnce)
	if err != nil || len(unsent) == 0 {
		return nil, err
	}
	merged, err := unpack(unsent...)
	if err != nil {
		return nil, err
	}
	sealed := parcel{id: unsent[0].id, stamp: newStamp()}
	if sealed.body, err = pack(merged); err != nil {
		return nil, err
	}
	if _, err := tx.Exec(`DELETE FROM outbox WHERE writer = '' AND id <= ?`, unsent[len(unsent)-1].id); err != nil {
		return nil, err
	}
	return []parcel{sealed}, insertParcel(tx, sealed)
}

func (o *outbox) remove(p parcel) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.doubtful) > 0 && o.doubtful[0].stamp == p.stamp {
		o.doubtful = o.doubtful[1:]
		return
	}
	_ = o.transact(func(tx *sql.Tx) error { // if it stays, it is sent again to no effect
		_, err := tx.Exec(`DELETE FROM outbox WHERE id = ?`, p.id)
		return err
	})
}

func insertParcel(tx *sql.Tx, p parcel) error {
	_, err := tx.Exec(`INSERT INTO outbox VALUES (nullif(?, 0), ?, ?, ?)`, p.id, p.stamp.writer, p.stamp.serial, string(p.body))
	return err
}

func selectParcels(tx *sql.Tx, where string, limit int) ([]parcel, error) {
	rows, err := tx.Query(`SELECT id, writer, serial, body FROM outbox WHERE `+where+` ORDER BY id LIMIT ?`, limit) //nolint:gosec // a constant
	var parcels []parcel
	var p parcel
	err = scan(rows, err, func() { parcels = append(parcels, p) }, &p.id, &p.stamp.writer, &p.stamp.serial, &p.body)
	return parcels, err
}

// transact gives the file up when it fails; tend opens it again.
func (o *outbox) transact(do func(*sql.Tx) error) error {
	if o.file == nil {
		return errors.Join(fmt.Errorf("%s is not open", o.path), o.health.err())
	}
	if err := o.file.transact(do); err != nil {
		o.drop()
		return o.health.note(fmt.Errorf("write %s: %w", o.path, err))
	}
	return nil
}

func (o *outbox) drop() {
	_ = o.file.close() // whatever it committed is safe
	o.file = nil
}

func (o *outbox) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	err := o.saveDoubtful()
	if err != nil {
		err = fmt.Errorf("some spend may never have been stored: %w", err)
	}
	if o.file != nil {
		o.drop()
	}
	return err
}
