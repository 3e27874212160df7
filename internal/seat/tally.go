package seat

import (
	"math/bits"
	"sync"
	"time"
)

// tally counts a seat's attempts.
type tally struct {
	mu         sync.Mutex
	attempts   int64
	failed     uint64 // a bit for each recent attempt
	answeredAt time.Time
}

func (t *tally) succeed(now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attempts, t.failed, t.answeredAt = t.attempts+1, t.failed<<1, now
}

func (t *tally) fail() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.attempts, t.failed = t.attempts+1, t.failed<<1|1
}

func (t *tally) read() (attempts int64, errorRatePct float64, answeredAt time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.attempts, float64(1000*int64(bits.OnesCount64(t.failed))/min(max(t.attempts, 1), 64)) / 10, t.answeredAt
}
