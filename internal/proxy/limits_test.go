package proxy_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

const chatPath = "/v1/chat/completions"

// padded is a Chat request of exactly that size.
func padded(size int) string {
	_, body := standin.Chat.Encode(hello())
	return string(body) + strings.Repeat(" ", size-len(body))
}

// beginRequest sends a request's headers and the start of its body, and leaves the rest to the test.
func (r *rig) beginRequest(length int, body string) net.Conn {
	conn, err := new(net.Dialer).DialContext(r.t.Context(), "tcp", r.server.Listener.Addr().String())
	must(r.t, err)
	r.t.Cleanup(func() { _ = conn.Close() })
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", chatPath, length, body)
	must(r.t, err)
	return conn
}

func (r *rig) replyOn(conn net.Conn) reply {
	response, err := http.ReadResponse(bufio.NewReader(conn), httptest.NewRequestWithContext(r.t.Context(), http.MethodPost, chatPath, nil))
	must(r.t, err)
	return r.read(standin.Chat, response)
}

// endless starts a server that sends an opening and then repeats itself until it is hung up on, and returns it as a seat's keys.
func endless(t *testing.T, contentType, opening, repeated string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		block := []byte(strings.Repeat(repeated, 64<<10/len(repeated)+1))
		for _, err := io.WriteString(w, opening); err == nil; {
			_, err = w.Write(block)
		}
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf("provider: local, api_base: %q", server.URL)
}

func chunk(delta, finish string) string {
	return `data: {"id":"x","object":"chat.completion.chunk","created":1,"model":"a","choices":[{"index":0,"delta":` + delta + `,"finish_reason":` + finish + "}]}\n\n"
}

func gzipped(t *testing.T, text []byte) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(text)
	must(t, w.Close())
	return packed.String()
}

func TestABodyOverTheLimitIs413(t *testing.T) {
	t.Parallel()
	const limit = 100_000
	r := setup{limits: proxy.Limits{BodyBytes: limit}}.start(t, ladder("$chat"))
	for size, want := range map[int]int{limit: 200, limit + 1: 413} {
		equal(t, "with a length", r.post(r.chat, chatPath, padded(size)).Status, want)
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, r.server.URL+chatPath, io.MultiReader(strings.NewReader(padded(size))))
		must(t, err)
		response, err := r.chat.HTTP.Do(request)
		must(t, err)
		equal(t, "in chunks", r.read(standin.Chat, response).Status, want)
	}
	r.wantDials(2)
}

func TestADeclaredLengthIsRefusedBeforeTheBodyComes(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	r.replyOn(r.beginRequest(64<<20+1, "{")).wantError(http.StatusRequestEntityTooLarge, "the request's body is over proxyd's limit of 64 MiB")
}

func TestABodyThatStallsIs408(t *testing.T) {
	t.Parallel()
	r := setup{limits: proxy.Limits{BodyTime: 20 * time.Millisecond}}.start(t, ladder("$chat"))
	r.replyOn(r.beginRequest(100, "{")).wantError(http.StatusRequestTimeout, "the request's body took more than")
}

func TestACompressedReplyIsNeverInflated(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Raw(200, "application/json", gzipped(t, say("hi").Bytes(standin.Chat, hello()))).Header("Content-Encoding", "gzip"))
	r.send(r.chat.With("Accept-Encoding", "gzip"), hello()).wantSeated("b", "a=bad_reply")
	equal(t, "what the seat was offered", r.a.Last().Header.Get("Accept-Encoding"), "")
}

func TestASeatThatNeverStopsBeforeCommitLoses(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ contentType, opening, repeated string }{
		"a body":   {"application/json", `{"id":"`, "x"},
		"a line":   {"text/event-stream", "data: ", "x"},
		"comments": {"text/event-stream", "", ": " + tokens(4000) + "\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := setup{limits: proxy.Limits{BodyBytes: 100_000}}.start(t, ladder(endless(t, c.contentType, c.opening, c.repeated), "$chat"))
			r.send(r.chat, streamed(hello(), true)).wantSeated("b", "a=bad_reply")
		})
	}
}

func TestASeatThatNeverStopsAfterCommitIsCut(t *testing.T) {
	t.Parallel()
	words := chunk(`{"role":"assistant","content":"one"}`, "null")
	for name, c := range map[string]struct{ opening, repeated string }{
		"a line":                  {words + "data: ", "x"},
		"comments after its stop": {words + chunk(`{}`, `"stop"`), ": " + tokens(4000) + "\n\n"},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, ladder(endless(t, "text/event-stream", c.opening, c.repeated)))
			r.send(r.chat, streamed(hello(), true)).wantError(http.StatusOK, "the answer from a was cut short (bad_reply)")
		})
	}
}

func TestPingsAfterTheStopReasonDoNotHoldTheEndingBack(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, read_timeout_secs: 0.5"))
	frames := []string{chunk(`{"role":"assistant","content":"one"}`, "null") + chunk(`{}`, `"stop"`)}
	frames = append(frames, strings.SplitAfter(strings.Repeat(": ping\n\n", 2000), "\n\n")...)
	r.a.Play(standin.Raw(200, "text/event-stream", frames...).Pace(10 * time.Millisecond))
	equal(t, "outcome", r.send(r.client(standin.Messages), streamed(hello(), true)).record.Outcome, route.Answered)
	receive(t, r.a.Last().Done())
	equal(t, "hung up on", r.a.Last().Cancelled(), true)
}

func TestAClientThatStopsReadingIsLetGo(t *testing.T) {
	t.Parallel()
	for _, http2 := range []bool{false, true} {
		flood := endless(t, "text/event-stream", "", chunk(`{"content":"`+tokens(4000)+`"}`, "null"))
		r := setup{http2: http2, limits: proxy.Limits{WriteTime: 500 * time.Millisecond}}.start(t, ladder(flood+priced+", mend: false"))
		r.open(r.chat, streamed(hello(), true))
		equal(t, "charged", r.awaitOutcome(route.Cancelled).Cost > 0, true)
		equal(t, "error rate", r.health("a").ErrorRatePct, 0)
	}
}
