// Package journal keeps the route record of every request in journal.db, off the request's path.
package journal

import (
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/store"
)

const (
	fileName = "journal.db"

	// pause is the rest between writes, during which records gather into a batch.
	pause = 100 * time.Millisecond
	// A write costs as much as some fifty records. So one of busyBatch or more is followed by busyPause as well,
	// which ends early for a troubled record or a fullBatch.
	busyPause, busyBatch, fullBatch = 400 * time.Millisecond, 20, 256
	// retryPause is the rest after a failed write, and between looks at an idle file.
	retryPause = time.Second
	// closingTime is how long Close waits for a file that another process is writing, as during a takeover.
	closingTime = 3 * time.Second
	// lossShown is how long Err reports a lost file, so that a health check can see it.
	lossShown = time.Minute
	// These bound the records of each shelf that wait to be written.
	maxQueued, maxQueuedBytes = 8192, 32 << 20
)

// shelf separates the records that people come looking for from the many that they do not.
// Each has its own queue and its own share of the disk, so that one cannot crowd out the other.
type shelf int

const (
	ordinary shelf = iota
	troubled
	shelves
)

func shelfOf(rec *route.Record) shelf {
	if rec.Diverted || rec.Outcome == route.Failed || rec.Outcome == route.Cut {
		return troubled
	}
	return ordinary
}

// sizeOf is about the memory that a record takes. Its tools are the part that a caller can swell.
func sizeOf(rec *route.Record) int {
	const recordBytes, toolBytes = 1 << 10, 48
	size := recordBytes
	for i := range rec.Tools {
		size += toolBytes + len(rec.Tools[i].Name)
	}
	return size
}

// backlog holds records by shelf, in the order in which their requests ended.
type backlog [shelves][]*route.Record

// Journal writes records in the background. It is safe for concurrent use.
type Journal struct {
	dir  string
	log  *slog.Logger
	wake chan struct{} // a record waits
	rush chan struct{} // those that wait should not wait longer
	stop func()
	done chan struct{}

	mu      sync.Mutex
	queue   backlog
	queued  [shelves]int // its size
	dropped int64
	err     error
	lostAt  time.Time // when the file was found to be gone

	// The rest belongs to the goroutine that writes.
	db    *store.File
	keep  retention
	swept time.Time
}

// Open starts the journal in stateDir. It fails only for a file that a later proxyd wrote:
// other trouble shows in Err, and is retried.
func Open(stateDir string, log *slog.Logger) (*Journal, error) {
	return open(stateDir, log, retention{age: 14 * 24 * time.Hour, shelfBytes: 32 << 20})
}

func open(stateDir string, log *slog.Logger, keep retention) (*Journal, error) {
	stopping := make(chan struct{})
	j := &Journal{
		dir: stateDir, log: log, keep: keep,
		wake: make(chan struct{}, 1), rush: make(chan struct{}, 1), done: make(chan struct{}),
		stop: sync.OnceFunc(func() { close(stopping) }),
	}
	err := j.write(backlog{})
	if _, newer := errors.AsType[*store.NewerError](err); newer {
		return nil, err
	}
	j.report(err)
	go j.run(stopping)
	return j, nil
}

// Add queues a record, which must not change afterwards. It never waits for the disk: a full queue drops the record.
func (j *Journal) Add(rec *route.Record) {
	s, size := shelfOf(rec), sizeOf(rec)
	j.mu.Lock()
	if len(j.queue[s]) < maxQueued && j.queued[s] < maxQueuedBytes {
		j.queue[s], j.queued[s] = append(j.queue[s], rec), j.queued[s]+size
	} else {
		j.dropped++
	}
	urgent := s == troubled || len(j.queue[s]) >= fullBatch
	j.mu.Unlock()
	if signal(j.wake); urgent {
		signal(j.rush)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Err is why the last write failed, or says that the file has lately been lost. It is nil if all is well.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.err == nil && !j.lostAt.IsZero() && time.Since(j.lostAt) < lossShown {
		return fmt.Errorf("%s was deleted or replaced, with its records; new ones are being stored", j.path())
	}
	return j.err
}

func (j *Journal) path() string { return filepath.Join(j.dir, fileName) }

// Dropped counts the records lost to a full queue since Open.
func (j *Journal) Dropped() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.dropped
}

// Reader opens what has been written so far, on a connection that does not hold up the writer.
func (j *Journal) Reader() (*Reader, error) { return OpenReader(j.dir) }

// Close writes what is queued, and says if that failed.
func (j *Journal) Close() error {
	j.stop()
	<-j.done
	return j.err
}

func (j *Journal) run(stopping <-chan struct{}) {
	defer close(j.done)
	for {
		select {
		case <-j.wake:
		case <-time.After(retryPause):
			if j.db != nil && !j.db.Moved() && time.Since(j.swept) < sweepEvery {
				continue
			}
		case <-stopping:
			for began := time.Now(); j.flush() != nil && j.waiting() > 0 && time.Since(began) < closingTime; {
				time.Sleep(pause)
			}
			j.disconnect()
			return
		}
		busy := j.waiting() >= busyBatch
		select {
		case <-j.rush: // it was about those written now
		default:
		}
		if j.flush() != nil {
			rest(retryPause, stopping, nil)
		} else if rest(pause, stopping, nil); busy {
			rest(busyPause, stopping, j.rush)
		}
	}
}

func rest(most time.Duration, stopping, rush <-chan struct{}) {
	select {
	case <-time.After(most):
	case <-stopping:
	case <-rush:
	}
}

func (j *Journal) waiting() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.queue[ordinary]) + len(j.queue[troubled])
}

// flush writes the queue. Records leave it only once they are stored, so a failure keeps them for the next try.
func (j *Journal) flush() error {
	j.mu.Lock()
	taken, sizes := j.queue, j.queued
	j.mu.Unlock()

	err := j.write(taken)
	j.report(err)
	if err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for s, queue := range j.queue {
		left := copy(queue, queue[len(taken[s]):])
		clear(queue[left:])
		j.queue[s], j.queued[s] = queue[:left], j.queued[s]-sizes[s]
	}
	return nil
}

// write connects if need be, and starts afresh after a failure, in case the file was replaced.
func (j *Journal) write(records backlog) (err error) {
	if j.db != nil && j.db.Moved() { // writes to it would succeed, and be lost
		j.log.Error("the journal's file was deleted or replaced; starting anew", "path", j.path())
		j.disconnect()
		j.mu.Lock()
		j.lostAt = time.Now()
		j.mu.Unlock()
	}
	if j.db == nil { // rows are large, and each page of one is a system call
		if j.db, err = store.OpenFile(j.path(), migrations(), "page_size(16384)", "wal_autocheckpoint(250)"); err != nil {
			return err
		}
	}
	if err := j.db.Transact(func(tx *sql.Tx) error { return j.save(tx, records, time.Now()) }); err != nil {
		j.disconnect()
		return fmt.Errorf("write %s: %w", j.path(), err)
	}
	return nil
}

func (j *Journal) disconnect() {
	if j.db != nil {
		_ = j.db.Close() // what was committed is in the log, whether or not closing folds it in
		j.db = nil
	}
}

// report sets Err, and logs only a change.
func (j *Journal) report(err error) {
	j.mu.Lock()
	was, dropped := j.err, j.dropped
	j.err = err
	j.mu.Unlock()
	switch {
	case err != nil && was == nil:
		j.log.Error("the journal cannot be written; requests are still served", "error", err)
	case err == nil && was != nil:
		j.log.Info("the journal is being written again", "records_dropped", dropped)
	}
}
