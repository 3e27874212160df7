package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/dialect"
	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/responses"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
	si "proxyd/internal/standin"
)

// reading is what a reader alone makes of a reply.
type reading struct {
	llm.Sequencer
	llm.Reply
	failure llm.Failure
}

func (r *reading) take(err error) bool {
	events, breach := r.Drain()
	for i := range events {
		r.Add(&events[i])
	}
	if failure, ok := errors.AsType[*llm.Failure](cmp.Or(err, breach)); ok {
		r.failure = *failure
	}
	return r.failure.Reason == ""
}

func readBody(t *testing.T, codec llm.Codec, body string) *reading {
	t.Helper()
	root, err := new(rawjson.Doc).Parse([]byte(body))
	must(t, err)
	r := &reading{}
	r.take(codec.NewReader(&r.Sequencer, &llm.Quirks{}).Body(root))
	return r
}

func readFrames(codec llm.Codec, frames ...string) *reading {
	return new(reading).frames(codec, frames)
}

func (r *reading) frames(codec llm.Codec, frames []string) *reading {
	reader := codec.NewReader(&r.Sequencer, &llm.Quirks{})
	for _, data := range frames {
		if !r.take(reader.Frame(sse.Frame{Data: []byte(data)})) {
			return r
		}
	}
	if !r.Ended() {
		r.take(reader.EOF())
	}
	return r
}

func codecOf(d si.Dialect) llm.Codec { return dialect.Named(string(d)) }

// stopping is a seat whose answers end with the given JSON for a stop reason.
func stopping(reason string, blocks ...si.Block) si.Script {
	reasons := strings.NewReplacer(`"end_turn"`, reason, `"tool_use","stop_sequence"`, reason+`,"stop_sequence"`, `"finish_reason":"stop"`, `"finish_reason":`+reason,
		`"finish_reason":"tool_calls"`, `"finish_reason":`+reason, `"STOP"`, reason, `"status":"completed"`, `"status":`+reason)
	return si.Func(func(r *si.Request) si.Script {
		kind := map[bool]string{false: "application/json", true: "text/event-stream"}[r.Stream]
		return si.Raw(http.StatusOK, kind, reasons.Replace(string(si.Say(blocks...).Bytes(r.Dialect, r.Conversation))))
	})
}

func TestStopReasonNeverSeenBeforeStillEndsInAnAnswer(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		for _, reason := range []string{`"tea_time"`, `null`} {
			p.seat.Play(stopping(reason, si.Text("one"), si.Call("c", "f", `{"p":1}`)))
			for _, asked := range []si.Conversation{prompt("f"), streamed(prompt("f"))} {
				reply := p.try(asked)
				if reason == `null` && asked.Stream && p.seat.Dialect == si.Gemini { // nothing else marks the end of its streams
					holds(t, reply.Error, "stream_error")
					p.seats.EndCooldown("main")
					continue
				}
				same(t, "error", reply.Error, "")
				same(t, "text", reply.Text(), "one")
				same(t, "calls", showCalls(reply.Calls()), []string{`f{"p":1}`})
				if p.translates() {
					must(t, reply.Err())
					same(t, "stop", reply.Stop, si.StopCalls)
				}
			}
		}
	})
}

func TestWhatAStopReasonMeansInEveryDialect(t *testing.T) {
	eachDialect(t, func(t *testing.T, d si.Dialect) {
		for reason, want := range map[string]llm.Ending{
			`"tea_time"`:   {Stop: llm.StopEnd, Unknown: true},
			`null`:         {Stop: llm.StopEnd, Unknown: true},
			`"end_turn"`:   {Stop: llm.StopEnd},
			`"sensitive"`:  {Stop: llm.StopRefusal},
			`"MAX_TOKENS"`: {Stop: llm.StopLength},
			`"repetition"`: {Stop: llm.StopLength, Repeated: true},
		} {
			got := readBody(t, codecOf(d), string(stopping(reason, si.Text("one")).Bytes(d, prompt())))
			got.Ending.Usage = llm.Usage{}
			same(t, reason, got.Ending, want)
			same(t, "served model", got.Model, "main")
		}
	})
}

func TestSilenceIsAnAnswerOnlyWithAStopReason(t *testing.T) {
	for d, bodies := range map[si.Dialect][2]string{
		si.Messages:  {`{"content":[],"stop_reason":"end_turn"}`, `{"content":[]}`},
		si.Chat:      {`{"choices":[{"message":{"content":""},"finish_reason":"stop"}]}`, `{"choices":[{"message":{"content":""}}]}`},
		si.Responses: {`{"output":[],"status":"completed"}`, `{"output":[]}`},
		si.Gemini:    {`{"candidates":[{"finishReason":"STOP"}]}`, `{"candidates":[{}]}`},
	} {
		same(t, bodies[0], readBody(t, codecOf(d), bodies[0]).Ending.Stop, llm.StopEnd)
		same(t, bodies[1], readBody(t, codecOf(d), bodies[1]).failure.Reason, llm.ReasonEmpty)
	}
}

