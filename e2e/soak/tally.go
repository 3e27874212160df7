package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"proxyd/internal/journal"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// tally reads the daemon's log, and holds it to what was sent. It takes all its memory at the start.
type tally struct {
	mu      sync.Mutex
	awaited []*kind // by number, from when a request is sent until it is logged
	open    int
	first   error

	logged int64
	byKind map[string]int
	tokens int64
	cost   llm.Micros
}

func newTally(requests int) *tally {
	return &tally{awaited: make([]*kind, requests), byKind: map[string]int{}}
}

func (b *tally) expect(number int, k *kind) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.awaited[number] = k
	b.open++
}

// Write takes one line of the JSON log.
func (b *tally) Write(line []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.enter(line); err != nil {
		b.first = cmp.Or(b.first, fmt.Errorf("%w: %s", err, line))
	}
	return len(line), nil
}

func (b *tally) enter(line []byte) error {
	var entry struct {
		Level, Msg string
		route.Record
	}
	switch err := json.Unmarshal(line, &entry); {
	case err != nil:
		return err
	case entry.Level == "ERROR" && !strings.HasPrefix(entry.Msg, "config refused"):
		return errors.New("the daemon logged an error")
	case entry.Msg != "request":
		return nil
	}
	number, err := strconv.ParseUint(strings.TrimPrefix(entry.Agent, agentPrefix), 10, 64)
	if err != nil || number >= uint64(len(b.awaited)) || b.awaited[number] == nil {
		return errors.New("a request was logged twice, or never sent")
	}
	k := b.awaited[number]
	b.awaited[number] = nil
	b.open--
	b.logged++
	b.byKind[k.name]++
	b.tokens, b.cost = b.tokens+entry.Usage.Total(), b.cost+entry.Cost
	switch {
	case entry.Outcome != k.outcome:
		return fmt.Errorf("%q should end as %s", k.name, k.outcome)
	case entry.Outcome == route.Answered && entry.Cost == 0:
		return errors.New("an answer from a priced seat cost nothing")
	}
	return nil
}

func (b *tally) allRecorded() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.open > 0 {
		return cmp.Or(b.first, fmt.Errorf("%d requests were never logged", b.open))
	}
	return nil
}

// fault is the first thing that was wrong in the log.
func (b *tally) fault() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.first
}

// audit compares the log with what a daemon that has stopped left on disk.
func (b *tally) audit(ctx context.Context, stateDir string, since time.Time) error {
	spent, err := storedSpend(ctx, stateDir, since)
	if err != nil {
		return err
	}
	if spent.Cost != b.cost || spent.Tokens() != b.tokens {
		return fmt.Errorf("the log has %d tokens for %d micro-dollars, and the ledger %d for %d", b.tokens, b.cost, spent.Tokens(), spent.Cost)
	}
	records, err := storedRecords(ctx, stateDir, since)
	if err == nil && records != b.logged {
		err = fmt.Errorf("the log has %d requests, and the journal %d", b.logged, records)
	}
	return cmp.Or(err, b.fault())
}

func (b *tally) print(out io.Writer) {
	fmt.Fprintln(out)
	for _, k := range kinds() {
		fmt.Fprintf(out, "%9d  %-9s  %s\n", b.byKind[k.name], k.outcome, k.name)
	}
	fmt.Fprintf(out, "\nThe log, the journal and the ledger agree: %d requests, %d tokens, %s. Nothing is reserved.\n", b.logged, b.tokens, b.cost)
}

func storedSpend(ctx context.Context, stateDir string, since time.Time) (sum ledger.Tally, err error) {
	reader, err := ledger.OpenReader(ledger.Options{StateDir: stateDir})
	if err != nil {
		return sum, err
	}
	defer reader.Close()
	rows, err := reader.Rows(ctx, since, time.Now())
	for _, row := range rows {
		sum = sum.Plus(row.Tally)
	}
	return sum, err
}

func storedRecords(ctx context.Context, stateDir string, since time.Time) (sum int64, err error) {
	const day = 24 * time.Hour
	reader, err := journal.OpenReader(stateDir)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	periods, err := reader.Traffic(ctx, since.Truncate(day), time.Since(since).Truncate(day)+2*day, 1)
	if err != nil {
		return 0, err
	}
	for _, n := range periods[0].Verdicts {
		sum += n
	}
	return sum, nil
}

func nothingReserved(ctx context.Context, client *http.Client, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url+"/stats", nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var stats struct {
		Agents map[string]struct {
			Reserved float64 `json:"reserved_usd"`
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&stats); err != nil || len(stats.Agents) == 0 {
		return cmp.Or(err, fmt.Errorf("/stats answered %s with no agents", response.Status))
	}
	for name, agent := range stats.Agents {
		if agent.Reserved != 0 {
			return fmt.Errorf("%s still has $%f reserved", name, agent.Reserved)
		}
	}
	return nil
}
