package responses

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func testHead() llm.Head { return llm.Head{ID: "x", Model: "m", Created: 1} }

func newWriter() (*rawjson.Writer, llm.StreamWriter) {
	w := &rawjson.Writer{}
	return w, Dialect{}.NewStreamWriter(w, testHead())
}

// blockEvents gives the Open, Delta and Close of a block.
func blockEvents(block llm.Event) []llm.Event {
	events := []llm.Event{block, block, block}
	events[0].Text, events[0].Signature = nil, nil
	events[1].Kind, events[1].Signature, events[2].Kind = llm.Delta, nil, llm.Close
	return events
}

func write(s llm.StreamWriter, events ...llm.Event) {
	for i := range events {
		s.Write(&events[i])
	}
}

func end(stop llm.Stop) llm.Event {
	return llm.Event{Kind: llm.End, Ending: &llm.Ending{Stop: stop, Usage: llm.Usage{Input: 10, CacheRead: 500, CacheWrite: 1000, Output: 20}}}
}

func payloads(stream []byte) (all []string) {
	for line := range strings.Lines(string(stream)) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			all = append(all, strings.TrimSpace(data))
		}
	}
	return all
}

// outline lists each event's short name, number and output index.
func outline(t *testing.T, stream []byte) string {
	t.Helper()
	var shown []string
	for _, data := range payloads(stream) {
		e, err := new(rawjson.Doc).Parse([]byte(data))
		if err != nil {
			t.Fatalf("%s: %v", data, err)
		}
		index := e.Get("output_index").Raw()
		shown = append(shown, fmt.Sprintf("%s:%s%s", e.Get("sequence_number").Raw(), strings.TrimPrefix(e.Get("type").Text(), "response."), when(index != nil, "@"+string(index))))
	}
	return strings.Join(shown, " ")
}

func lastPayload(stream []byte) string {
	all := payloads(stream)
	return all[len(all)-1]
}

const (
	responseStart = `{"id":"resp_x","object":"response","created_at":1,"status":"completed","model":"m","output":[`
	responseEnd   = `],"error":null,"incomplete_details":null,"usage":{"input_tokens":1510,"input_tokens_details":{"cached_tokens":500,"cache_write_tokens":1000},` +
		`"output_tokens":20,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":1530}}`
)

func TestWriteItems(t *testing.T) {
	call := &llm.CallHead{ID: str("c"), Name: str("f"), Namespace: str("ns")}
	for _, c := range []struct {
		block        llm.Event
		item, events string
	}{
		{llm.Event{Block: llm.Text, Text: str("a")},
			`{"id":"msg_proxyd_x_0","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"a","annotations":[],"logprobs":[]}]}`,
			"3:content_part.added@0 4:output_text.delta@0 5:output_text.done@0 6:content_part.done@0 7:output_item.done@0 8:completed"},
		{llm.Event{Block: llm.Reasoning, Text: str("hm"), Signature: str("seal")},
			`{"id":"rs_proxyd_x_0","type":"reasoning","summary":[{"type":"summary_text","text":"hm"}],"encrypted_content":"seal"}`,
			"3:reasoning_summary_part.added@0 4:reasoning_summary_text.delta@0 5:reasoning_summary_text.done@0 6:reasoning_summary_part.done@0 7:output_item.done@0 8:completed"},
		{llm.Event{Block: llm.Reasoning, Signature: str("seal")}, `{"id":"rs_proxyd_x_0","type":"reasoning","summary":[],"encrypted_content":"seal"}`, "3:output_item.done@0 4:completed"},
		{llm.Event{Block: llm.Call, Call: call, Text: str("{}")},
			`{"id":"fc_proxyd_x_0","type":"function_call","arguments":"{}","name":"f","namespace":"ns","call_id":"c","status":"completed"}`,
			"3:function_call_arguments.delta@0 4:function_call_arguments.done@0 5:output_item.done@0 6:completed"},
		{llm.Event{Block: llm.Call, Form: llm.Custom, Call: call, Text: str(`+a\n`)},
			`{"id":"ctc_proxyd_x_0","type":"custom_tool_call","input":"+a\n","name":"f","namespace":"ns","call_id":"c","status":"completed"}`,
			"3:custom_tool_call_input.delta@0 4:custom_tool_call_input.done@0 5:output_item.done@0 6:completed"},
		{llm.Event{Block: llm.Call, Form: llm.Search, Call: call, Text: str(`{\n\"q\":1}`)},
			`{"id":"tsc_proxyd_x_0","type":"tool_search_call","execution":"client","arguments":{"q":1},"call_id":"c","status":"completed"}`, "3:output_item.done@0 4:completed"},
	} {
		events := append(blockEvents(c.block), end(llm.StopEnd))
		w, s := newWriter()
		write(s, events...)
		equal(t, outline(t, w.Buf), "0:created 1:in_progress 2:output_item.added@0 "+c.events)
		_, streamed, _ := strings.Cut(lastPayload(w.Buf), `"response":`)
		equal(t, streamed, responseStart+c.item+responseEnd+"}")

		var reply llm.Reply
		for i := range events {
			reply.Add(&events[i])
		}
		w.Reset()
		Dialect{}.WriteReply(w, testHead(), &reply)
		equal(t, string(w.Buf), responseStart+c.item+responseEnd)
	}
}

func TestTextCallTextAreThreeItems(t *testing.T) {
	w, s := newWriter()
	write(s, blockEvents(llm.Event{Block: llm.Text, Text: str("a")})...)
	write(s, blockEvents(llm.Event{Block: llm.Call, Call: &llm.CallHead{ID: str("c"), Name: str("f")}, Text: str("{}")})...)
	write(s, blockEvents(llm.Event{Block: llm.Text, Text: str("b")})...)
	write(s, end(llm.StopCalls))
	const want = `<text|a><call c f|{}><text|b>calls`
	equal(t, readStream(payloads(w.Buf)...).String(), want)
	equal(t, readStream(lastPayload(w.Buf)).String(), want)
}

