package daemon

import (
	"context"
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/journal"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

func (s *site) storedOutcome(reply *standin.Reply) route.Outcome {
	reader := must(journal.OpenReader(s.Config().StateDir))
	defer reader.Close()
	return must(reader.Find(s.t.Context(), reply.Header.Get("X-Sanctum-Request-Id"))).Outcome
}

func TestADrainFinishesOpenRepliesAndRefusesNewOnes(t *testing.T) {
	release := make(chan struct{})
	seat := startSeat(t, say("the whole answer").HoldEnd(release))
	s := newSite(t).serve(oneSeat(seat.URL))
	finish := stream(s.client(), "a")
	stopped := make(chan error, 1)
	go func() { stopped <- s.Shutdown(t.Context()) }()

	eventually(t, "health says down", func() bool { h := s.health(); return h.Status == "down" && h.Code == 503 })
	for _, dialect := range standin.Dialects() {
		client := s.client()
		client.Dialect = dialect
		reply := must(client.Send(t.Context(), standin.Prompt("a", strings.Repeat("long ", 200_000))))
		if reply.Status != 503 || !strings.Contains(reply.Error, "shutting down") || len(reply.Violations) > 0 {
			t.Errorf("%s: got %d %s %v", dialect, reply.Status, reply.Raw, reply.Violations)
		}
	}
	if seat.Count() != 1 || len(stopped) > 0 || s.Reload() == nil {
		t.Errorf("during the drain: %d dials, stopped=%v, or a reload went through", seat.Count(), len(stopped) > 0)
	}

	close(release)
	reply := finish()
	if reply.Err() != nil || reply.Text() != "the whole answer" {
		t.Errorf("got %q, %v", reply.Text(), reply.Err())
	}
	check(<-stopped)
	if got := s.storedOutcome(reply); got != route.Answered {
		t.Errorf("the journal has %q", got)
	}
	wantAnswer(t, s.client(), "a", "no response")
}

func TestADrainThatRunsOutEndsRepliesWithAnError(t *testing.T) {
	s := newSite(t).serve(oneSeat(startSeat(t, say("half an answer").HoldEnd(make(chan struct{}))).URL))
	finish := stream(s.client(), "a")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	check(s.Shutdown(ctx))
	reply := finish()
	if reply.Ended || reply.Error == "" || reply.ReadErr != nil {
		t.Errorf("want an error event and no ending, got %s (%v)", reply.Raw, reply.ReadErr)
	}
	if got := s.storedOutcome(reply); got == route.Answered {
		t.Errorf("the journal has %q", got)
	}
}

func TestAClientThatNeverSendsItsBodyCannotHoldUpTheEnd(t *testing.T) {
	s := newSite(t).serve(oneSeat("http://127.0.0.1:1"))
	conn := s.dial("POST /v1/messages HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\nExpect: 100-continue\r\n\r\n")
	must(conn.Read(make([]byte, 64))) // the go-ahead, so the proxy is reading
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- s.Shutdown(ctx) }()
	if said := untilClosed(t, conn); strings.Contains(said, http.StatusText(http.StatusOK)) {
		t.Errorf("got %s", said)
	}
	check(<-stopped)
}
