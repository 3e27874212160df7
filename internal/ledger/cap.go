package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strings"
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

// Kind says what a cap is set on. The stores treat all kinds but AgentCap alike.
type Kind string

// The kinds of cap.
const (
	AgentCap Kind = "agent" // named for the agent's entry in the config; unlisted agents share "default"
	SeatCap  Kind = "seat"
	TeamCap  Kind = "team"

	// byModel is no cap. Its lines repeat those of agents' caps, with the model's id for a name.
	byModel Kind = "model"
)

// kindMark ends the kind in a CapID.
const kindMark = "\x1e"

// CapID is a cap's kind and name as the stores keep them. An agent's is its bare name.
type CapID string

// ID identifies the cap of this kind with the given name.
func (k Kind) ID(name string) CapID {
	name = strings.ReplaceAll(cleanName(name), kindMark, "?")
	if k == AgentCap {
		return CapID(name)
	}
	return CapID(string(k) + kindMark + name)
}

// IsAgent reports whether the cap's kind is AgentCap.
func (id CapID) IsAgent() bool { return !strings.Contains(string(id), kindMark) }

// Model returns the model that a line is filed under, if it is one of those.
func (id CapID) Model() (string, bool) {
	return strings.CutPrefix(string(id), string(byModel)+kindMark)
}

// Cap limits the spend of all the attempts that name it. A limit may be llm.NoCap; spend is counted all the same.
type Cap struct {
	Kind           Kind
	Name           string
	Daily, Monthly llm.Micros
}

// ID is the key of the cap's balance.
func (c Cap) ID() CapID { return c.Kind.ID(c.Name) }

func (c Cap) limited() bool { return c.Daily >= 0 || c.Monthly >= 0 }

// Account says who pays for an attempt, and lists every cap that covers it, once each.
// The first is the agent's, and no other is of that kind.
type Account struct {
	Agent string
	Caps  []Cap
}

// Capped reports whether any of the account's caps has a limit.
func (a Account) Capped() bool { return slices.ContainsFunc(a.Caps, Cap.limited) }

// Balance is what counts against a cap.
type Balance struct {
	Day, Month llm.Micros // spent so far
	Reserved   llm.Micros // counts against both
}

// CapError refuses an account because spend and reservations have reached one of its caps.
type CapError struct {
	Kind   Kind
	Name   string
	Period string // Daily or Monthly
	Limit  llm.Micros
	Resets time.Time
}

func (e *CapError) Error() string {
	return fmt.Sprintf("%s %s: %s cap of %s reached; resets %s", e.Kind, e.Name, e.Period, e.Limit, e.Resets.Format(time.RFC3339))
}

// checkRoom refuses unless each cap's balance leaves room. It names a monthly cap before any daily one,
// so that the time it gives is when all that are reached have reset.
func checkRoom(caps []Cap, balances []Balance, now time.Time) error {
	for i, c := range caps {
		if b := balances[i]; c.Monthly >= 0 && b.Month+b.Reserved >= c.Monthly {
			return &CapError{c.Kind, c.Name, Monthly, c.Monthly, Resets(Monthly, now)}
		}
	}
	for i, c := range caps {
		if b := balances[i]; c.Daily >= 0 && b.Day+b.Reserved >= c.Daily {
			return &CapError{c.Kind, c.Name, Daily, c.Daily, Resets(Daily, now)}
		}
	}
	return nil
}

// NearLimit reports whether an amount is 80% of a limit or more.
func NearLimit(amount, limit llm.Micros) bool { return amount >= limit-limit/5 }

// Resets is when the Daily or Monthly period that holds now ends.
func Resets(period string, now time.Time) time.Time {
	y, m, d := now.UTC().Date()
	if period == Monthly {
		return time.Date(y, m+1, 1, 0, 0, 0, 0, time.UTC)
	}
	return time.Date(y, m, d+1, 0, 0, 0, 0, time.UTC)
}

// DayOf names a UTC day so that days sort as strings, and begin with their month's name.
func DayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// MonthOf names the month of a day.
func MonthOf(day string) string { return day[:len("2006-01")] }
