package ledger

import (
	"errors"
	"log/slog"
	"sync/atomic"
)

var errClosed = errors.New("the ledger is closed")

// health holds a store's current fault, and logs when one begins and ends.
type health struct {
	log   *slog.Logger
	what  string
	fault atomic.Pointer[error]
}

func (h *health) err() error {
	if err := h.fault.Load(); err != nil {
		return *err
	}
	return nil
}

// note records the outcome of a full check of the store, or a failure, and returns it.
func (h *health) note(err error) error {
	if err == nil {
		if h.fault.Swap(nil) != nil {
			h.log.Info(h.what + " recovered")
		}
		return nil
	}
	fault := err
	if h.fault.Swap(&fault) == nil {
		h.log.Error(h.what+" degraded; retrying", "error", err)
	}
	return err
}

func (h *health) end() {
	fault := errClosed
	h.fault.Store(&fault)
}
