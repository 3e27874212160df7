// Package ratelimit holds callers to a number of requests a minute.
package ratelimit

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Shared keeps the rates of a whole fleet.
type Shared interface {
	// TakeRequest returns zero if it took one, or else how long until there is one to take.
	TakeRequest(name string, perMinute int, now time.Time) (time.Duration, error)
}

// Limiter has a token bucket for each name. It forgets none, so callers must not choose the names.
type Limiter struct {
	shared  Shared
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// New returns a Limiter. While shared is nil or failing, this node allows the whole of each rate.
func New(shared Shared) *Limiter {
	return &Limiter{shared: shared, buckets: map[string]*rate.Limiter{}}
}

// Allow takes one request from a rate, or says how long until there is one to take.
// A rate of N allows a burst of N, and one of 0 is no limit.
func (r *Limiter) Allow(name string, perMinute int, now time.Time) (wait time.Duration, ok bool) {
	if perMinute <= 0 {
		return 0, true
	}
	if r.shared != nil {
		if wait, err := r.shared.TakeRequest(name, perMinute, now); err == nil {
			return wait, wait == 0
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	perSecond := rate.Limit(perMinute) / 60
	bucket := r.buckets[name]
	switch {
	case bucket == nil:
		bucket = rate.NewLimiter(perSecond, perMinute)
		r.buckets[name] = bucket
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
