package ledger

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
)

const (
	// tendEvery bounds how stale another node's cooldowns are, and how long a fault outlasts its cause.
	tendEvery = 200 * time.Millisecond
	// countGap is the least time between two writes made only for free seats.
	countGap = 20 * time.Millisecond
)

// commit returns when what is now in the book has been offered to the store. The first caller to
// arrive leads: it writes one batch for all who join it before its turn at the store comes.
func (l *Ledger) commit() {
	if l.stalled() {
		return
	}
	wait, busy := l.book.join()
	if wait != nil {
		<-wait
		return
	}
	if busy {
		runtime.Gosched() // requests that are ready to settle can then share this commit
	}
	l.writing.Lock()
	followers := l.book.depart()
	if !l.stalled() {
		_ = l.flush() // kept in the book, and reported by Err
	}
	l.writing.Unlock()
	if followers != nil {
		close(followers)
	}
}

// stalled reports that there is nowhere to write, so requests leave the retries to the upkeep.
func (l *Ledger) stalled() bool {
	return l.health.err() != nil && (l.fleet == nil || l.fleet.outbox.health.err() != nil)
}

// join returns what a follower waits on. To the leader it returns nil, and whether others may yet join.
func (b *book) join() (wait <-chan struct{}, busy bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.led {
		b.led = true
		return nil, len(b.open) > 0
	}
	if b.committed == nil {
		b.committed = make(chan struct{})
	}
	return b.committed, false
}

// depart ends a group, and returns what its leader must close to let the followers go.
func (b *book) depart() chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	followers := b.committed
	b.led, b.committed = false, nil
	return followers
}

// flush moves the pending batch to the store, or leaves it in the book. The caller holds l.writing.
func (l *Ledger) flush() error {
	b := l.book.take()
	if !b.owes() && len(b.leased) == 0 {
		return nil
	}
	err := l.store.write(b)
	if err != nil {
		l.book.putBack(b)
	}
	return err
}

func (l *Ledger) keepUp(ctx context.Context) {
	tick := time.NewTicker(tendEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
			_ = l.store.tend() // reported by Err
			l.warn()
		case <-l.wake:
			l.commit()
			time.Sleep(countGap)
		}
	}
}

func (l *Ledger) finish() error {
	for _, r := range l.book.reservations() {
		l.book.end(r, r.hold.charge(), l.now())
	}
	if l.stalled() {
		_ = l.store.tend() // the last chance for what is in memory
	}
	l.warn()

	l.writing.Lock()
	defer l.writing.Unlock()
	err := l.flush()
	if err != nil {
		err = fmt.Errorf("some spend was never stored: %w", err)
	}
	err = errors.Join(err, l.store.close())
	l.health.end()
	return err
}
