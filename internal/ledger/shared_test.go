package ledger_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"proxyd/internal/ledger"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/llm"
)

// flakyStore is a shared store that has room for everything, and adds up the costs that reach it.
type flakyStore struct {
	ledger.Source
	down             atomic.Bool
	queued, received atomic.Int64
}

func costOf(b *ledger.Batch) (sum int64) {
	for _, t := range b.Lines {
		sum += int64(t.Cost)
	}
	return sum
}

func (s *flakyStore) Err() error {
	if s.down.Load() {
		return errors.New("down")
	}
	return nil
}

func (s *flakyStore) Conn() (ledger.Conn, error)  { return s, s.Err() }
func (s *flakyStore) Queue(b *ledger.Batch) error { s.queued.Add(costOf(b)); return nil }
func (s *flakyStore) Write(b *ledger.Batch) error { s.received.Add(costOf(b)); return nil }
func (s *flakyStore) MaintainOutbox() error       { return nil }
func (s *flakyStore) OutboxErr() error            { return nil }
func (s *flakyStore) Loss(time.Time) error        { return nil }
func (s *flakyStore) Close() error                { return nil }

func (s *flakyStore) Drain() error {
	if s.Err() == nil {
		s.received.Add(s.queued.Swap(0))
	}
	return s.Err()
}

func (s *flakyStore) Lines(context.Context, string, string) (ledger.Lines, error) { return nil, nil }
func (s *flakyStore) Overdue(context.Context, time.Time) ([]ledger.StoredHold, error) {
	return nil, nil
}
func (s *flakyStore) Expire([]ledger.StoredHold, time.Time) (int, error) { return 0, nil }

func (s *flakyStore) Reserve(_ string, caps []ledger.Cap, _ []ledger.StoredHold, _ time.Time) ([]ledger.Balance, error) {
	return make([]ledger.Balance, len(caps)), nil
}

func TestCapsReopenOnlyOnceTheSharedStoreHasCaughtUp(t *testing.T) {
	t.Parallel()
	shared := &flakyStore{}
	l, err := ledger.Open(ledger.Options{Shared: shared})
	lt.Same(t, err, nil)
	defer func() { lt.Same(t, l.Close(), nil) }()
	capped := ledger.Hold{Account: lt.Under(lt.Capped("a", llm.NoCap), ledger.SeatCap, "paid", 100)}

	shared.down.Store(true)
	_, err = l.Reserve(capped)
	lt.Same(t, errors.Is(err, ledger.ErrUnavailable), true)
	r, err := l.Reserve(ledger.Hold{Account: lt.Capped("a", llm.NoCap)})
	lt.Same(t, err, nil)
	r.Settle(lt.Usage(), 20)
	lt.Same(t, shared.queued.Load(), 20)

	shared.down.Store(false)
	lt.Eventually(t, "a capped account is admitted", func() bool {
		_, err := l.Reserve(capped)
		return err == nil
	})
	lt.Same(t, shared.received.Load(), 20)
}