func TestACutCallIsNeverDone(t *testing.T) {
	cut := blockEvents(llm.Event{Block: llm.Call, Call: &llm.CallHead{ID: str("c"), Name: str("f")}, Text: str("{")})[:2]
	const opening = "0:created 1:in_progress 2:output_item.added@0 3:function_call_arguments.delta@0 "
	w, s := newWriter()
	write(s, append(cut, end(llm.StopLength))...)
	equal(t, outline(t, w.Buf), opening+"4:incomplete")
	equal(t, readStream(lastPayload(w.Buf)).String(), "length")

	w, s = newWriter()
	write(s, cut...)
	s.Fail(&llm.Error{Status: 502, Message: "gone"})
	s.KeepAlive()
	equal(t, outline(t, w.Buf), opening+"4:error 5:failed")
}

func TestErrors(t *testing.T) {
	e := &llm.Error{Status: 400, Message: "No seat fits.", Overflow: &llm.Overflow{Tokens: 9, Limit: 8}}
	const object = `{"message":"Your input exceeds the context window of this model: 9 tokens, and the maximum context length is 8 tokens. No seat fits.",` +
		`"type":"invalid_request_error","param":null,"code":"context_length_exceeded"}`
	w, s := newWriter()
	s.Fail(e)
	equal(t, outline(t, w.Buf), "0:created 1:error 2:failed")
	for _, data := range payloads(w.Buf)[1:] {
		if !strings.Contains(data, `"error":`+object) {
			t.Errorf("no error object in %s", data)
		}
	}
	w.Reset()
	Dialect{}.WriteError(w, e)
	equal(t, string(w.Buf), `{"error":`+object+`}`)
}

// The Node SDK replaces its copy of the response with the one in response.in_progress.
func TestKeepAliveHoldsTheOpenItem(t *testing.T) {
	w, s := newWriter()
	s.KeepAlive()
	write(s, blockEvents(llm.Event{Block: llm.Text, Text: str("a")})[:2]...)
	s.KeepAlive()
	equal(t, outline(t, w.Buf), "0:created 1:in_progress 2:output_item.added@0 3:content_part.added@0 4:output_text.delta@0 5:in_progress")
	if last := lastPayload(w.Buf); !strings.Contains(last, `"content":[{"type":"output_text","text":"a"`) {
		t.Errorf("the open item is missing from %s", last)
	}
}

func TestAnEndlessAnswerFails(t *testing.T) {
	w, s := newWriter()
	write(s, blockEvents(llm.Event{Block: llm.Text, Text: make(rawjson.Str, llm.MaxHeld+1)})...)
	write(s, end(llm.StopEnd))
	equal(t, outline(t, w.Buf), "0:created 1:in_progress 2:output_item.added@0 3:error 4:failed")
}

func frame(data string) sse.Frame {
	return sse.Frame{Raw: []byte("data: " + data + "\n\n"), Data: []byte(data)}
}

func seatFrames() (frames []sse.Frame) {
	for i, data := range []string{event("created", `"response":{"output":[]}`), added(0, emptyMessage), delta("output_text", 0, "ab"), done(0, message), completed(message)} {
		frames = append(frames, frame(fmt.Sprintf(`{ "sequence_number": %d,%s`, i, data[1:])))
	}
	return frames
}

func TestPassLeavesFramesAlone(t *testing.T) {
	w, s := newWriter()
	s.Follow(&llm.Edits{})
	want := ""
	for i, f := range seatFrames() {
		s.Pass(f, llm.NoKey)
		want += string(f.Raw)
		if i == 2 {
			s.KeepAlive()
			want += "event: keepalive\ndata: {\"type\":\"keepalive\"}\n\n"
		}
	}
	equal(t, string(w.Buf), want)
}

func TestPassAfterOurOwnEvents(t *testing.T) {
	w, s := newWriter()
	s.KeepAlive()
	s.Follow(&llm.Edits{})
	for _, f := range seatFrames() {
		s.Pass(f, llm.NoKey)
	}
	equal(t, outline(t, w.Buf), "0:created 1:in_progress 2:output_item.added@0 3:output_text.delta@0 4:output_item.done@0 5:completed")
}

func TestDeltasDoNotAllocate(t *testing.T) {
	var out llm.Sequencer
	reader := Dialect{}.NewReader(&out, &llm.Quirks{})
	f := frame(event("output_text.delta", `"item_id":"msg_0123456789012345678901234567890123456789","delta":"a"`))
	events := blockEvents(llm.Event{Block: llm.Text, Text: str("a")})
	var w rawjson.Writer
	writer, plain, bannered := Dialect{}.NewStreamWriter(&w, testHead()), Dialect{}.NewStreamWriter(&w, testHead()), Dialect{}.NewStreamWriter(&w, testHead())
	writer.Write(&events[0])
	plain.Follow(&llm.Edits{})
	bannered.Follow(&llm.Edits{Changed: true})
	for name, step := range map[string]func(){
		"read": func() {
			err := reader.Frame(f)
			if got, breach := out.Drain(); err != nil || breach != nil || len(got) == 0 {
				t.Fatal(got, err, breach)
			}
		},
		"write":              func() { writer.Write(&events[1]) },
		"pass":               func() { plain.Pass(f, 0) },
		"pass with a banner": func() { bannered.Pass(f, 0) },
	} {
		if n := testing.AllocsPerRun(300, func() { w.Reset(); step() }); n != 0 {
			t.Errorf("%s: %v allocations for each delta", name, n)
		}
	}
}
