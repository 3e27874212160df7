package ledger

import (
	"context"
	"fmt"
	"time"

	"proxyd/internal/llm"
)

// embedded is the backend of one machine. The book has the balances, and the file is their record.
// Its fields belong to Ledger.writing.
type embedded struct {
	ledger *Ledger
	path   string
	file   *file // nil if it could not be opened, or was closed

	loaded    stateOfFile // when the book's balances were last read from it
	strangers bool        // another process has holds in the file
}

// stateOfFile tells whether the balances need reading again. Its zero value matches no real one.
type stateOfFile struct {
	revision int64
	day      string
}

func (e *embedded) balance(allowance string, now time.Time) (Balance, error) {
	return e.ledger.book.balance(allowance, now), nil
}

func (e *embedded) write(b *batch) error {
	if e.file == nil {
		return e.ledger.health.err()
	}
	refunded, err := e.file.write(b)
	if err != nil {
		return e.ledger.health.note(fmt.Errorf("write %s: %w", e.path, err))
	}
	if refunded {
		e.loaded = stateOfFile{}
	}
	return nil
}

func (e *embedded) tend() error {
	l := e.ledger
	l.writing.Lock()
	defer l.writing.Unlock()
	now := l.now()

	// A connection remembers that its file was read-only, so every retry starts afresh.
	reopen := e.file == nil || l.health.err() != nil || e.file.moved()
	if reopen {
		if err := e.reopen(now); err != nil {
			return l.health.note(err)
		}
	}
	l.book.renew(now, reopen)
	if err := l.flush(); err != nil {
		return err
	}
	if err := e.refresh(now); err != nil {
		return l.health.note(fmt.Errorf("%s: %w", e.path, err))
	}
	return l.health.note(nil)
}

func (e *embedded) reopen(now time.Time) (err error) {
	_ = e.close() // whatever it committed is safe
	if e.file, err = openFile(e.path); err != nil {
		return err
	}
	e.loaded, e.strangers = stateOfFile{}, true
	today, err := e.file.lines(context.Background(), dayOf(now), dayOf(now))
	e.ledger.book.learn(today, now)
	return err
}

// refresh brings into the book what other processes, living or dead, have left in the file.
func (e *embedded) refresh(now time.Time) error {
	book := e.ledger.book
	if e.strangers {
		n, err := e.file.expire(book.owner, now)
		if err != nil {
			return err
		}
		if n > 0 {
			e.ledger.logLapsed(n)
			e.loaded = stateOfFile{}
		}
	}
	revision, err := e.file.revision()
	state := stateOfFile{revision, dayOf(now)}
	if err != nil || state == e.loaded {
		return err
	}
	// Holds are read first: one that is settled between the two reads counts twice for a moment, not never.
	holds, err := e.file.strangers(book.owner)
	if err != nil {
		return err
	}
	spent, err := e.file.spent(context.Background(), state.day)
	if err != nil {
		return err
	}
	reserved := map[string]llm.Micros{}
	for _, h := range holds {
		reserved[h.Line.Allowance] += h.Worst
	}
	book.rebase(spent, reserved)
	e.loaded, e.strangers = state, len(holds) > 0
	return nil
}

func (l *Ledger) logLapsed(n int) {
	l.log.Warn("reservations of a stopped process expired and were charged their input", "count", n)
}

func (e *embedded) close() error {
	f := e.file
	if f == nil {
		return nil
	}
	e.file = nil
	return f.close()
}

func (e *embedded) lines(ctx context.Context, from, to string) (lines, error) {
	if e.file == nil {
		return nil, e.ledger.health.err()
	}
	return e.file.lines(ctx, from, to)
}

func (e *embedded) spent(ctx context.Context, day string) (spentBy, error) {
	if e.file == nil {
		return nil, e.ledger.health.err()
	}
	return e.file.spent(ctx, day)
}

func (e *embedded) reserved(ctx context.Context) (map[payer]llm.Micros, error) {
	if e.file == nil {
		return nil, e.ledger.health.err()
	}
	return e.file.reserved(ctx)
}
