package daemon

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/llm"
	"proxyd/internal/route"
)

func logged(format string, write func(*slog.Logger)) string {
	var out syncBuffer
	log, flush := NewLog(&out, format, slog.LevelInfo)
	write(log)
	flush()
	return out.String()
}

func divertedRecord() *route.Record {
	return &route.Record{
		ID: "node-1", Agent: "prime", Dialect: "messages", Requested: "a", Resolved: "a", Seated: "b", Diverted: true,
		Rungs:   []route.Rung{{Seat: "a", Reason: route.ForeignTools, Detail: "ipython"}, {Seat: "b", Dialled: true}},
		Outcome: route.Answered, Status: 200, Usage: llm.Usage{Input: 12, Output: 7}, Cost: 40, DurationMS: 1.5,
	}
}

func TestTextLines(t *testing.T) {
	for want, write := range map[string]func(*slog.Logger){
		"ready seats=2":               func(l *slog.Logger) { l.Debug("hidden"); l.Info("ready", "seats", 2) },
		`WARN a → b error="no disk"`:  func(l *slog.Logger) { l.Warn("a → b", "error", errors.New("no disk")) },
		`hi a=1 g.b="" g.h.c=true`:    func(l *slog.Logger) { l.With("a", 1).WithGroup("g").Info("hi", "b", "", slog.Group("h", "c", true)) },
		`x\x1b[2J\nforged k=\u202e\r`: func(l *slog.Logger) { l.Info("x\x1b[2J\nforged", "k", "\u202e\r") },
		`� k="a \u009b"`:              func(l *slog.Logger) { l.Info("\x9b", "k", "a \u009b") },
	} {
		line := logged(LogText, write)
		if _, err := time.Parse(time.DateTime, line[:len(time.DateTime)]); err != nil || line[len(time.DateTime):] != " "+want+"\n" {
			t.Errorf("got %q, want the time and %q", line, want)
		}
	}
}

func TestARequestIsOneLineInEitherFormat(t *testing.T) {
	write := func(l *slog.Logger) { logRequest(l.Handler(), divertedRecord()) }
	text := logged(LogText, write)
	for _, part := range []string{"node-1", "prime", "foreign_tools(ipython)"} {
		if !strings.Contains(text, part) || strings.Count(text, "\n") != 1 {
			t.Errorf("want one line with %s, got %q", part, text)
		}
	}
	// The fields have the names and types that they have in a record.
	var got route.Record
	check(json.Unmarshal([]byte(logged(LogJSON, write)), &got))
	got.Time, got.Resolved = time.Time{}, "a"
	if diff := cmp.Diff(divertedRecord(), &got); diff != "" {
		t.Error(diff)
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestAStuckLogBlocksNobodyAndOwnsUpToItsLoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const lines = 3000
		var out syncBuffer
		unstick := make(chan struct{})
		log, flush := NewLog(writerFunc(func(p []byte) (int, error) { <-unstick; return out.Write(p) }), LogJSON, slog.LevelInfo)
		log.Info("first")
		synctest.Wait()
		for range lines - 1 {
			log.Info(strings.Repeat("x", 1000))
		}
		flush() // gives up
		close(unstick)
		synctest.Wait()

		written := strings.Split(strings.TrimSpace(out.String()), "\n")
		var last struct {
			Lost int `json:"lines_lost"`
		}
		check(json.Unmarshal([]byte(written[len(written)-1]), &last))
		if last.Lost == 0 || last.Lost+len(written)-1 != lines {
			t.Errorf("%d lines written and %d said to be lost, of %d", len(written)-1, last.Lost, lines)
		}
	})
}

func TestTheLogRecoversFromAFailedWriteAndIsPrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out syncBuffer
		broken := true
		log, flush := NewLog(writerFunc(func(p []byte) (int, error) {
			if broken {
				broken = false
				return 0, io.ErrClosedPipe
			}
			return out.Write(p)
		}), LogText, slog.LevelInfo)
		defer flush()
		log.Info("lost")
		synctest.Wait()
		log.Info("kept")
		time.Sleep(100 * time.Millisecond)
		synctest.Wait()
		if got := out.String(); !strings.Contains(got, " kept\n") || !strings.HasSuffix(got, "lines_lost=1\n") {
			t.Errorf("got %q", got)
		}
	})
}

func BenchmarkRequestLine(b *testing.B) {
	direct := divertedRecord()
	direct.Rungs, direct.Requested, direct.Resolved, direct.Diverted = direct.Rungs[1:], "b", "b", false
	for _, format := range []string{LogText, LogJSON} {
		for name, rec := range map[string]*route.Record{"direct": direct, "diverted": divertedRecord()} {
			b.Run(format+"/"+name, func(b *testing.B) {
				log, flush := NewLog(io.Discard, format, slog.LevelInfo)
				defer flush()
				b.ReportAllocs()
				for b.Loop() {
					logRequest(log.Handler(), rec)
				}
			})
		}
	}
}
