package ledger

import (
	"sync"
	"time"

	"proxyd/internal/llm"
)

// warnings says once a period that an allowance has used 80% of a cap. Its maps have config entries for keys.
type warnings struct {
	mu      sync.Mutex
	watched map[string]Caps // charged since the last look

	given map[warningKey]warning // belongs to the upkeep
}

type warningKey struct{ allowance, period string }

// warning includes the cap, so that a raised one gets a warning of its own.
type warning struct {
	limit  llm.Micros
	resets time.Time
}

func (w *warnings) watch(allowance string, caps Caps) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.watched == nil {
		w.watched = map[string]Caps{}
	}
	w.watched[allowance] = caps
}

func (w *warnings) take() map[string]Caps {
	w.mu.Lock()
	defer w.mu.Unlock()
	watched := w.watched
	w.watched = nil
	return watched
}

func (l *Ledger) warn() {
	now := l.now()
	for allowance, caps := range l.warnings.take() {
		b, err := l.store.balance(allowance, now)
		if err != nil {
			l.warnings.watch(allowance, caps)
			continue
		}
		l.warnOnce(warningKey{allowance, Daily}, b.Day, caps.Daily, now)
		l.warnOnce(warningKey{allowance, Monthly}, b.Month, caps.Monthly, now)
	}
}

func (l *Ledger) warnOnce(key warningKey, spent, limit llm.Micros, now time.Time) {
	w := warning{limit, resets(key.period, now)}
	if limit < 0 || spent < limit-limit/5 || l.warnings.given[key] == w {
		return
	}
	if l.warnings.given == nil {
		l.warnings.given = map[warningKey]warning{}
	}
	l.warnings.given[key] = w
	l.log.Warn("spend has reached 80% of a cap", "agent", key.allowance, "period", key.period,
		"spent_usd", spent.USD(), "cap_usd", limit.USD(), "resets", w.resets)
}
