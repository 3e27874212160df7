package ledger_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/llm"
	"proxyd/internal/store"
)

func TestMain(m *testing.M) {
	lt.BeVictim()
	goleak.VerifyTestMain(m)
}

func sqlite(t testing.TB) fleet.Options {
	return fleet.Options{StateDir: filepath.Join(t.TempDir(), "state")}
}

func fileOf(o fleet.Options) string { return filepath.Join(o.StateDir, "ledger.db") }

func TestContract(t *testing.T) { lt.Run(t, sqlite) }

func expectDegraded(t *testing.T, n *lt.Node) {
	t.Helper()
	if n.Err() == nil || !strings.Contains(n.Logged(), "degraded") {
		t.Fatalf("Err = %v, and the log has %q", n.Err(), n.Logged())
	}
	_, err := n.Reserve(ledger.Hold{Account: lt.Capped("a", 100)})
	if !errors.Is(err, ledger.ErrUnavailable) || !errors.Is(n.Room(t.Context(), lt.Capped("a", 100)), ledger.ErrUnavailable) {
		t.Fatalf("a capped account got %v", err)
	}
}

func TestUnusableDirectoryIsRetried(t *testing.T) {
	t.Parallel()
	o := sqlite(t)
	lt.Same(t, os.WriteFile(o.StateDir, nil, 0o600), nil)
	n := lt.Start(t, o)
	expectDegraded(t, n)
	n.Spend(lt.Capped("a", llm.NoCap), 100)
	n.Count(lt.Capped("a", 100), "local", "", lt.Usage())
	want := ledger.Totals{Spent: 100, Requests: 2, Tokens: 200}
	if today, err := n.Today(t.Context()); today["a"] != want || !errors.Is(err, ledger.ErrUnavailable) {
		t.Errorf("Today = %v, %v", today, err)
	}

	lt.Same(t, os.Remove(o.StateDir), nil)
	lt.Eventually(t, "it recovers", func() bool { return n.Err() == nil })
	if _, ok := errors.AsType[*ledger.CapError](n.Room(t.Context(), lt.Capped("a", 100))); !ok {
		t.Error("spend made meanwhile does not count against the cap")
	}
	n.Restart()
	lt.Same(t, n.Totals("a"), want)
}

func TestReadOnlyFileIsDegradedFromTheStart(t *testing.T) {
	t.Parallel()
	if os.Getuid() <= 0 {
		t.Skip("permission bits do not bind here")
	}
	n := lt.Start(t, sqlite(t))
	n.Spend(lt.Capped("a", 100), 5)
	lt.Same(t, n.Close(), nil)
	lt.Same(t, os.Chmod(fileOf(n.Options), 0o400), nil)
	n.Restart()
	expectDegraded(t, n)

	files, _ := filepath.Glob(fileOf(n.Options) + "*")
	for _, name := range files {
		_ = os.Chmod(name, 0o600) // a retry may have just removed a side file
	}
	lt.Eventually(t, "it recovers", func() bool { return n.Err() == nil })
	lt.Same(t, n.Totals("a").Spent, 5)
}

func TestFailedWriteIsStoredOnceLater(t *testing.T) {
	t.Parallel()
	n := lt.Start(t, sqlite(t))
	first, second := n.Hold(lt.Capped("a", 100), 20), n.Hold(lt.Capped("a", 100), 20)
	db, err := ledger.OpenFile(n.Options.StateDir)
	lt.Same(t, err, nil)
	defer func() { _ = db.Close() }()
	_, err = db.Exec(`CREATE TRIGGER full BEFORE INSERT ON spend BEGIN SELECT RAISE(ABORT, 'disk is full'); END`)
	lt.Same(t, err, nil)

	first.Settle(lt.Usage(), 5)
	expectDegraded(t, n)
	second.Settle(lt.Usage(), 6)
	want := ledger.Totals{Spent: 11, Requests: 2, Tokens: 200}
	lt.Same(t, n.Totals("a"), want)

	_, err = db.Exec(`DROP TRIGGER full`)
	lt.Same(t, err, nil)
	lt.Eventually(t, "it recovers", func() bool { return strings.Contains(n.Logged(), "recovered") })
	n.Restart()
	lt.Same(t, n.Totals("a"), want)
}

