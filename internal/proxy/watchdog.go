package proxy

import (
	"cmp"
	"context"
	"sync"
	"time"

	"proxyd/internal/llm"
)

// closingTime is how long a seat may take between its stop reason and its last event.
const closingTime = 10 * time.Second

// watchdog hangs up on a seat that takes too long. Before commit only content moves its deadline. After it, the
// deadline runs only while the relay waits on the seat, and moves with every read; the timer is not
// reset each time, but looks again when it fires.
type watchdog struct {
	mu             sync.Mutex
	cancel         context.CancelFunc
	timer          *time.Timer
	deadline       time.Time // zero while the relay is not waiting
	fires          time.Time
	allowed        time.Duration
	first, silence time.Duration // how long the seat may take over content before commit, and over anything after it
	committed      bool
	progress       int
	closing        bool // the deadline is for all that is left, so that pings cannot hold the ending back
	failure        *llm.Failure
}

// start returns the context of a seat's request, which has so long to give its first content.
func (w *watchdog) start(ctx context.Context, wait, silence time.Duration) context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	ctx, w.cancel = context.WithCancel(ctx)
	w.deadline, w.allowed, w.first, w.silence = time.Now().Add(wait), wait, wait, cmp.Or(silence, wait)
	w.timer, w.fires = time.AfterFunc(wait, w.check), w.deadline
	return ctx
}

// commit swaps the deadline for a limit on silence.
func (w *watchdog) commit() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.committed, w.closing, w.deadline = true, false, time.Time{}
}

// listen is called before each wait for the seat, and heard after it. A seat whose progress has grown
// is alive, even if all that it has sent is being held.
func (w *watchdog) listen(closing bool, progress int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closing && closing {
		return
	}
	if w.committed || w.closing || progress > w.progress {
		w.deadline = time.Time{}
	}
	switch w.closing, w.progress = closing, progress; {
	case closing:
		w.shorten(min(w.silence, closingTime))
	case w.committed:
		w.shorten(w.silence)
	default:
		w.shorten(w.first)
	}
}

func (w *watchdog) heard() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.committed && !w.closing {
		w.deadline = time.Time{}
	}
}

// hurry allows no more than the wait for all that is left.
func (w *watchdog) hurry(wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = true
	w.shorten(wait)
}

func (w *watchdog) shorten(wait time.Duration) {
	deadline := time.Now().Add(wait)
	if !w.deadline.IsZero() && w.deadline.Before(deadline) {
		return
	}
	if w.deadline, w.allowed = deadline, wait; w.fires.IsZero() || deadline.Before(w.fires) {
		w.timer.Reset(wait)
		w.fires = deadline
	}
}

func (w *watchdog) check() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fires = w.deadline
	switch left := time.Until(w.deadline); {
	case w.deadline.IsZero():
	case left > 0:
		w.timer.Reset(left)
	default:
		detail := "no content within "
		if w.committed {
			detail = "silent for "
		}
		w.failure = &llm.Failure{Reason: llm.ReasonTimeout, Cause: llm.Unavailable, Detail: detail + w.allowed.String()}
		w.cancel()
	}
}

// expired returns the timeout, if the watchdog has hung up.
func (w *watchdog) expired() *llm.Failure {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failure
}

// stop ends the watch and the seat's request.
func (w *watchdog) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.timer != nil {
		w.timer.Stop()
		w.deadline = time.Time{}
		w.cancel()
	}
}
