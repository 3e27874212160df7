package proxy_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

// reply is what the client got, and what proxyd recorded of it.
type reply struct {
	*standin.Reply
	t      tester
	record *route.Record
}

func (r *rig) client(d standin.Dialect) standin.Client {
	return standin.Client{Dialect: d, URL: r.server.URL, HTTP: r.server.Client()}
}

// ask sends the plainest request for seat a.
func (r *rig) ask() reply {
	r.t.Helper()
	return r.send(r.chat, hello())
}

// send returns once proxyd has quite finished with the request.
func (r *rig) send(c standin.Client, conv standin.Conversation) reply {
	r.t.Helper()
	return r.read(c.Dialect, r.open(c, conv))
}

func (r *rig) open(c standin.Client, conv standin.Conversation) *http.Response {
	r.t.Helper()
	response, err := c.Open(r.t.Context(), conv)
	must(r.t, err)
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func (r *rig) post(c standin.Client, path, body string) reply {
	r.t.Helper()
	response, err := c.Post(r.t.Context(), path, []byte(body))
	must(r.t, err)
	return r.read(c.Dialect, response)
}

func (r *rig) read(d standin.Dialect, response *http.Response) reply {
	r.t.Helper()
	defer response.Body.Close()
	got := reply{Reply: d.Read(response), t: r.t}
	counted := got.Status == http.StatusOK && strings.HasSuffix(response.Request.URL.Path, "okens")
	if id := got.Header.Get("X-Sanctum-Request-Id"); id != "" && !counted {
		got.record = receive(r.t, r.recordOf(id))
	}
	return got
}

// sendAside sends in the background. The function that it returns waits for the reply.
func (r *rig) sendAside(c standin.Client, conv standin.Conversation) func() reply {
	responses := make(chan *http.Response, 1)
	go func() {
		response, _ := c.Open(r.t.Context(), conv)
		responses <- response
	}()
	return func() reply {
		r.t.Helper()
		response := receive(r.t, responses)
		if response == nil {
			r.t.Fatalf("no response")
		}
		return r.read(c.Dialect, response)
	}
}

func (r *rig) dryRun(c standin.Client, conv standin.Conversation) (plan route.Record) {
	r.t.Helper()
	got := r.send(c.With("X-Sanctum-Dry-Run", "1"), conv)
	equal(r.t, "the dry run's status", got.Status, http.StatusOK)
	must(r.t, json.Unmarshal(got.Raw, &plan))
	return plan
}

// readUntil waits for text to come n times in a stream, and leaves the stream to be read from its start.
func (r *rig) readUntil(response *http.Response, text string, n int) {
	r.t.Helper()
	var seen []byte
	for piece := make([]byte, 4096); bytes.Count(seen, []byte(text)) < n; {
		size, err := response.Body.Read(piece)
		if seen = append(seen, piece[:size]...); err != nil && size == 0 {
			r.t.Fatalf("the stream ended (%v) before %q: %s", err, text, seen)
		}
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(seen), response.Body), response.Body}
}

// sanctum returns an x-sanctum header.
func (got reply) sanctum(name string) string { return got.Header.Get("X-Sanctum-" + name) }

// wantSeated checks for a whole answer from that seat, and for why the rungs before it lost.
func (got reply) wantSeated(seat, why string) reply {
	got.t.Helper()
	must(got.t, got.Err())
	equal(got.t, "seated", got.sanctum("Seated"), seat)
	equal(got.t, "why", got.sanctum("Route-Why"), why)
	return got
}

// wantError checks for an error in the client's dialect whose message starts so.
func (got reply) wantError(status int, start string) reply {
	got.t.Helper()
	if got.Status != status || got.Error == "" || !strings.HasPrefix(got.Error, start) || got.Ended || len(got.Violations) > 0 {
		got.t.Errorf("got %d %s %q, want %d and an error that starts %q", got.Status, got.Raw, got.Violations, status, start)
	}
	return got
}

func say(text string) standin.Script { return standin.Say(standin.Text(text)) }

func failWith(status int) standin.Script { return standin.Status(status, "") }

func hello() standin.Conversation { return standin.Prompt("a", "Hello.") }

func streamed(conv standin.Conversation, stream bool) standin.Conversation {
	conv.Stream = stream
	return conv
}

func withTools(names ...string) standin.Conversation {
	conv := hello()
	conv.Tools = standin.Tools(names...)
	return conv
}

// tokens is text that is estimated at n tokens.
func tokens(n int) string { return strings.Repeat("word", n) }

// eachDialect runs a test for each dialect, given also as it is written for a stand-in in a config.
func eachDialect(t *testing.T, test func(t *testing.T, d standin.Dialect, own string)) {
	for _, d := range standin.Dialects() {
		t.Run(string(d), func(t *testing.T) { test(t, d, "$"+string(d)) })
	}
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T comparable](t tester, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %.300s, want %.300s", what, fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func contains(t tester, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in %.2000q", part, text)
	}
}

func lacks(t tester, text, part string) {
	t.Helper()
	if strings.Contains(text, part) {
		t.Errorf("%q is in %.2000q", part, text)
	}
}

func receive[T any](t tester, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		t.Fatalf("waited in vain for %T", value)
	}
	return value
}
