package main

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"proxyd/internal/route"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAShortSoak(t *testing.T) {
	if n := len(newDeck()); n != deckSize {
		t.Fatalf("the shares add up to %d", n)
	}
	if err := Run(t.Context(), Options{Requests: deckSize, Callers: 16, Seed: 1, Out: t.Output()}); err != nil {
		t.Error(err)
	}
}

func TestTheTallyNoticesEachFault(t *testing.T) {
	const answered = `{"msg":"request","agent":"caller-0","outcome":"answered","cost_micros":40}`
	for want, lines := range map[string][]string{
		"never logged":           nil,
		"logged twice":           {answered, answered},
		"should end as answered": {strings.Replace(answered, "answered", "cut", 1)},
		"cost nothing":           {strings.Replace(answered, "40", "0", 1)},
		"logged an error":        {answered, `{"level":"ERROR","msg":"a request panicked"}`},
		"the ledger 0":           {answered},
	} {
		b := newTally(1)
		b.expect(0, &kind{outcome: route.Answered})
		for _, line := range lines {
			_, _ = b.Write([]byte(line))
		}
		err := cmp.Or(b.allRecorded(), b.fault(), b.audit(t.Context(), t.TempDir(), time.Now()))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGrowthIsNoticed(t *testing.T) {
	start := level{heap: 1 << 20, goroutines: 10, files: 10}
	for _, grown := range []level{{goroutines: 20, files: 10}, {goroutines: 10, files: 20}} {
		if grown.checkAgainst(start) == nil {
			t.Errorf("%+v passed", grown)
		}
	}
	if err := checkHeap([]level{start, {heap: 5 << 20}, {heap: 5 << 20}}); err != nil {
		t.Errorf("a heap that levels off: %v", err)
	}
	if checkHeap([]level{start, {peak: memoryCap + 1}}) == nil {
		t.Error("a peak over the cap passed")
	}
	if checkHeap([]level{start, {heap: 2 << 20}, {heap: 3 << 20}}) == nil {
		t.Error("a heap that keeps growing passed")
	}
}
