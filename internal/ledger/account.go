package ledger

import (
	"errors"
	"fmt"
	"time"

	"proxyd/internal/llm"
)

// The periods that a cap covers. Both turn at midnight UTC.
const (
	Daily   = "daily"
	Monthly = "monthly"
)

// ErrUnavailable refuses a capped account while the store cannot say what it has spent.
var ErrUnavailable = errors.New("the spend store is unavailable")

// Caps limit an allowance's spend.
type Caps struct{ Daily, Monthly llm.Micros }

// Any reports whether either cap is set.
func (c Caps) Any() bool { return c.Daily >= 0 || c.Monthly >= 0 }

// Account says who pays. Allowance is the config entry whose caps apply:
// the agent's own name, or "default", which all unlisted agents share.
type Account struct {
	Agent, Allowance string
	Caps             Caps
}

// Balance is what counts against an allowance's caps.
type Balance struct {
	Day, Month llm.Micros // spent so far
	Reserved   llm.Micros // counts against both
}

// CapError refuses an account whose spend and reservations have reached a cap.
type CapError struct {
	Period string // Daily or Monthly
	Cap    llm.Micros
	Resets time.Time
}

func (e *CapError) Error() string {
	return fmt.Sprintf("%s cap of %s reached; resets %s", e.Period, e.Cap, e.Resets.Format(time.RFC3339))
}

// check refuses a balance that leaves no room. If both caps are reached it names the one that resets later.
func (c Caps) check(b Balance, now time.Time) error {
	switch {
	case c.Monthly >= 0 && b.Month+b.Reserved >= c.Monthly:
		return &CapError{Period: Monthly, Cap: c.Monthly, Resets: resets(Monthly, now)}
	case c.Daily >= 0 && b.Day+b.Reserved >= c.Daily:
		return &CapError{Period: Daily, Cap: c.Daily, Resets: resets(Daily, now)}
	}
	return nil
}

func resets(period string, now time.Time) time.Time {
	y, m, d := now.UTC().Date()
	if period == Monthly {
		return time.Date(y, m+1, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(y, m, d+1, 0, 0, 0, 0, time.UTC)
}

// dayOf names a UTC day so that days sort as strings, and begin with their month's name.
func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func monthOf(day string) string { return day[:len("2006-01")] }
