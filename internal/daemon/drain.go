package daemon

import (
	"context"
	"errors"
	"sync"
	"time"
)

// closeGrace is how long the last bytes of replies may take to leave, once nothing else is waited for.
const closeGrace = 2 * time.Second

// door counts the open model requests, and lets no more in once it is shut.
type door struct {
	mu    sync.Mutex
	open  int
	empty chan struct{} // made by shut, and closed when open reaches 0
}

func (d *door) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.empty != nil {
		return false
	}
	d.open++
	return true
}

func (d *door) leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.open--; d.open == 0 && d.empty != nil {
		close(d.empty)
	}
}

// shut returns how many requests are open, and a channel that is closed when they have all left.
func (d *door) shut() (open int, empty <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.empty == nil {
		d.empty = make(chan struct{})
		if d.open == 0 {
			close(d.empty)
		}
	}
	return d.open, d.empty
}

func (d *door) draining() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.empty != nil
}

// Shutdown refuses new model requests and lets the open ones finish, while /health says down. Those
// still open when ctx ends get an error event. It fails only if spend or records could not be stored.
// Later calls wait for the first and return its result.
func (d *Daemon) Shutdown(ctx context.Context) error {
	d.shutdown.Do(func() {
		d.drain(ctx)
		d.stopWatching()
		d.workers.Wait()
		d.reloading.Lock() // a Reload that began before the drain still uses the seats
		defer d.reloading.Unlock()
		d.shutdownErr = d.closeParts()
		d.log.Info("stopped")
	})
	return d.shutdownErr
}

func (d *Daemon) drain(ctx context.Context) {
	open, empty := d.door.shut()
	if open > 0 {
		d.log.Info("finishing open replies before stopping", "open", open)
	}
	select {
	case <-empty:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
	defer cancel()
	if open, _ = d.door.shut(); open > 0 {
		d.log.Warn("ending open replies with an error", "open", open)
		d.proxy.Abort()
	}
	// Only closing its connection frees a request whose client neither reads nor sends.
	if err := d.server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		_ = d.server.Close() // it can fail only on the listener, which is closed already
	}
	<-empty
}
