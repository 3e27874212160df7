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
	// retryPause is the rest after a failed write.
	retryPause = time.Second
	// maxQueued bounds the records of each shelf that wait to be written.
	maxQueued = 8192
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

// backlog holds records by shelf, in the order in which their requests ended.
type backlog [shelves][]*route.Record

// Journal writes records in the background. It is safe for concurrent use.
type Journal struct {
	dir  string
	log  *slog.Logger
	wake chan struct{}
	stop func()
	done chan struct{}

	mu      sync.Mutex
	queue   backlog
	dropped int64
	err     error

	// The rest belongs to the goroutine that writes.
	db    *sql.DB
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
		wake: make(chan struct{}, 1), done: make(chan struct{}),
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
	s := shelfOf(rec)
	j.mu.Lock()
	if len(j.queue[s]) < maxQueued {
		j.queue[s] = append(j.queue[s], rec)
	} else {
		j.dropped++
	}
	j.mu.Unlock()
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// Err is why the last write failed, or nil.
func (j *Journal) Err() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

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
	return j.Err()
}

func (j *Journal) run(stopping <-chan struct{}) {
	defer close(j.done)
	for {
		idle := sweepEvery
		if j.Err() != nil {
			idle = retryPause
		}
		select {
		case <-j.wake:
		case <-time.After(idle):
		case <-stopping:
			j.flush()
			j.disconnect()
			return
		}
		rest := pause
		if !j.flush() {
			rest = retryPause
		}
		select {
		case <-time.After(rest):
		case <-stopping:
		}
	}
}

// flush writes the queue. Records leave it only once they are stored, so a failure keeps them for the next try.
func (j *Journal) flush() (ok bool) {
	j.mu.Lock()
	taken := j.queue
	j.mu.Unlock()

	err := j.write(taken)
	j.report(err)
	if err != nil {
		return false
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	for s, queue := range j.queue {
		left := copy(queue, queue[len(taken[s]):])
		clear(queue[left:])
		j.queue[s] = queue[:left]
	}
	return true
}

// write connects if need be, and starts afresh after a failure, in case the file was replaced.
func (j *Journal) write(records backlog) (err error) {
	if j.db == nil {
		if j.db, err = store.Open(filepath.Join(j.dir, fileName), migrations()); err != nil {
			return err
		}
	}
	if err := j.commit(records, time.Now()); err != nil {
		j.disconnect()
		return fmt.Errorf("write %s: %w", filepath.Join(j.dir, fileName), err)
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
