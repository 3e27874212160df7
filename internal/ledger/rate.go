package ledger

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Allow takes one request from an allowance's rate, or says how long until there is one to take.
// A rate of N allows a burst of N, and one of 0 is no limit. A fleet shares the rate;
// while its store is lost, each node allows the whole of it.
func (l *Ledger) Allow(allowance string, perMinute int) (wait time.Duration, ok bool) {
	if perMinute <= 0 {
		return 0, true
	}
	now := l.now()
	if l.fleet != nil {
		if wait, err := l.fleet.allow(allowance, perMinute, now); err == nil {
			return wait, wait == 0
		}
	}
	return l.rates.allow(allowance, perMinute, now)
}

// rates has a token bucket for each config entry with a rate.
type rates struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

func (r *rates) allow(allowance string, perMinute int, now time.Time) (time.Duration, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	perSecond := rate.Limit(perMinute) / 60
	bucket := r.buckets[allowance]
	switch {
	case bucket == nil:
		if r.buckets == nil {
			r.buckets = map[string]*rate.Limiter{}
		}
		bucket = rate.NewLimiter(perSecond, perMinute)
		r.buckets[allowance] = bucket
	case bucket.Burst() != perMinute: // the config was edited
		bucket.SetLimitAt(now, perSecond)
		bucket.SetBurstAt(now, perMinute)
	}
	if bucket.AllowN(now, 1) {
		return 0, true
	}
	missing := 1 - bucket.TokensAt(now)
	return time.Duration(missing / float64(perSecond) * float64(time.Second)), false
}
