package e2e

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

func TestMain(m *testing.M) { harness.Main(m) }

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eachSeat runs a subtest for every dialect that a seat can speak.
func eachSeat(t *testing.T, test func(*testing.T, standin.Dialect)) {
	t.Helper()
	for _, d := range standin.Dialects() {
		t.Run("seat="+string(d), func(t *testing.T) { test(t, d) })
	}
}

func bothWays(t *testing.T, test func(t *testing.T, stream bool)) {
	t.Helper()
	t.Run("plain", func(t *testing.T) { test(t, false) })
	t.Run("streamed", func(t *testing.T) { test(t, true) })
}
