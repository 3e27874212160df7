package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// maintainEvery bounds how long a fault outlasts its cause.
	maintainEvery = 200 * time.Millisecond
	// countGap is the least time between two writes made only for free seats.
	countGap = 20 * time.Millisecond
)

// runUpkeep maintains the store, and writes what Count has left in the book, until ctx ends.
func (l *Ledger) runUpkeep(ctx context.Context) {
	tick := time.NewTicker(maintainEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			_ = l.store.maintain() // reported by Err
			l.warn()
		case <-l.wake:
			l.commit()
			time.Sleep(countGap)
		}
	}
}

func (l *Ledger) finish() error {
	for _, r := range l.book.reservations() {
		l.book.end(r, r.holds[0].charge(), l.now())
	}
	if l.stalled() {
		_ = l.store.maintain() // the last chance for what is in memory
	}
	l.warn()

	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.flush()
	if err != nil {
		err = fmt.Errorf("some spend was never stored: %w", err)
	}
	err = errors.Join(err, l.store.close())
	l.health.End(errors.New("the ledger is closed"))
	return err
}

func (l *Ledger) logLapsed(n int) {
	l.log.Warn("reservations of a stopped process expired and were charged their input", "count", n)
}
