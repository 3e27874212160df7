package alert

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func startHook(t *testing.T, handle http.HandlerFunc) config.Alert {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return config.Alert{URL: config.Secret(server.URL + "/hush"), Format: "json", On: append(config.AlertEvents(), testEvent)}
}

// world is one seat and one cap, and a hook that all its nodes send to.
type world struct {
	t        *testing.T
	now      time.Time
	hook     config.Alert
	got      chan alert
	health   seat.Health
	standing ledger.Standing
	refusal  error
	shared   Shared
	nodes    []*Watcher
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, now: time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC), got: make(chan alert, 100), health: seat.Health{Name: "a", Healthy: true}}
	w.hook = startHook(t, func(_ http.ResponseWriter, r *http.Request) {
		var a alert
		if err := json.NewDecoder(r.Body).Decode(&a); err != nil {
			t.Error(err)
		}
		w.got <- a
	})
	return w
}

func (w *world) node(stateDir string) *Watcher {
	cfg := &config.Config{StateDir: stateDir, Alerts: []config.Alert{w.hook}}
	node := New(Options{
		Config:      func() *config.Config { return cfg },
		ConfigError: func() error { return w.refusal },
		Health:      func(*config.Config) []seat.Health { return []seat.Health{w.health} },
		Standings: func(context.Context, *config.Config) ([]ledger.Standing, error) {
			return []ledger.Standing{w.standing}, nil
		},
		Shared: w.shared, Log: slog.New(slog.DiscardHandler),
	})
	w.t.Cleanup(node.Close)
	w.nodes = append(w.nodes, node)
	return node
}

// after lets time pass, has each node look, and checks what they sent.
func (w *world) after(passing time.Duration, events ...string) (last alert) {
	w.t.Helper()
	w.now = w.now.Add(passing)
	var got []string
	for _, node := range w.nodes {
		node.Look(w.t.Context(), w.now)
		node.outbox.send(alert{Event: testEvent}) // marks the end of its queue
		for a := <-w.got; a.Event != testEvent; a = <-w.got {
			got, last = append(got, a.Event), a
		}
	}
	if !cmp.Equal(got, events) {
		w.t.Fatalf("got %q, want %q", got, events)
	}
	return last
}

func (w *world) fails(on *Watcher) {
	w.health.Healthy = false
	on.Observe(&route.Record{Outcome: route.Failed, Rungs: []route.Rung{{Seat: "a", Dialled: true, Reason: "http_500"}}})
}

func (w *world) answers(on *Watcher) {
	w.health.Healthy = true
	on.Observe(&route.Record{Outcome: route.Answered, Rungs: []route.Rung{{Seat: "a", Dialled: true, Cost: 1}}})
}

func TestAFlappingSeatIsQuietUntilItIsSteady(t *testing.T) {
	w := newWorld(t)
	node := w.node(t.TempDir())
	w.answers(node)
	w.after(time.Second)
	w.fails(node)
	w.after(time.Second, seatDown)
	w.health.Healthy = true // only its cooldown has ended
	w.after(time.Hour)
	w.answers(node)
	w.after(time.Second, seatUp)
	w.fails(node)
	w.after(time.Second, seatDown)
	for range 20 {
		w.answers(node)
		w.after(time.Minute)
		w.fails(node)
		w.after(time.Minute)
	}
	w.answers(node)
	w.after(steadyTime, seatUp)

	w.fails(node)
	w.after(flapTime, seatDown)
	w.answers(node)
	w.after(time.Second, seatUp)
}

type sharedNotes map[string]string

func (s sharedNotes) SwapAlert(subject, state string, _ time.Duration) (previous string, _ error) {
	previous, s[subject] = s[subject], state
	return previous, nil
}

func TestAFleetSaysEachThingOnce(t *testing.T) {
	w := newWorld(t)
	w.shared = sharedNotes{}
	a, b := w.node(t.TempDir()), w.node(t.TempDir())
	w.fails(a)
	w.fails(b)
	w.after(time.Second, seatDown)
	w.answers(b)
	w.after(time.Second, seatUp)
	w.answers(a)
	w.answers(b)
	w.standing = ledger.Standing{Cap: ledger.Cap{Kind: ledger.TeamCap, Name: "web", Daily: 100, Monthly: llm.NoCap}, Balance: ledger.Balance{Day: 80}}
	if got := w.after(time.Second, capNear); got.Team != "web" || got.Agent != "" {
		t.Errorf("got %+v", got)
	}
}

func TestACapSpeaksOnceForEachPeriodAndLimit(t *testing.T) {
	w, dir := newWorld(t), t.TempDir()
	node := w.node(dir)
	w.standing.Cap = ledger.Cap{Kind: ledger.AgentCap, Name: "ann", Daily: 100, Monthly: 1000}
	spend := func(day llm.Micros, passing time.Duration, events ...string) {
		t.Helper()
		w.standing.Day, w.standing.Month = day, day
		w.answers(node)
		w.after(passing, events...)
	}
	spend(79, 0)
	spend(80, 0, capNear)
	spend(99, 0)
	spend(100, 0, capReached)
	w.nodes = nil
	node = w.node(dir) // a restart
	spend(101, 0)
	w.standing.Daily = 120
	spend(101, 0, capNear)
	spend(120, 24*time.Hour, capNear, capReached)
	spend(800, 0, capNear)
}

