package journal

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/store"
)

func TestADeletedDirectoryIsReportedAndMadeAnew(t *testing.T) {
	for name, idle := range map[string]time.Duration{"while busy": 0, "while idle": 2 * retryPause} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { deleteAndGoOn(t, idle) })
		})
	}
}

func deleteAndGoOn(t *testing.T, idle time.Duration) {
	dir := filepath.Join(t.TempDir(), "state")
	j := must(Open(dir, quiet()))
	if err := os.RemoveAll(dir); err != nil {
		t.Skip("this system does not delete open files:", j.Close())
	}
	if time.Sleep(idle); idle > 0 && j.Err() == nil {
		t.Error("an idle journal noticed nothing")
	}
	j.Add(answered(1))
	time.Sleep(Lag)
	if err := j.Err(); err == nil || !strings.Contains(err.Error(), "deleted") || !holds(t, j, answered(1).ID) {
		t.Errorf("want the loss reported and the next record stored, got %v", err)
	}
	time.Sleep(lossShown)
	if j.Err() != nil || j.Close() != nil {
		t.Errorf("it never recovered: %v", j.Err())
	}
}

func TestTwoDaemonsOnOneFileLoseNothing(t *testing.T) {
	const each = 500
	dir := t.TempDir()
	var daemons sync.WaitGroup
	for d := range 2 {
		daemons.Go(func() {
			j := must(Open(dir, quiet()))
			for n := range each {
				j.Add(answered(d*each + n))
				time.Sleep(pause / 200)
			}
			if err := j.Close(); err != nil {
				t.Error(err)
			}
		})
	}
	daemons.Wait()
	r := stash(t, dir)
	for n := range 2 * each {
		if _, err := r.Find(t.Context(), answered(n).ID); err != nil {
			t.Fatalf("record %d: %v", n, err)
		}
	}
}

func TestClosingWaitsForTheOtherDaemonsWrite(t *testing.T) {
	dir := t.TempDir()
	j := must(Open(dir, quiet()))
	other := must(store.Open(j.path(), migrations()))
	defer other.Close()
	tx := must(other.Begin())
	time.AfterFunc(1200*time.Millisecond, func() { _ = tx.Rollback() })
	j.Add(answered(1))
	if err := j.Close(); err != nil || !holds(t, j, answered(1).ID) {
		t.Errorf("the last record was lost: %v", err)
	}
}

func TestTheQueueIsBoundedInBytes(t *testing.T) {
	j, rec := &Journal{}, answered(1)
	rec.Tools = []route.ToolClass{{Name: strings.Repeat("t", maxQueuedBytes/4)}}
	for range 10 {
		j.Add(rec)
	}
	if j.Dropped() != 6 {
		t.Errorf("%d of 10 were dropped, want 6", j.Dropped())
	}
}
