package conformance

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"proxyd/internal/proxy"
	si "proxyd/internal/standin"
)

// keepAlives counts what the dialect's clients take for life. Codex and Google's SDKs do not take a comment.
func keepAlives(d si.Dialect, stream []byte) (n int) {
	for _, mark := range map[si.Dialect][]string{
		si.Messages: {"event: ping"}, si.Chat: {": keep-alive"}, si.Gemini: {`[{"text":""}]`},
		si.Responses: {"event: response.in_progress", "event: keepalive"},
	}[d] {
		n += bytes.Count(stream, []byte(mark))
	}
	return n
}

// The first seat is silent and then fails. The spare is silent before its ending. Each goes on only once the client has had keep-alives.
func TestQuietStreamIsKeptAliveAndCanStillFallBack(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		fail, finish, spare := make(chan struct{}), make(chan struct{}), startSeat(t, p.seat.Dialect)
		p.seat.Play(si.Status(http.StatusServiceUnavailable, "").After(fail))
		spare.Play(si.Say(si.Text("alpha omega")).HoldEnd(finish))
		r := newLimitedRig(t, p.Dialect, entry("main", p.seat.Dialect, p.seat.URL)+entry("spare", spare.Dialect, spare.URL)+"fallbacks: {main: [spare]}",
			proxy.Limits{HeadersAfter: time.Millisecond, KeepAlive: time.Millisecond})
		response, err := r.Open(t.Context(), streamed(prompt()))
		must(t, err)
		defer response.Body.Close()

		var got bytes.Buffer
		awaitKeepAlives := func(after string) {
			for n := 0; n < 2; {
				_, err := io.CopyN(&got, response.Body, 64)
				must(t, err)
				_, rest, _ := bytes.Cut(got.Bytes(), []byte(after))
				n = keepAlives(p.Dialect, rest)
			}
		}
		awaitKeepAlives("")
		close(fail)
		awaitKeepAlives("omega")
		close(finish)
		_, err = got.ReadFrom(response.Body)
		must(t, err)

		reply := p.Dialect.Parse(got.Bytes(), true)
		must(t, reply.Err())
		_, answer, _ := strings.Cut(reply.Text(), "\n\n")
		holds(t, reply.Text(), "ROUTE main → spare")
		same(t, "answer", answer, "alpha omega")
	})
}
