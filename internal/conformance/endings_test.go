package conformance

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

// cutCall is an answer whose second call stops at args. Gemini sends calls only whole, and an unstreamed
// Messages reply gives a cut call the arguments that it had reached, as an object.
func cutCall(args string, stop si.Stop) si.Script {
	return si.Func(func(r *si.Request) si.Script {
		second := si.Call("c2", "peek", args)
		if r.Dialect == si.Messages && !r.Stream {
			second.Args = "{}"
		}
		return si.Answer{Blocks: []si.Block{si.Call("c1", "peek", `{"p":1}`), second}, Stop: stop}.Script()
	})
}

func TestCallCutByTheOutputLimitNeverLooksWhole(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if p.seat.Dialect == si.Gemini {
			return
		}
		for _, args := range []string{`{"p":{"a":1}`, `{`, ``} {
			body := func(c si.Conversation) string {
				whole := string(cutCall(args, si.StopLength).Bytes(p.seat.Dialect, c))
				return strings.ReplaceAll(whole, `"status":"completed","call_id":"c2"`, `"status":"incomplete","call_id":"c2"`)
			}
			for stream, kind := range map[bool]string{false: "application/json", true: "text/event-stream"} {
				asked := prompt("peek")
				asked.Stream = stream
				p.seat.Play(si.Raw(http.StatusOK, kind, body(asked)))
				reply := p.try(asked)
				same(t, "stop", reply.Stop, si.StopLength)
				if !p.translates() {
					same(t, "the seat's own bytes", string(reply.Raw), body(asked))
					continue
				}
				same(t, "calls that look whole, of "+args, finishedCalls(p.Dialect, reply), []string{`peek{"p":1}`})
				// The block is left open on purpose: clients run a call that has its closing event.
				same(t, "violations", slices.DeleteFunc(reply.Violations, func(v string) bool {
					return strings.Contains(v, "inside a") || strings.Contains(v, "differs from the item events")
				}), nil)
			}
		}
	})
}

func TestInterleavedCallsCutByTheOutputLimitEndAsLength(t *testing.T) {
	eachDialect(t, func(t *testing.T, client si.Dialect) {
		p := newPair(t, client, si.Chat)
		p.seat.Play(si.Answer{Blocks: []si.Block{si.Call("c1", "peek", `{"p":`), si.Call("c2", "peek", `{"q":`)}, Stop: si.StopLength}.Script())
		reply := p.try(streamed(prompt("peek")))
		same(t, "stop", reply.Stop, si.StopLength)
		same(t, "calls that look whole", finishedCalls(client, reply), nil)
	})
}

func TestBrokenArgumentsUnderANormalStopAreAnError(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if p.seat.Dialect == si.Gemini {
			return
		}
		p.seat.Play(si.Raw(http.StatusOK, "text/event-stream", string(cutCall(`{"p":`, si.StopCalls).Bytes(p.seat.Dialect, streamed(prompt())))))
		reply := p.try(streamed(prompt("peek")))
		holds(t, reply.Error, "bad_reply")
		same(t, "ended", reply.Ended, false)
		if finished := finishedCalls(p.Dialect, reply); slices.ContainsFunc(finished, func(call string) bool { return call != `peek{"p":1}` }) {
			t.Errorf("calls that look whole: %q", finished)
		}
	})
}

func TestErrorInsideA200FallsBackOnlyBeforeContent(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		spare := startSeat(t, p.Dialect, si.Text("spare"))
		r := newRig(t, p.Dialect, entry("main", p.seat.Dialect, p.seat.URL)+entry("spare", p.Dialect, spare.URL)+"fallbacks: {main: [spare]}\nbanner: false")
		p.seat.Play(si.ErrorIn200(http.StatusServiceUnavailable, "full"))
		same(t, "answer", r.askBothWays(prompt()).Text(), "spare")

		r.seats.EndCooldown("main")
		p.seat.Play(si.Say(si.Text("one two")).ThenError(http.StatusServiceUnavailable, "full"))
		reply := r.try(streamed(prompt()))
		holds(t, reply.Error, "cut short")
		same(t, "violations", reply.Violations, nil)
		same(t, "text", reply.Text(), "one two")
	})
}

func TestResponseThatIsStillRunningIsNoAnswer(t *testing.T) {
	p := newPair(t, si.Chat, si.Responses)
	body := string(si.Say(si.Text("one")).Bytes(si.Responses, prompt()))
	p.seat.Play(si.Raw(http.StatusOK, "application/json", strings.ReplaceAll(body, `"completed"`, `"in_progress"`)))
	holds(t, p.try(prompt()).Error, "main✗bad_reply")
}

func TestChatStreamThatLacksOnlyDoneGetsIt(t *testing.T) {
	p, c := newPair(t, si.Chat, si.Chat), streamed(prompt())
	whole := si.Say(si.Text("ok")).Bytes(si.Chat, c)
	p.seat.Play(si.Raw(http.StatusOK, "text/event-stream", string(bytes.TrimSuffix(whole, []byte("data: [DONE]\n\n")))))
	same(t, "stream", string(p.ask(c).Raw), string(whole))
}

func TestStreamThatClosesBeforeEveryAlternativeFails(t *testing.T) {
	for d, c := range map[si.Dialect]struct {
		extra map[string]any
		chunk string
	}{
		si.Chat:   {map[string]any{"n": 2}, `{"id":"a","object":"chat.completion.chunk","choices":[{"index":N,"delta":{"content":"a"},"finish_reason":"stop"}]}`},
		si.Gemini: {map[string]any{"generationConfig": map[string]int{"candidateCount": 2}}, `{"candidates":[{"index":N,"finishReason":"STOP"}]}`},
	} {
		p, asked := newPair(t, d, d), streamed(prompt())
		asked.Extra = c.extra
		chunk := func(n string) string { return "data: " + strings.Replace(c.chunk, "N,", n+",", 1) + "\n\n" }
		p.seat.Play(si.Raw(http.StatusOK, "text/event-stream", chunk("0")))
		holds(t, p.try(asked).Error, "main")
		p.seat.Play(si.Raw(http.StatusOK, "text/event-stream", chunk("0"), chunk("1")))
		reply := p.try(asked)
		same(t, "error", reply.Error, "")
		same(t, "ended", reply.Ended, true)
	}
}
