package fleet

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// These use no scripts, so they work for a user or a replica that may only read.

func (c *conn) Lines(ctx context.Context, from, to string) (ledger.Lines, error) {
	var days []string
	var commands valkey.Commands
	now := c.now().UTC()
	for back := -1; back <= keptDays; back++ { // from tomorrow, which another node may be in already
		if day := ledger.DayOf(now.AddDate(0, 0, -back)); from <= day && day <= to {
			for _, key := range []string{rowsKey(day), modelsKey(day)} {
				days = append(days, day)
				commands = append(commands, c.client.B().Hgetall().Key(key).Build())
			}
		}
	}
	ctx, done := c.begin(ctx, slowTimeout)
	defer done()
	found := ledger.Lines{}
	for i, result := range c.client.DoMulti(ctx, commands...) {
		if err := decodeRows(days[i], result, found); err != nil {
			return nil, c.check(err)
		}
	}
	return found, nil
}

func decodeRows(day string, result valkey.ValkeyResult, into ledger.Lines) error {
	rows, err := result.AsStrMap()
	if err != nil {
		return err
	}
	for field, value := range rows {
		var t ledger.Tally
		name := strings.Split(field, ledger.Separator)
		_, err := fmt.Sscanf(value, "[%d,%d,%d,%d,%d,%d,%d]",
			&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Cost, &t.Requests, &t.Estimated)
		if err != nil || len(name) != 3 {
			return fmt.Errorf("malformed row %q of %s", field, day)
		}
		into[lineOf(day, name[0], name[1], name[2])] = t
	}
	return nil
}

func (c *conn) Spent(ctx context.Context, day string) (ledger.Spent, error) {
	amounts, err := c.amounts(ctx, spentKeyOf(day))
	spent := ledger.Spent{}
	for field, amount := range amounts {
		period, id, _ := strings.Cut(field, ledger.Separator)
		spent[ledger.CapPeriod{Cap: ledger.CapID(id), Period: period}] = llm.Micros(amount)
	}
	return spent, err
}

func (c *conn) Reserved(ctx context.Context) (map[ledger.Payer]llm.Micros, error) {
	amounts, err := c.amounts(ctx, reservedKey)
	reserved := map[ledger.Payer]llm.Micros{}
	for field, amount := range amounts {
		// An agent's cap has a field for each agent, beside their sum.
		if id, agent, ok := strings.Cut(field, ledger.Separator); ok || !ledger.CapID(id).IsAgent() {
			reserved[ledger.Payer{Cap: ledger.CapID(id), Agent: agent}] = llm.Micros(amount)
		}
	}
	return reserved, err
}

func (c *conn) amounts(ctx context.Context, key string) (map[string]int64, error) {
	ctx, done := c.begin(ctx, slowTimeout)
	defer done()
	amounts, err := c.client.Do(ctx, c.client.B().Hgetall().Key(key).Build()).AsIntMap()
	return amounts, c.check(err)
}

func (c *conn) Overdue(ctx context.Context, now time.Time) ([]ledger.StoredHold, error) {
	ctx, done := c.begin(ctx, callTimeout)
	defer done()
	overdue := func(key string) valkey.Completed {
		return c.client.B().Zrangebyscore().Key(key).Min("-inf").Max(millis(now)).Build()
	}
	var members []string
	for _, result := range c.client.DoMulti(ctx, overdue(holdsKey), overdue(capHoldsKey)) {
		some, err := result.AsStrSlice()
		if err != nil {
			return nil, c.check(err)
		}
		members = append(members, some...)
	}
	holds, err := decodeHolds(members)
	return holds, c.check(err)
}
