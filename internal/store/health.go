package store

import (
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// complainEvery keeps a store that fails and recovers at every retry from flooding the log.
const complainEvery = 10 * time.Second

// Health holds a store's current fault, and logs when one begins and ends.
type Health struct {
	Log   *slog.Logger
	Name  string // of the store, in the log
	fault atomic.Pointer[error]

	mu         sync.Mutex
	complained time.Time
	logged     bool // the log's last word is that the store is degraded
}

// Err is the current fault, or nil.
func (h *Health) Err() error {
	if err := h.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// Note records a failure, or with nil that the store passed a full check, and returns err.
func (h *Health) Note(err error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.fault.Store(nil)
		if h.logged {
			h.logged = false
			h.Log.Info(h.Name + " recovered")
		}
		return nil
	}
	h.fault.Store(new(err))
	if !h.logged && time.Since(h.complained) >= complainEvery {
		h.logged, h.complained = true, time.Now()
		h.Log.Error(h.Name+" degraded; retrying", "error", err)
	}
	return err
}

// End makes err the fault of a store that was closed on purpose, and logs nothing.
func (h *Health) End(err error) { h.fault.Store(&err) }
