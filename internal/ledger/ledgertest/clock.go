package ledgertest

import "time"

// FromMidnight returns a clock that starts at the beginning of today, UTC, so that a test's spend all falls on one day.
func FromMidnight() func() time.Time {
	began := time.Now()
	behind := began.Sub(began.Truncate(24 * time.Hour))
	return func() time.Time { return time.Now().Add(-behind) }
}
