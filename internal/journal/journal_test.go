package journal

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func quiet() *slog.Logger { return slog.New(slog.DiscardHandler) }

func answered(n int) *route.Record {
	usage := llm.Usage{Input: 120, Output: 30}
	return &route.Record{
		ID: fmt.Sprintf("my-node-%d", n), Time: time.Now(), Agent: "codex", Dialect: "chat",
		Requested: "a", Resolved: "a", Seated: "a", Tools: []route.ToolClass{},
		Rungs:   []route.Rung{{Seat: "a", Provider: "local", Model: "a", Dialled: true, Status: 200, DurationMS: 1.25, Usage: usage}},
		Outcome: route.Answered, Status: 200, Usage: usage, FirstContentMS: 1.125, DurationMS: 1.5,
	}
}

func diverted(n int) *route.Record {
	rec := answered(n)
	rec.Agent, rec.Seated, rec.Diverted = "prime", "b", true
	rec.Tools = []route.ToolClass{{Name: "ipython", Class: route.Foreign, Rule: "a rule"}}
	rec.Rungs = []route.Rung{{Seat: "a", Reason: route.ForeignTools, Detail: "ipython"}, {Seat: "b", Dialled: true}}
	return rec
}

func stash(t *testing.T, dir string, records ...*route.Record) *Reader {
	t.Helper()
	j := must(Open(dir, quiet()))
	for _, rec := range records {
		j.Add(rec)
	}
	if err := j.Close(); err != nil {
		t.Fatal(err)
	}
	r := must(OpenReader(dir))
	t.Cleanup(r.Close)
	return r
}

func holds(t *testing.T, j *Journal, id string) bool {
	t.Helper()
	r := must(j.Reader())
	defer r.Close()
	_, err := r.Find(t.Context(), id)
	if err != nil && !errors.Is(err, ErrNotFound) {
		t.Fatal(err)
	}
	return err == nil
}

func TestRecordsComeBackWholeAfterARestart(t *testing.T) {
	var records []*route.Record
	for n := range 150 {
		rec := []func(int) *route.Record{answered, diverted}[n%2](n)
		if n%5 == 0 {
			rec.Tools = []route.ToolClass{{Name: fmt.Sprint("<b>\x00'\"\n", n%3), Class: route.Safe}}
		}
		records = append(records, rec)
	}
	dir := t.TempDir()
	stash(t, dir, records[:10]...)
	r := stash(t, dir, records[10:]...)
	for _, want := range records {
		if diff := cmp.Diff(want, must(r.Find(t.Context(), want.ID))); diff != "" {
			t.Fatal(diff)
		}
	}
}

func TestListsAreNeverNull(t *testing.T) {
	r := stash(t, t.TempDir(), &route.Record{ID: "n-1", Outcome: route.Refused})
	if rec := must(r.Find(t.Context(), "n-1")); rec.Rungs == nil || rec.Tools == nil {
		t.Errorf("rungs %#v, tools %#v", rec.Rungs, rec.Tools)
	}
}

func TestLastTroublePassesOverOrdinaryRequests(t *testing.T) {
	dir := t.TempDir()
	if _, err := stash(t, dir, answered(0)).LastTrouble(t.Context()); !errors.Is(err, ErrNotFound) {
		t.Fatalf("with no trouble: %v", err)
	}
	cut, refused := answered(2), answered(3)
	cut.Outcome, refused.Outcome = route.Cut, route.Refused
	cut.DurationMS = float64(time.Hour.Milliseconds()) // it began before the refusal, and ended after it
	if got := must(stash(t, dir, diverted(1), cut, refused, answered(4)).LastTrouble(t.Context())); got.ID != cut.ID {
		t.Errorf("got %s, want %s", got.ID, cut.ID)
	}
}

func TestFilters(t *testing.T) {
	forger := answered(3)
	forger.Agent = "x\naprime\nimy-node-9\n\x00"
	r := stash(t, t.TempDir(), forger, answered(1), diverted(2))
	for filter, want := range map[Filter]string{
		{}:                          "2 1 3",
		{Agent: "prime"}:            "2",
		{Agent: forger.Agent}:       "3",
		{Agent: "codex", Seat: "a"}: "1",
		{Seat: "b"}:                 "2",
		{Verdict: Diverted}:         "2",
		{Verdict: "answered"}:       "1 3",
		{ID: "my-node-9"}:           "",
		{Agent: "%' OR 1=1 --"}:     "",
	} {
		var got []string
		for _, rec := range must(r.List(t.Context(), filter, 10)).Records {
			got = append(got, strings.TrimPrefix(rec.ID, "my-node-"))
		}
		// Which shelf comes first depends on when the writer woke.
		if diff := cmp.Diff(setOf(strings.Fields(want)), setOf(got)); diff != "" {
			t.Errorf("%+v: %s", filter, diff)
		}
	}
}