func TestARefusedConfigIsToldOnceAndNotQuoted(t *testing.T) {
	w := newWorld(t)
	w.node(t.TempDir())
	for range 2 {
		w.refusal = errors.New("unknown key hush")
		if got := w.after(time.Second, configRefused); strings.Contains(got.Text, "hush") {
			t.Errorf("got %+v", got)
		}
		w.after(time.Second)
		w.refusal = nil
		w.after(time.Second)
	}
}

func TestNamesStayText(t *testing.T) {
	a := alert{Event: capReached, Text: "<!channel> & @everyone\nTitle: x"}
	for _, c := range []struct{ format, url, wantURL, wantBody string }{
		{"slack", "https://hooks.example/x", "https://hooks.example/x", "proxyd: &lt;!channel&gt; &amp; @\u200beveryone\\nTitle: x"},
		{"slack", "https://discord.com/api/webhooks/1/t?wait=true", "https://discord.com/api/webhooks/1/t/slack?wait=true", "@\u200beveryone"},
		{"slack", "https://discord.com/api/webhooks/1/t/slack", "https://discord.com/api/webhooks/1/t/slack", "@\u200beveryone"},
		{"ntfy", "https://ntfy.example/topic", "https://ntfy.example/topic", `proxyd: <!channel> & @everyone\nTitle: x`},
	} {
		request, err := hook{config.Secret(c.url), c.format}.request(t.Context(), a)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(request.Body)
		message := slackMessage{Text: string(body)}
		if c.format == "slack" && json.Unmarshal(body, &message) != nil || request.URL.String() != c.wantURL || !strings.Contains(message.Text, c.wantBody) {
			t.Errorf("%+v: got %s at %s", c, body, request.URL)
		}
	}
}

func TestOnlyWhatMayPassIsTriedAgain(t *testing.T) {
	for status, want := range map[int]int64{204: 1, 302: 1, 404: 1, 429: tries, 503: tries} {
		var posts atomic.Int64
		to := startHook(t, func(w http.ResponseWriter, _ *http.Request) {
			posts.Add(1)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
		})
		err := new(outbox).deliver(t.Context(), hook{to.URL, to.Format}, alert{})
		if posts.Load() != want || (err == nil) != (status == 204) {
			t.Errorf("%d: %d posts, %v", status, posts.Load(), err)
		}
	}
}

func TestAStuckHookKeepsTheNewestAndHoldsUpNothing(t *testing.T) {
	w, stuckOn := newWorld(t), make(chan struct{}, 1)
	stuck := startHook(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		stuckOn <- struct{}{}
		<-r.Context().Done()
	})
	var logged strings.Builder
	o := outbox{log: slog.New(slog.NewTextHandler(&logged, nil))}
	w.hook.On = []string{seatUp}
	o.follow([]config.Alert{stuck, w.hook})
	o.send(alert{Event: seatDown})
	<-stuckOn
	for i := range 2 * queueLength {
		o.send(alert{Event: seatUp, Text: strconv.Itoa(i)})
		if got := <-w.got; got.Text != strconv.Itoa(i) {
			t.Fatalf("the other hook got %+v", got)
		}
	}
	if oldest := <-o.queues[hook{stuck.URL, stuck.Format}].alerts; oldest.Text != strconv.Itoa(queueLength) {
		t.Errorf("the oldest kept is %+v", oldest)
	}
	o.follow([]config.Alert{w.hook})
	o.close()
	if log := logged.String(); !strings.Contains(log, "not delivered") || strings.Contains(log, "hush") || strings.Contains(log, "127.0.0.1") {
		t.Errorf("the log is %s", log)
	}
}

func TestAQuotaSpeaksOnceUntilItResets(t *testing.T) {
	w := newWorld(t)
	w.node(t.TempDir())
	use := func(window string, pct float64, resetsIn time.Duration) {
		w.health.Quota = []seat.Quota{{Window: seat.Window{Name: window, UsedPct: pct, ResetsAt: w.now.Add(resetsIn)}}}
	}
	use("overage", 100, time.Hour)
	w.after(0)
	use("5h", 89, 5*time.Hour)
	w.after(0)
	use("5h", 90, 5*time.Hour)
	w.after(0, quotaNear)
	use("5h", 99, 5*time.Hour)
	w.after(4 * time.Hour)
	use("5h", 95, 6*time.Hour)
	w.after(2*time.Hour, quotaNear)

	use("requests", 95, time.Minute)
	w.after(0, quotaNear)
	use("requests", 95, 3*time.Minute)
	w.after(2 * time.Minute)
}
