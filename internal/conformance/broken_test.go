package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	si "proxyd/internal/standin"
)

// tape is a seat that plays given bytes and judges nothing, which is what makes thousands of requests quick.
type tape struct {
	url   string
	plays atomic.Int64
	track atomic.Pointer[track]
}

type track struct {
	pieces [][]byte
	breaks bool // the connection, in place of closing the body
}

func newTape(t *testing.T) *tape {
	t.Helper()
	tp := &tape{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		tp.plays.Add(1)
		tr := tp.track.Load()
		w.Header().Set("Content-Type", "text/event-stream")
		for i, piece := range tr.pieces {
			if i > 0 {
				w.(http.Flusher).Flush()
				time.Sleep(time.Millisecond) // so that the pieces are read apart; nothing fails if they are not
			}
			_, _ = w.Write(piece)
		}
		if tr.breaks {
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	tp.url = server.URL
	return tp
}

// wreck asks a seat that plays a damaged stream, with a sound spare behind it.
type wreck struct {
	*rig
	main   *tape
	stream []byte // undamaged
	answer *si.Reply
	path   string
	body   []byte
	judged map[string]string // the outcome of each distinct reply

	passesChat bool
}

func newWreck(t *testing.T, client, d si.Dialect, blocks ...si.Block) *wreck {
	t.Helper()
	c, spare := streamed(prompt("f")), newTape(t)
	spare.track.Store(&track{pieces: [][]byte{si.Say(si.Text("spare")).Bytes(client, c)}})
	w := &wreck{main: newTape(t), stream: si.Say(blocks...).Bytes(d, c), answer: &si.Reply{Blocks: blocks}, judged: map[string]string{}}
	w.rig = newRig(t, client, entry("main", d, w.main.url)+entry("spare", client, spare.url)+"fallbacks: {main: [spare]}\nbanner: false")
	w.path, w.body = client.Encode(c)
	w.passesChat = client == si.Chat && d == si.Chat
	return w
}

// play returns the outcome: whole, fallback or error. Anything else fails the test.
func (w *wreck) play(tr track) string {
	w.t.Helper()
	w.seats.EndCooldown("main")
	w.main.track.Store(&tr)
	before, recorder := w.main.plays.Load(), httptest.NewRecorder()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodPost, w.URL+w.path, bytes.NewReader(w.body))
	must(w.t, err)
	w.handler.ServeHTTP(recorder, request)
	if plays := w.main.plays.Load() - before; plays != 1 {
		w.t.Fatalf("the seat was dialled %d times: %s", plays, recorder.Header().Get("X-Sanctum-Route-Why"))
	}
	key := strings.ReplaceAll(recorder.Body.String(), recorder.Header().Get("X-Sanctum-Request-Id"), "")
	if w.judged[key] == "" {
		reply := w.Dialect.Read(recorder.Result())
		if w.judged[key], err = w.judge(reply); err != nil {
			w.t.Fatalf("%v\nthe seat sent:\n%s\nthe client got:\n%s", err, bytes.Join(tr.pieces, nil), reply.Raw)
		}
	}
	return w.judged[key]
}

func (w *wreck) judge(reply *si.Reply) (string, error) {
	got, want := gistOf(reply), gistOf(w.answer)
	// A Chat stream that passes untranslated has usage only if the seat got as far as sending it.
	violations := slices.DeleteFunc(reply.Violations, func(v string) bool { return v == "no usage" && w.passesChat })
	switch {
	case reply.Status != http.StatusOK || len(violations) > 0:
		return "", fmt.Errorf("status %d, violations %q", reply.Status, violations)
	case reply.Header.Get("X-Sanctum-Seated") == "spare":
		if !reply.Ended || len(reply.Blocks) != 1 || got.Text != "spare" {
			return "", fmt.Errorf("the fallback is not clean: %+v", got)
		}
		return "fallback", nil
	case reply.Ended:
		if got.Text != want.Text || got.Reasoning != want.Reasoning || !slices.Equal(got.Calls, want.Calls) || got.Stop != si.StopCalls {
			return "", fmt.Errorf("a normal ending on %+v", got)
		}
		return "whole", nil
	}
	finished := finishedCalls(w.Dialect, reply)
	if !strings.HasPrefix(want.Text, got.Text) || !slices.Equal(finished, want.Calls[:min(len(finished), len(want.Calls))]) {
		return "", fmt.Errorf("before the error came %q and the finished calls %q", got.Text, finished)
	}
	return "error", nil
}

// finishedCalls returns the calls that a client would take for whole, and so might run.
func finishedCalls(d si.Dialect, reply *si.Reply) []string {
	blocks := slices.Clone(reply.Blocks)
	switch d {
	case si.Messages:
		if reply.Streamed {
			blocks = blocks[:bytes.Count(reply.Raw, []byte("event: content_block_stop"))]
		}
	case si.Responses:
		if reply.Streamed {
			blocks = blocks[:bytes.Count(reply.Raw, []byte("event: response.output_item.done"))]
		}
	case si.Chat:
		blocks = slices.DeleteFunc(blocks, func(b si.Block) bool { return !json.Valid([]byte(b.Args)) && (b.Args != "" || !reply.Ended) })
	}
	return showCalls((&si.Reply{Blocks: blocks}).Calls())
}

func shortAnswer() []si.Block { return []si.Block{si.Text("é"), si.Call("c", "f", `{"p":{}}`)} }

func fullAnswer() []si.Block {
	return []si.Block{si.Reasoning("h m", "s"), si.Text("a é"), si.Call("c", "f", `{"p":{}}`), si.Call("d", "f", `{"q":"😀"}`)}
}

// eachWreck runs the sixteen at once, since the split streams spend their time waiting.
func eachWreck(t *testing.T, blocks []si.Block, test func(*testing.T, *wreck)) {
	t.Helper()
	var running sync.WaitGroup
	for _, client := range si.Dialects() {
		for _, d := range si.Dialects() {
			running.Go(func() { t.Run(string(client+"/"+d), func(t *testing.T) { test(t, newWreck(t, client, d, blocks...)) }) })
		}
	}
	running.Wait()
}

func TestStreamClosedAtEveryByte(t *testing.T) {
	eachWreck(t, shortAnswer(), func(t *testing.T, w *wreck) {
		var outcomes []string
		for n := range len(w.stream) + 1 {
			outcomes = append(outcomes, w.play(track{pieces: [][]byte{w.stream[:n]}}))
		}
		same(t, "the first outcomes", slices.Compact(slices.Clone(outcomes))[:2], []string{"fallback", "error"})
		same(t, "the last outcome", outcomes[len(w.stream)], "whole")
	})
}

// Breaking costs a connection, so it is done only at each end of every line and in its middle.
func TestLongerStreamClosedOrBrokenAroundEveryLine(t *testing.T) {
	eachWreck(t, fullAnswer(), func(t *testing.T, w *wreck) {
		seen, start := map[string]bool{}, 0
		for line := range bytes.Lines(w.stream) {
			for _, n := range slices.Compact([]int{start, start + len(line)/2, start + len(line) - 1}) {
				seen[w.play(track{pieces: [][]byte{w.stream[:n]}})] = true
				seen[w.play(track{pieces: [][]byte{w.stream[:n]}, breaks: true})] = true
			}
			start += len(line)
		}
		same(t, "outcomes", seen, map[string]bool{"fallback": true, "error": true, "whole": true})
	})
}

// Each request splits the stream at every stride-th byte, so that all of them together split it at every one.
func TestStreamSplitAtEveryByte(t *testing.T) {
	const stride = 37
	eachWreck(t, shortAnswer(), func(t *testing.T, w *wreck) {
		for first := 1; first <= stride; first++ {
			pieces := slices.AppendSeq([][]byte{w.stream[:first]}, slices.Chunk(w.stream[first:], stride))
			same(t, "outcome from byte "+strconv.Itoa(first), w.play(track{pieces: pieces}), "whole")
		}
	})
}