func TestCloseReportsSpendThatItLost(t *testing.T) {
	o := sqlite(t)
	lt.Same(t, os.WriteFile(o.StateDir, nil, 0o600), nil)
	n := lt.Start(t, o)
	n.Spend(lt.Capped("a", llm.NoCap), 1)
	if n.Close() == nil {
		t.Error("Close said nothing")
	}
}

func TestDeletedFileIsMadeAgain(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be deleted")
	}
	n := lt.Start(t, sqlite(t))
	a := lt.Under(lt.Capped("a", 100), ledger.TeamCap, "t", 100)
	n.Spend(a, 60)
	lt.Same(t, os.RemoveAll(n.Options.StateDir), nil)
	n.Spend(a, 20) // perhaps into the file that is gone
	lt.Eventually(t, "the loss shows", func() bool { return n.Err() != nil && strings.Contains(n.Err().Error(), "was deleted") })
	lt.Same(t, strings.Contains(n.Logged(), "was deleted"), true)
	n.Spend(a, 5)
	n.Advance(store.LossShownFor)
	lt.Eventually(t, "the ledger is healthy", func() bool { return n.Err() == nil })
	n.Restart()
	lt.Same(t, n.Totals("a").Spent, 85)
	lt.Same(t, n.Balance(ledger.TeamCap, "t").Day, 85)
}

func TestABackupPutInPlaceIsNotAddedTo(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced")
	}
	n, backup := lt.Start(t, sqlite(t)), lt.Start(t, sqlite(t))
	n.Spend(lt.Capped("a", 100), 60)
	backup.Spend(lt.Capped("a", 100), 7)
	lt.Same(t, backup.Close(), nil)
	link := filepath.Join(t.TempDir(), "state") // a link is swapped in one step
	lt.Same(t, os.Symlink(n.Options.StateDir, link), nil)
	n.Options.StateDir = link
	n.Restart()
	lt.Same(t, errors.Join(os.Symlink(backup.Options.StateDir, link+".new"), os.Rename(link+".new", link)), nil)
	n.Await("a", ledger.Totals{Spent: 7, Requests: 1, Tokens: 100})
	lt.Same(t, strings.Contains(n.Logged(), "was replaced"), true)
}

func TestNewerSchemaIsRefused(t *testing.T) {
	o := sqlite(t)
	db, err := store.Open(fileOf(o), []string{releaseSchema, "CREATE TABLE later (x)"})
	lt.Same(t, err, nil)
	lt.Same(t, db.Close(), nil)
	var newer *store.NewerError
	if _, err := ledger.Open(ledger.Options{StateDir: o.StateDir}); !errors.As(err, &newer) {
		t.Errorf("Open = %v", err)
	}
	if _, err := fleet.OpenReader(o); !errors.As(err, &newer) {
		t.Errorf("OpenReader = %v", err)
	}
}

func TestReaderMakesNothing(t *testing.T) {
	o := sqlite(t)
	r, err := fleet.OpenReader(o)
	lt.Same(t, err, nil)
	rows, err := r.Rows(t.Context(), time.Time{}, time.Now())
	lt.Same(t, errors.Join(err, r.Room(t.Context(), lt.Capped("a", 1)), r.Close()), nil)
	if _, err := os.Stat(o.StateDir); err == nil || len(rows) > 0 {
		t.Errorf("state_dir exists, or rows = %v", rows)
	}
}

func TestHotPathsDoNotAllocate(t *testing.T) {
	n := lt.Start(t, sqlite(t))
	a := lt.Capped("a", 100)
	lt.Same(t, testing.AllocsPerRun(1000, func() {
		n.Count(a, "local", "qwen", lt.Usage())
		_ = n.Err()
	}), 0)
}

func BenchmarkReserveAndSettle(b *testing.B) {
	b.Run("callers=1", func(b *testing.B) { lt.Load(b, sqlite(b), 1) })
	b.Run("callers=16", func(b *testing.B) { lt.Load(b, sqlite(b), 16) })
}

func BenchmarkCount(b *testing.B) {
	n := lt.Start(b, sqlite(b))
	a := lt.Capped("a", 100)
	for b.Loop() {
		n.Count(a, "local", "qwen", lt.Usage())
	}
}
