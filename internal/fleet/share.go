package fleet

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/valkey-io/valkey-go"

	"proxyd/internal/ledger"
	"proxyd/internal/store"
)

// restoreAtOnce is how many lines of a share go in one batch.
const restoreAtOnce = 500

var errEmptied = errors.New("the shared store was emptied: each node is sending its own spend of this month again, and any other is lost")

// origin is a store, at one epoch.
type origin struct{ store, epoch string }

// share is this node's part of the fleet's spend. It is kept in ledger.db under the store's epoch, and a row of any other
// epoch is one that the store has lost. Only what the store has acknowledged is kept, so nothing is ever restored twice.
type share struct {
	unsaved map[origin]ledger.Lines

	seen       origin // the last one
	reconciled string // the month for which the file is known to agree with it
	loss       store.Loss
}

// checkEpoch fails if the store has been emptied since the connection was made.
func (c *conn) checkEpoch() error {
	ctx, done := c.begin(context.Background(), callTimeout)
	defer done()
	epoch, err := c.client.Do(ctx, c.client.B().Get().Key(epochKey).Build()).ToString()
	if (err == nil || valkey.IsValkeyNil(err)) && epoch != c.epoch {
		return errors.New("the store has lost its keys")
	}
	return err
}

// origin tells one store's epochs from another's, so that a node moved between two does not carry spend over.
func (c *conn) origin() origin {
	return origin{c.address.option.InitAddress[0] + "/" + decimal(c.address.option.SelectDB), c.epoch}
}

func (o *outbox) Loss(now time.Time) error { return o.share.loss.Err(now) }

// remember adds to the share what the store has taken. With no disk to go to, that is bounded.
func (o *outbox) remember(at origin, lines ledger.Lines) {
	const mostUnsaved = 50_000
	o.mu.Lock()
	defer o.mu.Unlock()
	if at != o.share.seen { // an answer that was slower than the news of its loss
		o.share.reconciled = ""
	}
	if o.share.unsaved == nil {
		o.share.unsaved = map[origin]ledger.Lines{}
	}
	if o.share.unsaved[at] == nil {
		o.share.unsaved[at] = ledger.Lines{}
	}
	if unsaved := o.share.unsaved[at]; len(unsaved) < mostUnsaved {
		for l, t := range lines {
			unsaved.Add(l, t)
		}
	}
}

func (o *outbox) saveShare() error {
	if o.share.unsaved == nil {
		return nil
	}
	err := o.transact(func(tx *sql.Tx) error {
		insert, err := tx.Prepare(`INSERT INTO share VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?) ` + ledger.AddOnConflict) //nolint:gosec // a constant
		if err != nil {
			return err
		}
		defer func() { _ = insert.Close() }()
		for at, lines := range o.share.unsaved {
			for l, t := range lines {
				if _, err := insert.Exec(append([]any{at.store, at.epoch}, ledger.LineValues(l, t)...)...); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err == nil {
		o.share.unsaved = nil
	}
	return err
}

// reconcile moves to the outbox all of this month's share that the store has lost. If the disk fails, the next call tries again.
func (o *outbox) reconcile(at origin, now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s, month := &o.share, ledger.MonthOf(ledger.DayOf(now))
	if s.seen == at && s.reconciled == month {
		return
	}
	s.reconciled = ""
	var lost ledger.Lines
	if o.saveShare() == nil && o.transact(func(tx *sql.Tx) (err error) {
		lost, err = requeueLost(tx, at, month)
		return err
	}) == nil {
		s.reconciled = month
	}
	if s.seen != at && s.seen != (origin{}) || len(lost) > 0 {
		s.loss.Note(o.health.Log, errEmptied, now)
	}
	s.seen = at
}

func requeueLost(tx *sql.Tx, at origin, month string) (ledger.Lines, error) {
	if _, err := tx.Exec(`DELETE FROM share WHERE day < ?`, month); err != nil {
		return nil, err
	}
	lost, err := ledger.ScanLines(tx.Query(`DELETE FROM share WHERE store = ? AND epoch != ? RETURNING `+ledger.LineColumns, at.store, at.epoch)) //nolint:rowserrcheck // ScanLines does
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(slices.Collect(maps.Keys(lost)), restoreAtOnce) {
		b := ledger.NewBatch()
		for _, l := range some {
			b.Lines[l] = lost[l]
		}
		if err := insertEntry(tx, pack(newStamp(), b)); err != nil {
			return nil, err
		}
	}
	return lost, nil
}
