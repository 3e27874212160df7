package store

import (
	"log/slog"
	"sync/atomic"
	"time"
)

// LossShownFor is long enough for a monitor to see a loss.
const LossShownFor = 5 * time.Minute

// Loss remembers that a store lost what it held. Unlike a fault in Health it stops nothing, since the store works again.
type Loss struct{ last atomic.Pointer[loss] }

type loss struct {
	err   error
	until time.Time
}

// Note logs a loss, and has Err return it for a while.
func (l *Loss) Note(log *slog.Logger, err error, now time.Time) {
	log.Warn(err.Error())
	l.last.Store(&loss{err, now.Add(LossShownFor)})
}

// Err is the last loss, if it is recent.
func (l *Loss) Err(now time.Time) error {
	if last := l.last.Load(); last != nil && now.Before(last.until) {
		return last.err
	}
	return nil
}
