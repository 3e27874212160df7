package proxy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/proxy"
	"proxyd/internal/seat"
	"proxyd/internal/standin"
)

// benchPath is the request path in this process, with as little as can be around it: the caller is a
// function call, and the seat discards the request and replays a stream in one write.
type benchPath struct {
	handler http.Handler
	url     string
	body    []byte
	out     bytes.Buffer
}

const benchConfig = `models: [{name: m, provider: local, dialect: %s, api_base: %q, price: {input: 1, output: 4}%s}]
agents: {default: {daily_cap_usd: 1000000}}`

type turnSize struct {
	tools, rounds, deltas int
	seatExtra             string
}

func usualTurn() turnSize {
	return turnSize{tools: standin.UsualTools, rounds: standin.UsualRounds, deltas: standin.UsualDeltas}
}

func newBenchPath(tb testing.TB, client, seatDialect standin.Dialect, s turnSize) *benchPath {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	turn := standin.AgentTurn(s.tools, s.rounds)
	turn.Model = "m"
	var answer strings.Builder
	for i := range s.deltas {
		fmt.Fprintf(&answer, "w%d ", i) // one word over and over would be a loop
	}
	replay := httptest.NewServer(standin.Say(standin.Text(answer.String())).Replay(seatDialect, turn))
	tb.Cleanup(replay.Close)

	file := filepath.Join(tb.TempDir(), "config.yaml")
	must(os.WriteFile(file, []byte(fmt.Sprintf(benchConfig, seatDialect, replay.URL, s.seatExtra)), 0o600))
	cfg, err := config.Load(file)
	must(err)
	books, err := ledger.Open(ledger.Options{StateDir: cfg.StateDir, Node: "bench"})
	must(err)
	tb.Cleanup(func() { must(books.Close()) })
	seats := seat.NewRoster(seat.Options{})
	must(seats.Apply(cfg))
	tb.Cleanup(seats.Close)
	mux := http.NewServeMux()
	proxy.New(proxy.Options{Config: func() *config.Config { return cfg }, Seats: seats, Ledger: books, Node: "bench"}).Register(mux)

	p := &benchPath{handler: mux}
	p.url, p.body = client.Encode(turn)
	p.call()
	if reply := client.Parse(p.out.Bytes(), true); reply.Err() != nil || !strings.HasSuffix(reply.Text(), answer.String()) {
		tb.Fatalf("%v: %.300s", reply.Err(), p.out.Bytes())
	}
	return p
}

func (p *benchPath) call() {
	p.out.Reset()
	w := httptest.NewRecorder()
	w.Body = &p.out
	p.handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost"+p.url, bytes.NewReader(p.body)))
}

func (p *benchPath) benchmark(b *testing.B) {
	b.ReportAllocs()
	b.SetBytes(int64(len(p.body) + p.out.Len()))
	for b.Loop() {
		p.call()
	}
}

func eachDialectPair(visit func(name string, client, seat standin.Dialect)) {
	for _, client := range standin.Dialects() {
		for _, seat := range standin.Dialects() {
			visit(string(client)+"-to-"+string(seat), client, seat)
		}
	}
}

// BenchmarkPairs is an agent's usual turn from each dialect to each.
func BenchmarkPairs(b *testing.B) {
	eachDialectPair(func(name string, client, seat standin.Dialect) {
		b.Run(name, func(b *testing.B) { newBenchPath(b, client, seat, usualTurn()).benchmark(b) })
	})
}

// growths each make the usual turn so many times larger in one way.
var growths = []struct {
	name string
	grow func(s *turnSize, times int)
}{
	{"messages", func(s *turnSize, times int) { s.rounds *= times }},
	{"tools", func(s *turnSize, times int) { s.tools, s.rounds = 200*times, 1 }},
	{"events", func(s *turnSize, times int) { s.deltas, s.rounds = 3000*times, 1 }},
	{"trimming", func(s *turnSize, times int) {
		s.rounds, s.seatExtra = s.rounds*times, fmt.Sprintf(", trim_history: true, context_window: %d", 60_000*times)
	}},
}

// BenchmarkGrowth shows linear cost as a steady MB/s, and B/op that grows no faster than the size.
func BenchmarkGrowth(b *testing.B) {
	for _, growth := range growths {
		for _, seat := range standin.Dialects() {
			for _, times := range []int{1, 10, 100} {
				b.Run(fmt.Sprintf("%s/to-%s/%dx", growth.name, seat, times), func(b *testing.B) {
					s := usualTurn()
					growth.grow(&s, times)
					newBenchPath(b, standin.Messages, seat, s).benchmark(b)
				})
			}
		}
	}
}
