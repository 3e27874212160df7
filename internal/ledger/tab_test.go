package ledger

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/llm"
)

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

var noon = time.Date(2031, time.March, 30, 12, 0, 0, 0, time.UTC)

func spending(cost llm.Micros, closed ...StoredHold) *Batch {
	return &Batch{Lines: Lines{{DayOf(noon), "a", "a", "paid"}: {Cost: cost, Requests: 1}}, Closed: closed}
}

func TestATabCutAnywhereGivesItsWholeEntries(t *testing.T) {
	odd := Line{DayOf(noon), SeatCap.ID("two\nlines"), "", "é"}
	entries := []*Batch{spending(12345), {Lines: Lines{odd: {1, 2, 3, 4, 5, 6, 7}}, Closed: []StoredHold{{"X1", odd, 8, 9, 10}}}, spending(100)}
	var text []byte
	want := NewBatch()
	for i, entry := range entries {
		from := len(text)
		text = appendEntry(text, int64(i+1), entry)
		for cut := from; cut <= len(text); cut++ {
			wantLast := int64(i)
			if cut == len(text) {
				want.add(entry)
				wantLast++
			}
			for _, rest := range []string{"", "\x00" + string(text[min(cut+1, len(text)):])} { // bytes may arrive in any order
				got := NewBatch()
				if last := (tab{text: string(text[:cut]) + rest}).addTo(got, 0); last != wantLast || !cmp.Equal(got, want) {
					t.Fatalf("cut at %d: up to %d, want %d\n%s", cut, last, wantLast, cmp.Diff(want, got))
				}
			}
		}
	}
}

func TestANameWithAZeroByteStaysOffTheTab(t *testing.T) {
	own := ownTab{stateDir: t.TempDir(), owner: "ME"}
	defer own.close()
	if own.add(&Batch{Lines: Lines{{DayOf(noon), "a", "a", "\x00"}: {Cost: 1}}}) || !own.add(spending(1)) {
		t.Errorf("the tab holds %q", own.text)
	}
}

func TestTheTabsFormatIsFixed(t *testing.T) {
	const stored = "7\x1f1\x1f1\x1f2031-03-30\x1fa\x1fb\x1fs\x1f1\x1f2\x1f3\x1f4\x1f5\x1f6\x1f7\x1fX1\x1f2031-03-30\x1fa\x1fb\x1fs\x1f8\x1f9\x1f10\x1f"
	l, got := Line{"2031-03-30", "a", "b", "s"}, NewBatch()
	want := &Batch{Lines: Lines{l: {1, 2, 3, 4, 5, 6, 7}}, Closed: []StoredHold{{"X1", l, 8, 9, 10}}}
	if last := (tab{text: stored}).addTo(got, 0); last != 7 || !cmp.Equal(got, want) {
		t.Errorf("up to %d\n%s", last, cmp.Diff(want, got))
	}
}

// expectTotals asks a command's reader, and then two daemons that start in turn.
func expectTotals(t *testing.T, o Options, want Totals) {
	t.Helper()
	check := func(who string, r reports) {
		t.Helper()
		today, todayErr := r.Today(t.Context())
		balances, err := r.Balances(t.Context())
		if noError(t, todayErr, err); today["a"] != want || balances["a"] != (Balance{want.Spent, want.Spent, want.Reserved}) {
			t.Errorf("%s has %+v and %+v, want %+v", who, today["a"], balances["a"], want)
		}
	}
	r, err := OpenReader(o)
	noError(t, err)
	check("a command", r.reports)
	noError(t, r.Close())
	for _, who := range []string{"the next daemon", "the one after"} {
		l, err := Open(o)
		noError(t, err)
		check(who, l.reports)
		if got := l.book.balances([]Cap{{Kind: AgentCap, Name: "a"}}, noon)[0]; got.Day != want.Spent || got.Reserved != want.Reserved {
			t.Errorf("%s holds caps to %+v, want %+v", who, got, want)
		}
		noError(t, l.Close())
	}
}

