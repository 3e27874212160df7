package reply

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/standin"
	"proxyd/internal/translate"
)

type stageFunc func(e *llm.Event, out *Out) error

func (f stageFunc) Push(e *llm.Event, out *Out) error { return f(e, out) }

// trip is one way from a seat to a client.
type trip struct {
	seat, client       standin.Dialect
	seatStream, stream bool
	in                 Input
}

func same(d standin.Dialect, stream bool) trip {
	return trip{seat: d, client: d, seatStream: stream, stream: stream}
}

func (tr trip) passes() bool { return tr.seat == tr.client && tr.seatStream == tr.stream }

func eachTrip(t *testing.T, test func(t *testing.T, tr trip)) {
	for _, seat := range standin.Dialects() {
		for _, client := range standin.Dialects() {
			for ways := range 4 {
				tr := trip{seat: seat, client: client, seatStream: ways&1 > 0, stream: ways&2 > 0}
				t.Run(fmt.Sprintf("%s,%t>%s,%t", seat, tr.seatStream, client, tr.stream), func(t *testing.T) { test(t, tr) })
			}
		}
	}
}

func (tr trip) says(blocks ...standin.Block) string {
	conv := standin.Prompt("m", "Hello.")
	conv.Stream = tr.seatStream
	return string(standin.Say(blocks...).Bytes(tr.seat, conv))
}

// open reads until commit, with the stages ahead of the usual ones.
func (tr trip) open(body io.Reader, stages ...Stage) (*Reply, *llm.Failure) {
	in, header := tr.in, http.Header{"Content-Type": {"application/json"}}
	in.Codec, in.Quirks, in.Stream, in.MaxBytes, in.Rewritten = dialect.Named(string(tr.seat)), &llm.Quirks{}, tr.stream, 1<<20, tr.seat != tr.client
	if tr.seatStream {
		header.Set("Content-Type", "text/event-stream")
	}
	r := new(Reply)
	return r, r.open(in, header, -1, body, func(in *Input, translated bool) []Stage { return slices.Concat(stages, stagesFor(in, translated)) })
}

// run returns all that the client is sent, which is nothing if the reply fails before commit.
// It reads a byte at a time, so that each frame is written over by the next.
func (tr trip) run(body string, stages ...Stage) (string, *llm.Failure) {
	return tr.runFrom(iotest.OneByteReader(strings.NewReader(body)), stages...)
}

func (tr trip) runFrom(body io.Reader, stages ...Stage) (string, *llm.Failure) {
	r, failure := tr.open(body, stages...)
	defer r.Close()
	client, head := dialect.Named(string(tr.client)), llm.Head{ID: "x", Model: "m", WantsUsage: true}
	if failure != nil {
		return "", failure
	}
	if !tr.stream {
		return string(r.Body(client, head)), nil
	}
	var w rawjson.Writer
	stream := client.NewStreamWriter(&w, head)
	for !r.Ended() {
		r.WriteTo(stream)
		if failure := r.Next(); failure != nil {
			return string(w.Buf), failure
		}
	}
	r.Finish(stream, func() {})
	return string(w.Buf), nil
}

// judged returns what a strict client makes of the reply.
func (tr trip) judged(t *testing.T, body string, stages ...Stage) *standin.Reply {
	t.Helper()
	sent, failure := tr.run(body, stages...)
	if failure != nil {
		t.Fatal(failure)
	}
	got := tr.client.Parse([]byte(sent), tr.stream)
	if err := got.Err(); err != nil {
		t.Fatalf("%v\n%s", err, sent)
	}
	return got
}

func show(r *standin.Reply) string {
	shown := r.Reasoning() + "|" + r.Text() + "|"
	for _, call := range r.Calls() {
		shown += call.Name + call.Args
	}
	return shown + "|" + string(r.Stop)
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func count(t *testing.T, text, part string, want int) {
	t.Helper()
	if got := strings.Count(text, part); got != want {
		t.Errorf("%s is there %d times, want %d:\n%s", part, got, want, text)
	}
}

func frames(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func chatChunk(delta, finish string) string {
	return `{"id":"seat","object":"chat.completion.chunk","choices":[{"index":0,"delta":{` + delta + `},"finish_reason":"` + finish + `"}],` +
		`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`
}

// termsOf is the terms of a Responses request that was rewritten for a Chat seat.
func termsOf(t testing.TB, body string) translate.Terms {
	t.Helper()
	root, err := new(rawjson.Doc).Parse([]byte(body))
	r := &llm.Request{Root: root}
	if err != nil || dialect.Named("responses").ParseRequest(r) != nil {
		t.Fatal("not a request: ", body)
	}
	job := translate.Job{Request: r, Seat: dialect.Named("chat"), Fit: &llm.Fit{Quirks: &llm.Quirks{}}, Issuer: llm.IssuerOf("main"), Nonce: "n"}
	return job.Rewrite(new(rawjson.Writer))
}
