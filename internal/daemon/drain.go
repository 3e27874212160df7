package daemon

import (
	"context"
	"errors"
	"sync"
	"time"
)

// closeGrace is how long the last bytes of replies may take to leave, once nothing else is waited for.
const closeGrace = 2 * time.Second

// gate counts the open model requests, and lets no more in once it is shut.
type gate struct {
	mu    sync.Mutex
	open  int
	empty chan struct{} // made by shut, and closed when open reaches 0
}

func (g *gate) enter() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.empty != nil {
		return false
	}
	g.open++
	return true
}

func (g *gate) leave() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open--; g.open == 0 && g.empty != nil {
		close(g.empty)
	}
}

// shut returns how many requests are open, and a channel that is closed when they have all left.
func (g *gate) shut() (open int, empty <-chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.empty == nil {
		g.empty = make(chan struct{})
		if g.open == 0 {
			close(g.empty)
		}
	}
	return g.open, g.empty
}

func (g *gate) draining() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.empty != nil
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
	open, empty := d.gate.shut()
	if open > 0 {
		d.log.Info("finishing open replies before stopping", "open", open)
	}
	select {
	case <-empty:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeGrace)
	defer cancel()
	if open, _ = d.gate.shut(); open > 0 {
		d.log.Warn("ending open replies with an error", "open", open)
		d.proxy.Abort()
	}
	// Only closing its connection frees a request whose client neither reads nor sends.
	if err := d.server.Shutdown(grace); errors.Is(err, context.DeadlineExceeded) {
		_ = d.server.Close() // it can fail only on the listener, which is closed already
	}
	<-empty
}
