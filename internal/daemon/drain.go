package daemon

import (
	"context"
	"errors"
	"sync"
	"time"
)

// closeGrace is how long the last bytes of replies may take to leave, once nothing else is waited for.
const closeGrace = 2 * time.Second

// inFlight counts the open model requests, and lets no more in once it is shut.
type inFlight struct {
	mu    sync.Mutex
	open  int
	empty chan struct{} // made by shut, and closed when open reaches 0
}

func (f *inFlight) enter() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.empty != nil {
		return false
	}
	f.open++
	return true
}

func (f *inFlight) leave() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open--; f.open == 0 && f.empty != nil {
		close(f.empty)
	}
}

// shut returns how many requests are open, and a channel that is closed when they have all left.
func (f *inFlight) shut() (open int, empty <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.empty == nil {
		f.empty = make(chan struct{})
		if f.open == 0 {
			close(f.empty)
		}
	}
	return f.open, f.empty
}

func (f *inFlight) draining() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.empty != nil
}

// Shutdown refuses new model requests and lets the open ones finish, while /health says down, or a successor
// has the port. Those still open when ctx ends get an error event. It fails only if spend or records could not be stored.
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
	open, empty := d.inFlight.shut()
	if open > 0 {
		d.log.Info("finishing open replies before stopping", "open", open)
	}
	offer, withdraw := context.WithCancel(context.WithoutCancel(ctx))
	defer withdraw()
	d.workers.Go(func() { d.offerPort(offer) })
	select {
	case <-empty:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
	defer cancel()
	if open, _ = d.inFlight.shut(); open > 0 {
		d.log.Warn("ending open replies with an error", "open", open)
		d.proxy.Abort()
	}
	// Only closing its connection frees a request whose client neither reads nor sends.
	if err := d.server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		_ = d.server.Close() // it can fail only on the listener, which is closed already
	}
	<-empty
}