func TestWholeCallInsideMessageStart(t *testing.T) {
	const stream = "event: message_start\ndata: " + `{"type":"message_start","message":{"id":"m","type":"message","role":"assistant","model":"x",` +
		`"content":[{"type":"tool_use","id":"c","name":"f","input":{"p":1}}],"stop_reason":"tool_use","usage":{"input_tokens":3,"output_tokens":2}}}` +
		"\n\nevent: message_stop\ndata: " + `{"type":"message_stop"}` + "\n\n"
	eachDialect(t, func(t *testing.T, client si.Dialect) {
		p := newPair(t, client, si.Messages)
		p.seat.Play(si.Raw(http.StatusOK, "text/event-stream", stream))
		if !p.translates() {
			same(t, "bytes", string(p.try(streamed(prompt("f"))).Raw), stream)
			return
		}
		same(t, "answer", gistOf(p.ask(streamed(prompt("f")))), gist{Calls: []string{`f{"p":1}`}, Stop: si.StopCalls, Usage: si.Usage{Input: 3, Output: 2}})
	})
}

func TestCallWithANewIDForEachPieceIsMarked(t *testing.T) {
	piece := func(id, name, args string) string {
		return `{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"` + id + `","function":{"name":"` + name + `","arguments":"` + args + `"}}]}}]}`
	}
	for second, want := range map[string]bool{"a": false, "": false, "b": true} {
		got := readFrames(chat.Dialect{}, piece("a", "f", "{"), piece(second, "", "}"), "[DONE]")
		same(t, "call", *got.Blocks[0].Call, llm.CallHead{ID: rawjson.Str("a"), Name: rawjson.Str("f"), Rejoined: want})
	}
}

func TestFailedResponseWaitsForTheErrorThatExplainsIt(t *testing.T) {
	const failed, why = `{"type":"response.failed","response":{"status":"failed","error":null}}`, `{"type":"error","error":{"code":"rate_limit_exceeded"}}`
	same(t, "explained", readFrames(responses.Dialect{}, failed, why).failure.Cause, llm.RateLimited)
	for _, rest := range [][]string{nil, {"[DONE]"}, {`{"type":"response.completed","response":{"status":"completed"}}`}} {
		same(t, "not explained", readFrames(responses.Dialect{}, append([]string{failed}, rest...)...).failure.Cause, llm.Unavailable)
	}
}

func TestSearchesAndTheirSourcesAreRead(t *testing.T) {
	const page = `"url":"http://a","title":"A"`
	for d, body := range map[si.Dialect]string{
		si.Messages: `{"content":[{"type":"web_search_tool_result","content":[{"type":"web_search_result",` + page + `}]}],"stop_reason":"end_turn",` +
			`"usage":{"server_tool_use":{"web_search_requests":2}}}`,
		si.Chat: `{"choices":[{"message":{"content":"a","annotations":[{"type":"url_citation","url_citation":{` + page + `}}]}}],` +
			`"usage":{"server_tool_use_details":{"web_search_requests":2}}}`,
		si.Responses: `{"output":[{"type":"web_search_call","action":{"type":"search","sources":[{"url":"http://a"}]}},{"type":"web_search_call"},` +
			`{"type":"web_search_call","action":{"type":"open_page"}},{"type":"message","content":[{"text":"a","annotations":[{` + page + `},{"file_id":"f"}]}]}]}`,
		si.Gemini: `{"candidates":[{"finishReason":"STOP","groundingMetadata":{"webSearchQueries":["p","","q"],"groundingChunks":[{"web":{"uri":"http://a","title":"A"}}]}}]}`,
	} {
		got := readBody(t, codecOf(d), body)
		same(t, string(d)+" sources", got.Sources, []llm.Source{{URL: rawjson.Str("http://a"), Title: rawjson.Str("A")}})
		same(t, string(d)+" searches", got.Ending.Usage.Searches, 2)
	}
}

func TestSourcesJoinTheTextOnlyOfATranslatedSearch(t *testing.T) {
	const body = `{"candidates":[{"content":{"role":"model","parts":[{"text":"Rain."}]},"finishReason":"STOP",` +
		`"groundingMetadata":{"groundingChunks":[{"web":{"uri":"http://a","title":"A"}}]}}]}`
	for client, c := range map[si.Dialect][2]string{
		si.Messages: {`[{"type":"web_search_20250305","name":"web_search"}]`, "Rain.\n\nSources:\n- A: http://a"},
		si.Gemini:   {`[{"googleSearch":{}}]`, "Rain."},
	} {
		p, asked := newPair(t, client, si.Gemini, "quirks: {web_search: true}"), prompt()
		p.seat.Play(si.Raw(http.StatusOK, "application/json", body))
		same(t, "with no search asked for", p.try(asked).Text(), "Rain.")
		asked.Extra = map[string]any{"tools": json.RawMessage(c[0])}
		same(t, "text", p.try(asked).Text(), c[1])
	}
}
