package ledger

import "runtime"

// commit returns when what is now in the book has been offered to the store. All who arrive before
// a group's turn at the store comes share one batch.
func (l *Ledger) commit() {
	if l.stalled() || l.store.putOnTab() {
		return
	}
	committed, first := l.book.joinGroup()
	if first {
		l.groups <- struct{}{} // it has room, since the group before was closed
	}
	select {
	case <-committed:
	case <-l.stopping: // Close stores what is left
	}
}

// commitGroups has a goroutine to itself. On a request's, SQLite would double a stack that lasts as long as the client's connection.
func (l *Ledger) commitGroups() {
	for {
		select {
		case <-l.groups:
			l.commitGroup()
		case <-l.stopping:
			return
		}
	}
}

func (l *Ledger) commitGroup() {
	if l.book.busy() {
		runtime.Gosched() // requests that are ready to settle can then share this commit
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	defer close(l.book.closeGroup())
	if !l.stalled() {
		_ = l.flush() // kept in the book, and reported by Err
	}
}

// stalled reports that there is nowhere to write, so requests leave the retries to the upkeep.
func (l *Ledger) stalled() bool {
	return l.health.Err() != nil && (l.shared == nil || l.shared.OutboxErr() != nil)
}

// joinGroup returns what the next group waits on, and whether the caller is its first member.
func (b *book) joinGroup() (committed <-chan struct{}, first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if first = b.committed == nil; first {
		b.committed = make(chan struct{})
	}
	return b.committed, first
}

func (b *book) busy() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.open) > 0
}

// closeGroup ends a group, and returns what must be closed to let its members go.
func (b *book) closeGroup() chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	committed := b.committed
	b.committed = nil
	return committed
}

// flush moves the pending batch to the store, or leaves it in the book. The caller holds l.writing.
func (l *Ledger) flush() error {
	b := l.book.take()
	if !b.Owes() && len(b.Leased) == 0 {
		return nil
	}
	err := l.store.write(b)
	if err != nil {
		l.book.putBack(b)
	}
	return err
}
