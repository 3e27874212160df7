package ledger

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"proxyd/internal/llm"
)

// localStore is the backend of one machine. The book has the balances, and the file is their record.
// Its fields belong to Ledger.writing.
type localStore struct {
	ledger   *Ledger
	stateDir string
	file     *file // nil if it could not be opened, or was closed
	tab      ownTab
	written  time.Time // when the file last was

	loaded     fileState // when the book's balances were last read from it
	othersHold bool      // another process has holds in the file
	rescued    Lines     // from a file that is gone, until there is another
}

// fileState tells whether the balances need reading again. Its zero value matches no real one.
type fileState struct {
	revision int64
	day      string
}

func (s *localStore) reserve(r *Reservation, now time.Time) error {
	return s.ledger.book.reserve(r, now)
}

func (s *localStore) balances(caps []Cap, now time.Time) ([]Balance, error) {
	return s.ledger.book.balances(caps, now), nil
}

func (s *localStore) write(b *Batch) error { return s.writeWith(b) }

func (s *localStore) writeWith(b *Batch, tabs ...tab) error {
	if s.file == nil {
		return s.ledger.health.Err()
	}
	refunded, err := s.file.write(b, tabs...)
	if err != nil {
		return s.ledger.health.Note(fmt.Errorf("write %s: %w", s.file.disk.Path, err))
	}
	if s.written = time.Now(); refunded {
		s.loaded = fileState{}
	}
	return nil
}

// putOnTab is only for a file that was written moments ago. A quiet daemon's spend is all in the file, for any program to read.
func (s *localStore) putOnTab() bool {
	l := s.ledger
	l.writing.Lock()
	defer l.writing.Unlock()
	if s.file == nil || time.Since(s.written) > maintainEvery {
		return false
	}
	b := l.book.take()
	if b.Owes() && !s.tab.add(b) {
		l.book.putBack(b)
		return false
	}
	return true
}

// postTabs moves into the file what is on the tabs of all processes, living or dead.
func (s *localStore) postTabs() error {
	tabs, readErr := s.tab.withOthers()
	if len(tabs) > 0 {
		if err := s.writeWith(NewBatch(), tabs...); err != nil {
			return err
		}
	}
	s.tab.remove()
	for _, t := range tabs {
		if t.owner != s.tab.owner {
			s.loaded = fileState{}
		}
		if t.abandoned {
			_ = os.Remove(tabPath(s.stateDir, t.owner)) // or it is tried again
		}
	}
	return readErr
}

func (s *localStore) maintain() error {
	l := s.ledger
	l.writing.Lock()
	defer l.writing.Unlock()
	now := l.now()

	// A connection remembers that its file was read-only, so every retry starts afresh.
	reopen := s.file == nil || l.health.Err() != nil || s.file.disk.Moved()
	if reopen {
		if err := s.reopen(now); err != nil {
			return l.health.Note(err)
		}
	}
	l.book.renew(now, reopen)
	if err := l.flush(); err != nil {
		return err
	}
	if err := s.postTabs(); err != nil {
		return l.health.Note(err)
	}
	if err := s.refresh(now); err != nil {
		return l.health.Note(fmt.Errorf("%s: %w", s.file.disk.Path, err))
	}
	return l.health.Note(nil)
}

func (s *localStore) reopen(now time.Time) (err error) {
	if s.file != nil && s.file.disk.Moved() { // it can still be read while it is open
		s.rescued, _ = s.file.Lines(context.Background(), "0", "9") // as much as can be
	}
	_ = s.closeFile() // whatever it committed is safe
	if s.file, err = openFile(s.stateDir); err != nil {
		return err
	}
	if err := s.restore(now); err != nil {
		return err
	}
	s.loaded, s.othersHold = fileState{}, true
	today, err := s.file.Lines(context.Background(), DayOf(now), DayOf(now))
	s.ledger.book.admitStored(today, now)
	return err
}

// restore gives a new file the spend of the one that it replaces. A file with spend of its own, such as a backup, is left as it is.
func (s *localStore) restore(now time.Time) error {
	if len(s.rescued) == 0 {
		return nil
	}
	restored, err := s.file.fillIfNew(s.rescued)
	if err != nil {
		return errors.Join(fmt.Errorf("write %s: %w", s.file.disk.Path, err), s.closeFile())
	}
	s.rescued = nil
	what := "was replaced while in use, and spend is now what the new file says"
	if restored {
		what = "was deleted while in use, and has been made again with its spend"
	}
	s.ledger.loss.Note(s.ledger.log, fmt.Errorf("%s %s", s.file.disk.Path, what), now)
	return nil
}

// refresh brings into the book what other processes, living or dead, have left in the file.
func (s *localStore) refresh(now time.Time) error {
	book := s.ledger.book
	if s.othersHold {
		n, err := s.file.expire(book.owner, now)
		if err != nil {
			return err
		}
		if n > 0 {
			s.ledger.logLapsed(n)
			s.loaded = fileState{}
		}
	}
	revision, err := s.file.revision()
	state := fileState{revision, DayOf(now)}
	if err != nil || state == s.loaded {
		return err
	}
	// Holds are read first: one that is settled between the two reads counts twice for a moment, not never.
	holds, err := s.file.othersHolds(book.owner)
	if err != nil {
		return err
	}
	spent, err := s.file.Spent(context.Background(), state.day)
	if err != nil {
		return err
	}
	reserved := map[CapID]llm.Micros{}
	for _, h := range holds {
		reserved[h.Line.Cap] += h.Worst
	}
	book.replaceBalances(spent, reserved)
	s.loaded, s.othersHold = state, len(holds) > 0
	return nil
}

// close leaves a tab that it cannot post to the next daemon.
func (s *localStore) close() (err error) {
	if s.file != nil && len(s.tab.text) > 0 {
		if err = s.postTabs(); err != nil {
			err = fmt.Errorf("the latest spend waits in %s for the next daemon: %w", tabPath(s.stateDir, s.tab.owner), err)
		}
	}
	s.tab.close()
	return errors.Join(err, s.closeFile())
}

func (s *localStore) closeFile() error {
	f := s.file
	if f == nil {
		return nil
	}
	s.file = nil
	return f.Close()
}

func (s *localStore) source() Source {
	if s.file == nil {
		return noSource{s.ledger.health.Err()}
	}
	return tabbedFile{s.file, s.tab.withOthers}
}
