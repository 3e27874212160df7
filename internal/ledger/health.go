package ledger

import (
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

// complainEvery keeps a store that fails and recovers at every retry from flooding the log.
const complainEvery = 10 * time.Second

var errClosed = errors.New("the ledger is closed")

// health holds a store's current fault, and logs when one begins and ends.
type health struct {
	log   *slog.Logger
	what  string
	fault atomic.Pointer[error]

	mu         sync.Mutex
	complained time.Time
	logged     bool // the log's last word is that the store is degraded
}

func (h *health) err() error {
	if err := h.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// note records a failure, or with nil that the store passed a full check, and returns err.
func (h *health) note(err error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.fault.Store(nil)
		if h.logged {
			h.logged = false
			h.log.Info(h.what + " recovered")
		}
		return nil
	}
	h.fault.Store(new(err))
	if !h.logged && time.Since(h.complained) >= complainEvery {
		h.logged, h.complained = true, time.Now()
		h.log.Error(h.what+" degraded; retrying", "error", err)
	}
	return err
}

func (h *health) end() { h.fault.Store(new(errClosed)) }
