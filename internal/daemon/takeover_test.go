package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

func onPort(config string, port int) string {
	return strings.Replace(config, "port: 0", fmt.Sprint("port: ", port), 1)
}

func (s *site) wantPortInUse(ctx context.Context) {
	s.t.Helper()
	if d, err := Start(Options{ConfigPath: s.path, Starting: ctx}); !errors.Is(err, errPortInUse) {
		s.t.Fatalf("a second daemon got %v, %v", d, err)
	}
}

func TestOnlyASuccessorGetsThePortAndOnlyDuringADrain(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	old := newSite(t).serve(oneSeat(startSeat(t, say("the old answer").HoldEnd(release)).URL))
	text := onPort(oneSeat(startSeat(t, say("the new answer")).URL), portOf(old.listener))
	old.save("config.yaml", text)
	finish := stream(old.client(), "a")
	old.wantPortInUse(t.Context())

	stopped := make(chan error, 1)
	go func() { stopped <- old.Shutdown(t.Context()) }()
	eventually(t, "it drains", func() bool { return old.health().Status == "down" })
	stranger := newSite(t)
	check(os.Mkdir(filepath.Join(stranger.dir, "state"), 0o700))
	stranger.save("config.yaml", text)
	stranger.wantPortInUse(t.Context())
	wantAnswer(t, old.client(), "a", "status 503")
	old.health() // this leaves an idle connection

	next := newSite(t)
	next.flag = old.path
	next.start()
	eventually(t, "the old one has let go", func() bool { return strings.Contains(old.logged.String(), "handed the port") })
	if h := old.health(); h.Status != "healthy" {
		t.Errorf("a client of the old daemon got %+v", h)
	}
	newer := must(next.client().Send(t.Context(), standin.Prompt("a", "hi")))

	close(release)
	older := finish()
	if older.Err() != nil || older.Text() != "the old answer" || newer.Text() != "the new answer" || len(old.Failed()) > 0 {
		t.Errorf("got %q (%v) and %q", older.Text(), older.Err(), newer.Text())
	}
	check(<-stopped)
	check(next.Shutdown(t.Context()))
	if next.storedOutcome(older) != route.Answered || next.storedOutcome(newer) != route.Answered {
		t.Error("the journal lacks an answer")
	}
}

func TestASuccessorWaitsForADaemonThatCannotHandOver(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 100)
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		_, _ = io.WriteString(w, `{"status":"down"}`)
		asked <- struct{}{}
	}))
	defer old.Close()
	s := newSite(t)
	check(os.Mkdir(filepath.Join(s.dir, "state"), 0o700))
	s.save("state/journal.db-wal", "")
	s.save("config.yaml", onPort(oneSeat(startSeat(t, say("hello")).URL), portOf(old.Listener)))

	interrupted, interrupt := context.WithCancel(t.Context())
	go func() { <-asked; interrupt(); <-asked; <-asked; old.Close() }()
	s.wantPortInUse(interrupted)
	wantAnswer(t, s.start().client(), "a", "hello")
}
