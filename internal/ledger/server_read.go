package ledger

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"

	"proxyd/internal/llm"
)

// These use no scripts, so they work for a user or a replica that may only read.

func (s *server) lines(ctx context.Context, from, to string) (lines, error) {
	var days []string
	var commands valkey.Commands
	now := s.now().UTC()
	for back := -1; back <= keptDays; back++ { // from tomorrow, which another node may be in already
		if day := dayOf(now.AddDate(0, 0, -back)); from <= day && day <= to {
			days = append(days, day)
			commands = append(commands, s.client.B().Hgetall().Key(rowsKey(day)).Build())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, slowTimeout)
	defer cancel()
	found := lines{}
	for i, result := range s.client.DoMulti(ctx, commands...) {
		if err := decodeRows(days[i], result, found); err != nil {
			return nil, s.address.explain(err)
		}
	}
	return found, nil
}

func decodeRows(day string, result valkey.ValkeyResult, into lines) error {
	rows, err := result.AsStrMap()
	if err != nil {
		return err
	}
	for field, value := range rows {
		var t Tally
		name := strings.Split(field, separator)
		_, err := fmt.Sscanf(value, "[%d,%d,%d,%d,%d,%d,%d]",
			&t.Input, &t.CacheRead, &t.CacheWrite, &t.Output, &t.Cost, &t.Requests, &t.Estimated)
		if err != nil || len(name) != 3 {
			return fmt.Errorf("malformed row %q in %s", field, rowsKey(day))
		}
		into[line{day, name[0], name[1], name[2]}] = t
	}
	return nil
}

func (s *server) spent(ctx context.Context, day string) (spentBy, error) {
	amounts, err := s.amounts(ctx, spentKeyOf(day))
	spent := spentBy{}
	for field, amount := range amounts {
		period, allowance, _ := strings.Cut(field, separator)
		spent[spentKey{allowance, period}] = llm.Micros(amount)
	}
	return spent, err
}

func (s *server) reserved(ctx context.Context) (map[payer]llm.Micros, error) {
	amounts, err := s.amounts(ctx, reservedKey)
	reserved := map[payer]llm.Micros{}
	for field, amount := range amounts {
		if allowance, agent, ok := strings.Cut(field, separator); ok {
			reserved[payer{allowance, agent}] = llm.Micros(amount)
		}
	}
	return reserved, err
}

func (s *server) amounts(ctx context.Context, key string) (map[string]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, slowTimeout)
	defer cancel()
	amounts, err := s.client.Do(ctx, s.client.B().Hgetall().Key(key).Build()).AsIntMap()
	return amounts, s.address.explain(err)
}

func (s *server) overdue(ctx context.Context, now time.Time) ([]hold, error) {
	ctx, cancel := context.WithTimeout(ctx, slowTimeout)
	defer cancel()
	members, err := s.client.Do(ctx, s.client.B().Zrangebyscore().Key(holdsKey).Min("-inf").Max(millis(now)).Build()).AsStrSlice()
	if err != nil {
		return nil, s.address.explain(err)
	}
	return decodeHolds(members)
}