func setOf(items []string) map[string]int {
	set := map[string]int{}
	for _, item := range items {
		set[item]++
	}
	return set
}

func TestCursorsGiveEachRecordOnce(t *testing.T) {
	var records []*route.Record
	var want, got []string
	for n := range 300 {
		records, want = append(records, answered(n)), append(want, answered(n).ID)
	}
	dir := t.TempDir()
	r := stash(t, dir, records...)
	first := must(r.List(t.Context(), Filter{}, 50))
	for page := first; ; page = must(r.List(t.Context(), Filter{Before: page.Older}, 50)) {
		if len(page.Records) >= 50+maxBatch {
			t.Errorf("a page of %d", len(page.Records))
		}
		for _, rec := range page.Records {
			got = append(got, rec.ID)
		}
		if page.Older == 0 {
			break
		}
	}
	if diff := cmp.Diff(setOf(want), setOf(got)); diff != "" {
		t.Error(diff)
	}
	since := must(stash(t, dir, diverted(300)).List(t.Context(), Filter{After: first.Newest}, 50))
	if len(since.Records) != 1 || since.Records[0].ID != "my-node-300" {
		t.Errorf("since the first page: %d records", len(since.Records))
	}
}

func TestARecordIsReadableWithinTheLag(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := must(Open(t.TempDir(), quiet()))
		defer func() { _ = j.Close() }()
		j.Add(answered(1))
		synctest.Wait()
		j.Add(answered(2))
		time.Sleep(Lag)
		if !holds(t, j, "my-node-2") || !MayGrow(j.dir) {
			t.Error("the record is not on disk, or the journal does not look live")
		}
	})
}

func TestABusyJournalDelaysOnlyAFewOrdinaryRecords(t *testing.T) {
	many := func(n int) (records []*route.Record) {
		for i := range n {
			records = append(records, answered(100+i))
		}
		return records
	}
	for name, c := range map[string]struct {
		records []*route.Record
		delayed bool
	}{"a few": {many(2), true}, "a troubled one": {[]*route.Record{diverted(100)}, false}, "a full batch": {many(fullBatch), false}} {
		synctest.Test(t, func(t *testing.T) {
			j := must(Open(t.TempDir(), quiet()))
			defer func() { _ = j.Close() }()
			for _, records := range [][]*route.Record{{answered(0)}, slices.Repeat([]*route.Record{answered(1)}, busyBatch), c.records} {
				for _, rec := range records {
					j.Add(rec)
				}
				time.Sleep(pause * 3 / 4)
			}
			if time.Sleep(Lag); holds(t, j, "my-node-100") == c.delayed {
				t.Errorf("%s: delayed is %t", name, !c.delayed)
			}
			if time.Sleep(busyPause); !holds(t, j, "my-node-100") {
				t.Errorf("%s: not on disk", name)
			}
		})
	}
}

func TestOrdinaryRequestsPushOutOnlyEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := must(open(t.TempDir(), quiet(), retention{age: time.Hour, shelfBytes: 64 << 10}))
		j.Add(diverted(0))
		for n := 1; n <= 3000; n++ {
			if j.Add(answered(n)); n%100 == 0 {
				time.Sleep(Lag)
			}
		}
		if err := j.Close(); err != nil {
			t.Fatal(err)
		}
		if got := [...]bool{holds(t, j, "my-node-0"), holds(t, j, "my-node-1"), holds(t, j, "my-node-3000")}; got != [...]bool{true, false, true} {
			t.Errorf("kept the diverted, the oldest, the newest: %v", got)
		}
		if size := must(os.Stat(filepath.Join(j.dir, fileName))).Size(); size > 512<<10 {
			t.Errorf("the file has %d bytes", size)
		}
	})
}

func TestAnIdleJournalForgetsOldRecords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := must(open(t.TempDir(), quiet(), retention{age: 3 * time.Hour, shelfBytes: 1 << 20}))
		defer func() { _ = j.Close() }()
		j.Add(diverted(1))
		time.Sleep(150 * time.Minute)
		if !holds(t, j, "my-node-1") {
			t.Error("forgotten too soon")
		}
		time.Sleep(2 * time.Hour)
		r := must(j.Reader())
		defer r.Close()
		if holds(t, j, "my-node-1") || len(must(r.Losses(t.Context(), time.Time{}))) > 0 {
			t.Error("kept too long")
		}
	})
}

