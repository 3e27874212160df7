package alert

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"proxyd/internal/config"
)

const (
	queueLength  = 64
	tries        = 8 // over about two minutes
	longestRetry = time.Minute
	// flushTime is how long the exit waits for alerts that are still on their way.
	flushTime = time.Second
)

// outbox has a queue for each hook, so that a dead one holds up no other. One goroutine at a time may use it.
type outbox struct {
	log        *slog.Logger
	firstRetry time.Duration
	queues     map[hook]*queue
	senders    sync.WaitGroup
}

type queue struct {
	alerts chan alert
	on     []string
	log    *slog.Logger
	stop   context.CancelFunc
}

// follow keeps the queues of the hooks that the config still lists, and drops the others.
func (o *outbox) follow(listed []config.Alert) {
	next := map[hook]*queue{}
	for i, entry := range listed {
		h := hook{entry.URL, entry.Format}
		if next[h] == nil {
			if next[h] = o.queues[h]; next[h] == nil {
				next[h] = o.start(h, o.log.With("hook", i+1, "format", h.format))
			}
			next[h].on = nil
		}
		next[h].on = append(next[h].on, entry.On...)
	}
	for h, q := range o.queues {
		if next[h] == nil {
			q.stop()
			close(q.alerts)
		}
	}
	o.queues = next
}

func (o *outbox) start(h hook, log *slog.Logger) *queue {
	ctx, stop := context.WithCancel(context.Background())
	q := &queue{alerts: make(chan alert, queueLength), log: log, stop: stop}
	o.senders.Go(func() {
		defer stop()
		for a := range q.alerts {
			if err := o.deliver(ctx, h, a); err != nil {
				log.Warn("an alert was not delivered", "event", a.Event, "error", err)
			}
		}
	})
	return q
}

// send makes room in a full queue by dropping its oldest, so that the last word on a subject is the true one.
func (o *outbox) send(a alert) {
	for _, q := range o.queues {
		if !slices.Contains(q.on, a.Event) {
			continue
		}
		if len(q.alerts) == cap(q.alerts) {
			select {
			case oldest := <-q.alerts:
				q.log.Warn("an alert was dropped from a full queue", "event", oldest.Event)
			default:
			}
		}
		q.alerts <- a
	}
}

func (o *outbox) deliver(ctx context.Context, h hook, a alert) error {
	for try := 0; ; try++ {
		err, wait := h.post(ctx, a), o.firstRetry<<try
		refused, answered := errors.AsType[*refusedError](err)
		if err == nil || try == tries-1 || answered && refused.isFinal() {
			return err
		}
		if answered {
			wait = max(wait, refused.retryAfter)
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(min(wait, longestRetry)):
		}
	}
}

func (o *outbox) close() {
	for _, q := range o.queues {
		close(q.alerts)
		defer time.AfterFunc(flushTime, q.stop).Stop()
	}
	o.senders.Wait()
}
