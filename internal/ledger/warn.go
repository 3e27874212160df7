package ledger

import (
	"maps"
	"slices"
	"sync"
	"time"

	"proxyd/internal/llm"
)

// warnings says once a period that 80% of a cap is spent. Its maps are bounded by the caps in the config.
type warnings struct {
	mu      sync.Mutex
	watched map[CapID]Cap // charged since the last look

	given map[CapPeriod]warning // belongs to the upkeep
}

// warning includes the cap, so that a raised one gets a warning of its own.
type warning struct {
	limit  llm.Micros
	resets time.Time
}

func (w *warnings) watch(caps ...Cap) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range caps {
		if c.limited() {
			w.watched[c.ID()] = c
		}
	}
}

func (w *warnings) take() []Cap {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.watched)
	return slices.Collect(maps.Values(w.watched))
}

func (l *Ledger) warn() {
	now, caps := l.now(), l.warnings.take()
	if len(caps) == 0 {
		return
	}
	balances, err := l.store.balances(caps, now)
	if err != nil {
		l.warnings.watch(caps...)
		return
	}
	for i, c := range caps {
		l.warnOnce(c, Daily, balances[i].Day, c.Daily, now)
		l.warnOnce(c, Monthly, balances[i].Month, c.Monthly, now)
	}
}

func (l *Ledger) warnOnce(c Cap, period string, spent, limit llm.Micros, now time.Time) {
	key, w := CapPeriod{c.ID(), period}, warning{limit, Resets(period, now)}
	if limit < 0 || !NearLimit(spent, limit) || l.warnings.given[key] == w {
		return
	}
	l.warnings.given[key] = w
	l.log.Warn("spend has reached 80% of a cap", string(c.Kind), c.Name, "period", period,
		"spent_usd", spent.USD(), "cap_usd", limit.USD(), "resets", w.resets)
}