func TestAnUnwritableDiskIsRetriedAndDropsAreCounted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		obstacle := filepath.Join(t.TempDir(), "state")
		if err := os.WriteFile(obstacle, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		j := must(Open(obstacle, quiet()))
		defer func() { _ = j.Close() }()
		for n := range maxQueued + 7 {
			j.Add(answered(n))
		}
		j.Add(diverted(-1))
		time.Sleep(3 * retryPause)
		synctest.Wait()
		if j.Err() == nil || j.Dropped() != 7 {
			t.Fatalf("error %v, dropped %d", j.Err(), j.Dropped())
		}
		if err := os.Remove(obstacle); err != nil {
			t.Fatal(err)
		}
		time.Sleep(3 * retryPause)
		if j.Err() != nil || !holds(t, j, "my-node-0") || !holds(t, j, "my-node--1") {
			t.Errorf("after the repair: error %v, or queued records were lost", j.Err())
		}
	})
}

func TestANewerFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := must(store.Open(filepath.Join(dir, fileName), append(migrations(), "SELECT 1"))).Close(); err != nil {
		t.Fatal(err)
	}
	_, writeErr := Open(dir, quiet())
	_, readErr := OpenReader(dir)
	for _, err := range []error{writeErr, readErr} {
		if _, ok := errors.AsType[*store.NewerError](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func TestTallies(t *testing.T) {
	start := time.Now().Truncate(time.Hour).Add(-time.Hour)
	at := func(rec *route.Record, d time.Duration) *route.Record { rec.Time = start.Add(d); return rec }
	dir := t.TempDir()
	stash(t, dir, at(diverted(1), -time.Second), at(diverted(2), 0), at(answered(3), 9*time.Minute))
	r := stash(t, dir, at(diverted(4), time.Second), at(answered(5), 10*time.Minute), at(answered(6), 30*time.Minute))

	wantTraffic := []Period{
		{start, map[string]int64{"diverted": 2, "answered": 1}, map[string]int64{route.ForeignTools: 2}},
		{start.Add(10 * time.Minute), map[string]int64{"answered": 1}, map[string]int64{}},
		{start.Add(20 * time.Minute), map[string]int64{}, map[string]int64{}},
	}
	if diff := cmp.Diff(wantTraffic, must(r.Traffic(t.Context(), start, 10*time.Minute, 3))); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]Loss{{"a", route.ForeignTools, 2}}, must(r.Losses(t.Context(), start))); diff != "" {
		t.Error(diff)
	}
}

func TestMissingSaysWhereToLook(t *testing.T) {
	full, empty := stash(t, t.TempDir(), answered(1)), must(OpenReader(filepath.Join(t.TempDir(), "absent")))
	for _, c := range []struct {
		reader   *Reader
		id, want string
	}{
		{full, "other-node-5", `names the node "other-node", and this is "my-node"`},
		{full, "my-node-5", "not ended yet"},
		{full, "5", "NODE-SERIAL"},
		{empty, "my-node-5", "journal is empty"},
	} {
		if got := c.reader.Missing(t.Context(), c.id, "").Error(); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.id, got)
		}
	}
}

// BenchmarkRecord is the whole cost of a record: queued, encoded, written and, in a long run, pushed out.
func BenchmarkRecord(b *testing.B) {
	for _, tools := range []int{0, 50} {
		b.Run(fmt.Sprint(tools, "_tools"), func(b *testing.B) {
			const perWrite = 500
			records := make([]*route.Record, perWrite)
			for n := range records {
				records[n] = answered(n)
				for i := range tools {
					records[n].Tools = append(records[n].Tools, route.ToolClass{Name: fmt.Sprint("Tool", i), Class: route.Safe, Rule: "a PascalCase name"})
				}
			}
			j := &Journal{dir: b.TempDir(), log: quiet(), keep: retention{age: time.Hour, shelfBytes: 32 << 20}}
			defer j.disconnect()
			b.ReportAllocs()
			for n := 1; b.Loop(); n++ {
				if j.Add(records[n%perWrite]); n%perWrite == 0 && j.flush() != nil {
					b.Fatal(j.Err())
				}
			}
		})
	}
}
