package conformance

import (
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/proxy"
	"proxyd/internal/seat"
	si "proxyd/internal/standin"
)

// book is shared, since opening one takes longer than most tests and no seat here has a price.
var book *ledger.Ledger

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "conformance")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if book, err = ledger.Open(ledger.Options{StateDir: dir}); err != nil {
		log.Panic(err)
	}
	defer book.Close()
	debug.SetGCPercent(800) // the heap is tiny, and collecting it would take a good part of the time
	m.Run()
}

// rig is a proxy with a client of one dialect.
type rig struct {
	si.Client
	t       *testing.T
	seats   *seat.Roster
	handler http.Handler
}

// entry is a seat's line in the config's models.
func entry(name string, d si.Dialect, url string, more ...string) string {
	return fmt.Sprintf("  - {%s}\n", strings.Join(append([]string{
		"name: " + name, "provider: local", "dialect: " + string(d), fmt.Sprintf("api_base: %q", url)}, more...), ", "))
}

func newRig(t *testing.T, client si.Dialect, models string) *rig {
	t.Helper()
	return newLimitedRig(t, client, models, proxy.Limits{})
}

func newLimitedRig(t *testing.T, client si.Dialect, models string, limits proxy.Limits) *rig {
	t.Helper()
	cfg, err := config.Parse("config.yaml", []byte("models:\n"+models))
	must(t, err)
	r := &rig{t: t, seats: seat.NewRoster(seat.Options{})}
	t.Cleanup(r.seats.Close)
	must(t, r.seats.Apply(cfg))
	mux := http.NewServeMux()
	proxy.New(proxy.Options{Config: func() *config.Config { return cfg }, Seats: r.seats, Ledger: book, Node: "test", Limits: limits}).Register(mux)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.handler, r.Client = mux, si.Client{Dialect: client, URL: server.URL, HTTP: server.Client()}
	return r
}

func startSeat(t *testing.T, d si.Dialect, blocks ...si.Block) *si.Seat {
	t.Helper()
	if blocks == nil {
		blocks = []si.Block{si.Text("ok")}
	}
	s, err := si.Start(d, si.Say(blocks...))
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

// pair is a rig with one seat, named main.
type pair struct {
	*rig
	seat *si.Seat
}

func newPair(t *testing.T, client, d si.Dialect, more ...string) *pair {
	t.Helper()
	s := startSeat(t, d)
	return &pair{newRig(t, client, entry("main", d, s.URL, more...)), s}
}

func (p *pair) translates() bool { return p.Dialect != p.seat.Dialect }

func eachDialect(t *testing.T, test func(*testing.T, si.Dialect)) {
	t.Helper()
	for _, d := range si.Dialects() {
		t.Run(string(d), func(t *testing.T) { test(t, d) })
	}
}

// eachPair runs a subtest named CLIENT/SEAT for all sixteen.
func eachPair(t *testing.T, test func(*testing.T, *pair), more ...string) {
	t.Helper()
	eachDialect(t, func(t *testing.T, client si.Dialect) {
		eachSeat(t, client, test, more...)
	})
}

func eachSeat(t *testing.T, client si.Dialect, test func(*testing.T, *pair), more ...string) {
	t.Helper()
	eachDialect(t, func(t *testing.T, d si.Dialect) { test(t, newPair(t, client, d, more...)) })
}

// try returns whatever reply comes.
func (r *rig) try(c si.Conversation) *si.Reply {
	r.t.Helper()
	reply, err := r.Send(r.t.Context(), c)
	must(r.t, err)
	return reply
}

// ask returns a whole answer that breaks no rule.
func (r *rig) ask(c si.Conversation) *si.Reply {
	r.t.Helper()
	reply := r.try(c)
	must(r.t, reply.Err())
	return reply
}

// askBothWays asks for the answer whole and as a stream, checks that the two are alike, and returns the second.
func (r *rig) askBothWays(c si.Conversation) *si.Reply {
	r.t.Helper()
	whole, stream := r.ask(c), r.ask(streamed(c))
	same(r.t, "the stream, against the whole answer", gistOf(stream), gistOf(whole))
	return stream
}

// post sends a body that a Conversation cannot express.
func (r *rig) post(path, body string) *si.Reply {
	r.t.Helper()
	response, err := r.Post(r.t.Context(), path, []byte(body))
	must(r.t, err)
	defer response.Body.Close()
	return r.Dialect.Read(response)
}

// askRaw is ask for such a body, on the dialect's unstreamed route.
func (r *rig) askRaw(body string) *si.Reply {
	r.t.Helper()
	path, _ := r.Dialect.Encode(prompt())
	reply := r.post(path, body)
	must(r.t, reply.Err())
	return reply
}

func prompt(tools ...string) si.Conversation {
	c := si.Prompt("main", "hi")
	c.Tools = si.Tools(tools...)
	return c
}

func conversation(turns ...si.Turn) si.Conversation {
	return si.Conversation{Model: "main", Turns: turns}
}

func streamed(c si.Conversation) si.Conversation {
	c.Stream = true
	return c
}

// gist is what an answer means, whatever its dialect.
type gist struct {
	Text, Reasoning string
	Calls           []string
	Stop            si.Stop
	Usage           si.Usage
}

func gistOf(r *si.Reply) gist {
	return gist{r.Text(), r.Reasoning(), showCalls(r.Calls()), r.Stop, r.Usage}
}

func showCalls(calls []si.Block) (shown []string) {
	for _, call := range calls {
		shown = append(shown, call.Name+call.Args)
	}
	return shown
}

func dropped(r *si.Reply) []string {
	return slices.DeleteFunc(strings.Split(r.Header.Get("X-Sanctum-Dropped"), ", "), func(s string) bool { return s == "" })
}

// at decodes JSON and returns the value at a path of keys and indexes, or nil.
func at(t *testing.T, text []byte, path ...any) any {
	t.Helper()
	var v any
	must(t, json.Unmarshal(text, &v))
	for _, step := range path {
		object, _ := v.(map[string]any)
		list, _ := v.([]any)
		if key, ok := step.(string); ok {
			v = object[key]
		} else if v = nil; step.(int) < len(list) {
			v = list[step.(int)]
		}
	}
	return v
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func holds[T string | []byte](t testing.TB, text T, part string) {
	t.Helper()
	if !strings.Contains(string(text), part) {
		t.Errorf("%q is not in %s", part, text)
	}
}

func lacks[T string | []byte](t testing.TB, text T, part string) {
	t.Helper()
	if strings.Contains(string(text), part) {
		t.Errorf("%q is in %s", part, text)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
