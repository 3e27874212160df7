package bench

import (
	"bytes"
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

// path is the request path in this process, with as little as can be around it: the caller is a
// function call, and the seat discards the request and replays a stream in one write.
type path struct {
	handler http.Handler
	url     string
	body    []byte
	out     bytes.Buffer
}

type shape struct {
	tools, rounds, deltas int
	seatExtra             string
}

func usual() shape { return shape{tools: usualTools, rounds: usualRounds, deltas: usualDeltas} }

func newPath(tb testing.TB, client, seatDialect standin.Dialect, s shape) *path {
	tb.Helper()
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	turn := agentTurn(s.tools, s.rounds)
	turn.Model = model
	replay := replaying(standin.Say(standin.Text(answerText(s.deltas))), seatDialect, turn)
	tb.Cleanup(replay.Close)

	file := filepath.Join(tb.TempDir(), "config.yaml")
	must(os.WriteFile(file, []byte(configFor(4040, seatDialect, replay.URL, s.seatExtra)), 0o600))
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

	p := &path{handler: mux}
	p.url, p.body = client.Encode(turn)
	p.call()
	if reply := client.Parse(p.out.Bytes(), true); reply.Err() != nil || !strings.HasSuffix(reply.Text(), answerText(s.deltas)) {
		tb.Fatalf("%v: %.300s", reply.Err(), p.out.Bytes())
	}
	return p
}

func (p *path) call() {
	p.out.Reset()
	w := httptest.NewRecorder()
	w.Body = &p.out
	p.handler.ServeHTTP(w, httptest.NewRequest(http.MethodPost, "http://localhost"+p.url, bytes.NewReader(p.body)))
}

func (p *path) benchmark(b *testing.B) {
	b.ReportAllocs()
	b.SetBytes(int64(len(p.body) + p.out.Len()))
	for b.Loop() {
		p.call()
	}
}

func eachPair(visit func(name string, client, seat standin.Dialect)) {
	for _, client := range standin.Dialects() {
		for _, seat := range standin.Dialects() {
			visit(string(client)+"-to-"+string(seat), client, seat)
		}
	}
}
