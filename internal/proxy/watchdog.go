package proxy

import (
	"cmp"
	"context"
	"sync"
	"time"

	"proxyd/internal/llm"
)

const (
	// closingTime is how long a seat may take between its stop reason and its last event.
	closingTime = 10 * time.Second
	// pingedSilences is how many of its silences a seat may fill with pings.
	pingedSilences = 4
)

// watchdog hangs up on a seat that takes too long. Until the first content, nothing else moves its deadline.
// From then on any byte ends a silence, whether or not a stage holds the content, but pings alone do so only for a while.
// The timer is not reset for each read, but looks again when it fires.
type watchdog struct {
	mu     sync.Mutex
	cancel context.CancelFunc
	timer  *time.Timer
	fires  time.Time // zero while the timer is idle

	first, silence time.Duration // how long the seat may take over its first content, and over anything after it
	commitBy       time.Time     // zero after commit
	progress       int64
	progressed     time.Time
	closing        bool // the deadline is for all that is left, so that pings cannot hold the ending back

	deadline time.Time // zero while proxyd is not waiting for the seat
	fault    string    // what it means to miss it
	allowed  time.Duration
	overdue  bool // it has been missed, and this is the second look
	failure  *llm.Failure
}

// start returns the context of a seat's request, which has so long to give its first content.
func (w *watchdog) start(ctx context.Context, wait, silence time.Duration) context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	ctx, w.cancel = context.WithCancel(ctx)
	w.first, w.silence = wait, cmp.Or(silence, wait)
	w.commitBy = now.Add(pingedSilences * (w.first + w.silence))
	w.timer, w.fires = time.AfterFunc(wait, w.check), now.Add(wait)
	w.allow(now, wait, "no content within ")
	return ctx
}

// commit lifts the bound on the whole wait.
func (w *watchdog) commit() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.commitBy, w.closing, w.deadline, w.progressed = time.Time{}, false, time.Time{}, time.Now()
}

// listen is called before each wait for the seat, and heard after it. Progress grows with the seat's content.
func (w *watchdog) listen(closing bool, progress int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	committed := w.commitBy.IsZero()
	if w.closing && closing || !closing && !committed && progress == 0 {
		return
	}
	now, silence := time.Now(), w.silence
	if progress > w.progress {
		w.progress, w.progressed, w.overdue = progress, now, false
	}
	w.closing, w.deadline = closing, time.Time{}
	if !committed {
		silence = min(silence, pingedSilences*w.first) // another seat can still answer
		w.allow(w.commitBy.Add(-pingedSilences*(w.first+w.silence)), pingedSilences*(w.first+w.silence), "nothing that could be sent within ")
	}
	if closing {
		w.allow(now, min(silence, closingTime), "silent for ")
		return
	}
	w.allow(now, silence, "silent for ")
	w.allow(w.progressed, pingedSilences*silence, "nothing but pings for ")
}

// heard stops the clock while proxyd itself is busy, as with a slow client.
func (w *watchdog) heard() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.progressed.IsZero() && !w.closing {
		w.deadline = time.Time{}
	}
}

// hurry allows no more than the wait for all that is left.
func (w *watchdog) hurry(wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closing = true
	w.allow(time.Now(), wait, "silent for ")
}

// allow brings the deadline forward to so long after from.
func (w *watchdog) allow(from time.Time, wait time.Duration, fault string) {
	deadline := from.Add(wait)
	if !w.deadline.IsZero() && w.deadline.Before(deadline) {
		return
	}
	w.deadline, w.allowed, w.fault = deadline, wait, fault
	if w.fires.IsZero() || deadline.Before(w.fires) && !w.overdue {
		w.wake(deadline)
	}
}

func (w *watchdog) wake(at time.Time) {
	w.fires = at
	w.timer.Reset(time.Until(at))
}

// check looks twice before it hangs up. The process may have been asleep, with the seat's answer waiting to be read.
func (w *watchdog) check() {
	const glance, overslept = 20 * time.Millisecond, 250 * time.Millisecond
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if slept := now.Sub(w.fires); slept > overslept && !w.fires.IsZero() {
		w.excuse(slept)
	}
	switch w.fires = (time.Time{}); {
	case w.deadline.IsZero():
	case now.Before(w.deadline):
		w.overdue = false
		w.wake(w.deadline)
	case !w.overdue:
		w.overdue = true
		w.wake(now.Add(glance))
	default:
		w.failure = &llm.Failure{Reason: llm.ReasonTimeout, Cause: llm.Unavailable, Detail: w.fault + w.allowed.String()}
		w.cancel()
	}
}

// excuse keeps time that proxyd has lost from counting against the seat, and leaves it a while to be heard.
func (w *watchdog) excuse(lost time.Duration) {
	lost += min(w.allowed, closingTime)
	for _, t := range [...]*time.Time{&w.deadline, &w.commitBy, &w.progressed} {
		if !t.IsZero() {
			*t = t.Add(lost)
		}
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
