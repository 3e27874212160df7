package ledger

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The shared store's layout, which lua/prelude.lua repeats. Only versionKey is the same in every version.
const (
	keysVersion = 1
	versionKey  = "{proxyd}:version"
	prefix      = "{proxyd}:v1:"

	holdsKey     = prefix + "holds"    // sorted set: hold, by the end of its lease
	lapsedKey    = prefix + "lapsed"   // sorted set: hold, by when it lapsed
	reservedKey  = prefix + "reserved" // hash: allowance, and allowance + agent, to amount
	cooldownsKey = prefix + "cooldowns"
	revisionKey  = prefix + "cooldowns:revision"

	keptDays = 400
)

// rowsKey is a hash of allowance + agent + seat to a tally.
func rowsKey(day string) string { return prefix + "rows:" + day }

// spentKeyOf is a hash of day or month + allowance to amount.
func spentKeyOf(day string) string { return prefix + "spent:" + monthOf(day) }

// chargeKeys declares what a script may touch in charging the given holds and lines.
func chargeKeys(holds []hold, charges lines) []string {
	keys := []string{versionKey, holdsKey, lapsedKey, reservedKey}
	var days []string
	declare := func(day string) {
		if !slices.Contains(days, day) {
			days = append(days, day)
			keys = append(keys, rowsKey(day), spentKeyOf(day))
		}
	}
	for _, h := range holds {
		declare(h.Line.Day)
	}
	for l := range charges {
		declare(l.Day)
	}
	return keys
}

func decimal[T ~int | ~int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func millis(t time.Time) string { return decimal(t.UnixMilli()) }

// encode makes the hold's member in the server's sorted sets.
func (h hold) encode() string {
	return strings.Join([]string{
		h.ID, decimal(h.Worst), decimal(h.Input), decimal(h.InputTokens),
		h.Line.Day, h.Line.Allowance, h.Line.Agent, h.Line.Seat,
	}, separator)
}

func appendHolds(args []string, holds []hold) []string {
	for _, h := range holds {
		args = append(args, h.encode())
	}
	return args
}

func decodeHolds(members []string) ([]hold, error) {
	holds := make([]hold, len(members))
	for i, member := range members {
		part := strings.Split(member, separator)
		if len(part) != 8 || len(part[4]) != len(time.DateOnly) {
			return nil, fmt.Errorf("malformed reservation %q", member)
		}
		h := &holds[i]
		h.ID, h.Line = part[0], line{part[4], part[5], part[6], part[7]}
		if _, err := fmt.Sscan(strings.Join(part[1:4], " "), &h.Worst, &h.Input, &h.InputTokens); err != nil {
			return nil, fmt.Errorf("malformed reservation %q: %w", member, err)
		}
	}
	return holds, nil
}