func TestAnothersTabCountsOnce(t *testing.T) {
	o := Options{StateDir: t.TempDir(), Now: func() time.Time { return noon }}
	f, err := openFile(o.StateDir)
	noError(t, err)
	defer func() { noError(t, f.Close()) }()
	hold := func(id string, until time.Time) StoredHold {
		h := StoredHold{id, Line{DayOf(noon), "a", "a", "paid"}, 1000, 300, 0}
		_, err := f.write(&Batch{Leased: []StoredHold{h}, Until: until})
		noError(t, err)
		return h
	}
	lapsed := hold("DEAD1", noon)
	_, err = f.expire("NOBODY", noon)
	noError(t, err)
	overdue, open := hold("DEAD2", noon), hold("DEAD3", noon.Add(lease))
	hold("DEAD4", noon.Add(lease))

	other := ownTab{stateDir: o.StateDir, owner: "DEAD"}
	defer other.close()
	other.add(spending(1, lapsed))
	other.add(spending(2, overdue, open, StoredHold{ID: "never stored", Line: open.Line, Worst: 50}))
	expectTotals(t, o, Totals{Spent: 3, Requests: 2, Reserved: 1000})

	other.add(spending(4)) // it was alive after all
	expectTotals(t, o, Totals{Spent: 7, Requests: 3, Reserved: 1000})

	other.add(spending(8))
	other.close()
	long := time.Now().Add(-2 * lease)
	noError(t, os.Chtimes(tabPath(o.StateDir, "DEAD"), long, long))
	expectTotals(t, o, Totals{Spent: 15, Requests: 4, Reserved: 1000})
	if _, err := os.Stat(tabPath(o.StateDir, "DEAD")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an abandoned tab was left: %v", err)
	}
}

// busyLedger is one whose next spend goes on its tab, and whose upkeep the test does.
func busyLedger(t *testing.T) (*Ledger, *localStore, Options) {
	o := Options{StateDir: t.TempDir(), Now: func() time.Time { return noon }}.withDefaults()
	l := &Ledger{log: o.Log, now: o.Now, book: newBook(true)}
	s := &localStore{ledger: l, stateDir: o.StateDir, tab: ownTab{stateDir: o.StateDir, owner: l.book.owner}}
	l.store, l.reports, l.health.Log = s, reports{l.withView}, o.Log
	noError(t, s.maintain())
	s.written = time.Now().Add(time.Hour)
	return l, s, o
}

func charge(l *Ledger, cost llm.Micros) {
	l.book.charge(Line{Cap: "a", Agent: "a", Seat: "paid"}, "", Tally{Cost: cost, Requests: 1}, noon)
}

func TestOnlyABusyLedgerKeepsATab(t *testing.T) {
	l, s, o := busyLedger(t)
	if charge(l, 5); !s.putOnTab() {
		t.Fatal("a busy ledger went to the file")
	}
	if info, err := os.Stat(tabPath(o.StateDir, l.book.owner)); err != nil || info.Mode().Perm()&0o077 != 0 && os.PathSeparator == '/' {
		t.Errorf("the tab is %v, %v", info, err)
	}
	if today, err := l.Today(t.Context()); today["a"].Spent != 5 {
		t.Errorf("its own report has %v, %v", today, err)
	}
	expectTotals(t, o, Totals{Spent: 5, Requests: 1})

	s.written = time.Now().Add(-2 * maintainEvery)
	if charge(l, 6); s.putOnTab() {
		t.Error("a quiet ledger used its tab")
	}
	noError(t, l.flush(), s.close())
	if left, _ := filepath.Glob(tabPath(o.StateDir, "*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
	expectTotals(t, o, Totals{Spent: 11, Requests: 2})
}

func TestSpendOutlastsTroubleWithTheTab(t *testing.T) {
	for name, trouble := range map[string]func(*testing.T, *localStore){
		"it cannot be written": func(_ *testing.T, s *localStore) { s.tab.close() },
		"state_dir is deleted": func(t *testing.T, s *localStore) {
			if os.RemoveAll(s.stateDir) != nil {
				t.Skip("an open file cannot be deleted here")
			}
		},
		"it cannot be posted": func(t *testing.T, s *localStore) {
			_, err := s.file.ExecContext(t.Context(), `CREATE TEMP TRIGGER full BEFORE INSERT ON spend BEGIN SELECT RAISE(ABORT, 'disk is full'); END`)
			if noError(t, err); s.maintain() == nil {
				t.Error("the ledger is not degraded")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			l, s, o := busyLedger(t)
			charge(l, 1)
			s.putOnTab()
			trouble(t, s)
			charge(l, 2)
			s.putOnTab()
			noError(t, s.maintain(), s.close())
			expectTotals(t, o, Totals{Spent: 3, Requests: 2})
		})
	}
}
