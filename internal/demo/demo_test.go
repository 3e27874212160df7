package demo

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"proxyd/internal/config"
	"proxyd/internal/journal"
	"proxyd/internal/route"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *Demo {
	t.Helper()
	t.Parallel()
	d, err := Start()
	must(t, err)
	t.Cleanup(func() { must(t, d.Close()) })
	return d
}

func TestTheTableReportsWhatHappensAndNotWhatShould(t *testing.T) {
	d := start(t)
	text, err := os.ReadFile(d.ConfigPath)
	must(t, err)
	must(t, os.WriteFile(d.ConfigPath, []byte(strings.ReplaceAll(string(text), "host_tools: true", "host_tools: false")), 0o600))
	must(t, d.daemon.Reload())

	rows, err := d.Seating(t.Context())
	must(t, err)
	for _, row := range rows {
		if row.Seated != Model || row.BridgeDials != 1 || row.Banner != "" || row.Reasons != nil {
			t.Errorf("with the gate off: %+v", row)
		}
	}
}

func TestARoundShowsEveryKindOfTrouble(t *testing.T) {
	d := start(t)
	must(t, d.Round(t.Context(), 0))
	must(t, d.daemon.Shutdown(t.Context())) // so that every record is written
	reader, err := journal.OpenReader(d.daemon.Config().StateDir)
	must(t, err)
	defer reader.Close()
	page, err := reader.List(t.Context(), journal.Filter{}, 100)
	must(t, err)

	distinct := func(of func(*route.Record) []string) string {
		seen := map[string]bool{}
		for _, rec := range page.Records {
			for _, value := range of(rec) {
				seen[value] = true
			}
		}
		return strings.TrimSpace(strings.Join(slices.Sorted(maps.Keys(seen)), " "))
	}
	got := []string{
		distinct(func(r *route.Record) []string { return []string{r.Agent} }),
		distinct(func(r *route.Record) []string { return []string{r.Dialect} }),
		distinct(func(r *route.Record) []string { return []string{journal.Verdict(r)} }),
		distinct(func(r *route.Record) (reasons []string) {
			for _, rung := range r.Rungs {
				reasons = append(reasons, rung.Reason)
			}
			return reasons
		}),
	}
	want := []string{
		"claude-code codex gemini-cli nightly-job notebook",
		"chat gemini messages responses",
		"answered cut diverted failed",
		"budget context cooling empty foreign_tools http_429 http_529 private stream_error",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestTheConfigDrawsNoWarning(t *testing.T) {
	cfg, err := config.Load(start(t).ConfigPath)
	must(t, err)
	if len(cfg.Warnings) > 0 {
		t.Error(cfg.Warnings)
	}
}

func TestARoundEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := start(t).Round(ctx, 1<<62); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
