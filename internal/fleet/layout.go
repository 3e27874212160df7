package fleet

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/ledger"
)

// The shared store's layout, which lua/prelude.lua repeats. Only versionKey is the same in every version.
const (
	keysVersion = 1
	versionKey  = "{proxyd}:version"
	prefix      = "{proxyd}:v1:"

	holdsKey = prefix + "holds" // sorted set: hold, by the end of its lease
	// capHoldsKey is the same for every kind of cap but an agent's. A node that knows only those would make rows of them as they lapsed.
	capHoldsKey = prefix + "cap_holds"
	lapsedKey   = prefix + "lapsed"   // sorted set: hold, by when it lapsed
	reservedKey = prefix + "reserved" // hash: cap, and cap + agent, to amount

	// epochKey is a random name for the store's contents. If it goes, so has the spend.
	epochKey = prefix + "epoch"

	keptDays = 400
)

// rowsKey is a hash of cap + agent + seat to a tally.
func rowsKey(day string) string { return prefix + "rows:" + day }

// modelsKey is the same, with a model in place of the cap.
func modelsKey(day string) string { return prefix + "models:" + day }

// spentKeyOf is a hash of day or month + cap to amount.
func spentKeyOf(day string) string { return prefix + "spent:" + ledger.MonthOf(day) }

// chargeKeys declares what a script may touch in charging the given holds and lines.
func chargeKeys(holds []ledger.StoredHold, charges ledger.Lines) []string {
	keys := []string{versionKey, epochKey, holdsKey, capHoldsKey, lapsedKey, reservedKey}
	var days []string
	declare := func(day string) {
		if !slices.Contains(days, day) {
			days = append(days, day)
			keys = append(keys, rowsKey(day), modelsKey(day), spentKeyOf(day))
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

// appendHolds adds each hold's member in the server's sorted sets.
func appendHolds(args []string, holds []ledger.StoredHold) []string {
	for _, h := range holds {
		args = append(args, strings.Join([]string{
			h.ID, decimal(h.Worst), decimal(h.Input), decimal(h.InputTokens),
			h.Line.Day, string(h.Line.Cap), h.Line.Agent, h.Line.Seat,
		}, ledger.Separator))
	}
	return args
}

func lineOf(day, id, agent, seat string) ledger.Line {
	return ledger.Line{Day: day, Cap: ledger.CapID(id), Agent: agent, Seat: seat}
}

func decodeHolds(members []string) ([]ledger.StoredHold, error) {
	holds := make([]ledger.StoredHold, len(members))
	for i, member := range members {
		part := strings.Split(member, ledger.Separator)
		if len(part) != 8 || len(part[4]) != len(time.DateOnly) {
			return nil, fmt.Errorf("malformed reservation %q", member)
		}
		h := &holds[i]
		h.ID, h.Line = part[0], lineOf(part[4], part[5], part[6], part[7])
		if _, err := fmt.Sscan(strings.Join(part[1:4], " "), &h.Worst, &h.Input, &h.InputTokens); err != nil {
			return nil, fmt.Errorf("malformed reservation %q: %w", member, err)
		}
	}
	return holds, nil
}
