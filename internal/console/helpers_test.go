package console_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/daemon"
	"proxyd/internal/ledger/ledgertest"
	"proxyd/internal/standin"
)

// ladder has a bridge, then a priced seat, then a free one. Its verbs take their URLs.
const ladder = `port: 0
models:
  - {name: bridge, provider: local, api_base: %q, host_tools: true}
  - {name: paid, provider: local, api_base: %q, price: {input: 1000, output: 2000}}
  - {name: free, provider: local, api_base: %q}
  - {name: "any-*", provider: local, api_base: %[3]q}
fallbacks:
  bridge: [paid, free]
  paid: [free]
`

// paidMicros is what one answer of the priced seat costs.
const paidMicros = 1000*standin.DefaultInput + 2000*standin.DefaultOutput

const keyedAgents = `agents:
  boss: {key: boss-key-0123456789, admin: true}
  temp: {key: temp-key-0123456789}
`

// world is a real daemon over stand-in seats.
type world struct {
	*daemon.Daemon
	t                  *testing.T
	path               string
	bridge, paid, free *standin.Seat
	http               *http.Client
}

func start(t *testing.T, moreConfig string) *world {
	t.Helper()
	t.Parallel()
	w := &world{t: t, path: filepath.Join(t.TempDir(), "config.yaml"), http: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	w.bridge, w.paid, w.free = w.seat(), w.seat(), w.seat()
	w.configure(moreConfig)
	var err error
	w.Daemon, err = daemon.Start(daemon.Options{ConfigPath: w.path, SpendClock: ledgertest.FromMidnight()})
	w.must(err)
	t.Cleanup(func() { _ = w.Shutdown(context.Background()) })
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) seat() *standin.Seat {
	seat, err := standin.Start(standin.Chat, standin.Say(standin.Text("hello")))
	w.must(err)
	w.t.Cleanup(seat.Close)
	return seat
}

func (w *world) configure(more string) {
	w.must(os.WriteFile(w.path, []byte(fmt.Sprintf(ladder, w.bridge.URL, w.paid.URL, w.free.URL)+more), 0o600))
}

func (w *world) client(agent string) standin.Client {
	return standin.Client{Dialect: standin.Messages, URL: w.URL(), HTTP: w.http}.With("x-sanctum-agent", agent)
}

// ask makes a request and returns its id.
func (w *world) ask(agent, model string, tools ...string) string {
	w.t.Helper()
	conversation := standin.Prompt(model, "hush-prompt")
	conversation.Tools = standin.Tools(tools...)
	reply, err := w.client(agent).Send(w.t.Context(), conversation)
	w.must(err)
	return reply.Header.Get("x-sanctum-request-id")
}

// cool makes the priced seat hit a rate limit.
func (w *world) cool() {
	w.paid.Play(standin.Sequence(standin.Status(http.StatusTooManyRequests, "").Header("Retry-After", "200"), standin.Say(standin.Text("back"))))
	w.ask("codex", "paid")
}

type answer struct {
	status int
	header http.Header
	body   string
}

// call sends "METHOD /path" with headers given as name, value, name, value.
func (w *world) call(route, body string, headers ...string) answer {
	w.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.URL()+path, strings.NewReader(body))
	w.must(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := w.http.Do(request)
	w.must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	w.must(err)
	return answer{response.StatusCode, response.Header, string(text)}
}

// decode calls a route that must answer 200 with JSON.
func decode[T any](w *world, route, body string, headers ...string) (value T) {
	w.t.Helper()
	a := w.call(route, body, headers...)
	if a.status != http.StatusOK {
		w.t.Fatalf("%s: %d %s", route, a.status, a.body)
	}
	w.must(json.Unmarshal([]byte(a.body), &value))
	return value
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// becomes is same for what is written after a reply has ended.
func becomes[T any](t *testing.T, what string, get func() T, want T) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !cmp.Equal(get(), want); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, get()))
		}
	}
}
