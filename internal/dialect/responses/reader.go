package responses

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

type reader struct {
	out   *llm.Sequencer
	doc   rawjson.Doc
	items itemIndex

	refused   bool // a message held a refusal
	truncated bool // a message or reasoning was marked incomplete
	searches  int64
	// failed is set by a failed response that gives no cause, while the next event may yet give it, as Azure's does.
	failed *llm.Failure
}

// NewReader starts reading one reply.
func (Dialect) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader {
	return &reader{out: out, items: itemIndex{out: out}}
}

// EOF ends nothing: a stream without its terminal event has failed.
func (r *reader) EOF() error {
	if r.out.Ended() {
		return nil
	}
	if r.failed != nil {
		return r.failed
	}
	return llm.StreamError("the stream ended before the response did")
}

func (r *reader) Frame(f sse.Frame) error {
	if r.out.Ended() || r.failed == nil && string(f.Data) == "[DONE]" {
		return nil
	}
	defer r.doc.Reset()
	event, err := r.doc.Parse(f.Data)
	kind := eventType(f, event)
	if isError(kind, event) {
		readUsage(r.out, event)
		return llm.ErrorInside(event)
	}
	if r.failed != nil {
		return r.failed
	}
	if err != nil || event.Kind() != rawjson.Object {
		return llm.BadReply("an event is not a JSON object")
	}
	if len(r.items.all) > maxItems {
		return llm.BadReply("too many output items")
	}
	switch string(kind) {
	case "response.created":
		readUsage(r.out, event.Get("response"))
	case "response.output_text.annotation.added":
		r.cite(event.Get("annotation"))
	case "response.output_text.delta":
		r.prose(llm.Text, event)
	case "response.refusal.delta":
		r.refused = true
		r.prose(llm.Text, event)
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta", "response.reasoning.delta":
		r.prose(llm.Reasoning, event)
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		if it := r.items.ofEvent(event, llm.Call); it != nil && r.out.IsOpen(it.key) {
			r.addDelta(it, event)
		}
	case "response.function_call_arguments.done":
		if it := r.items.ofEvent(event, llm.Call); it != nil {
			r.completeArgs(it, event.Get("arguments"))
		}
	case "response.output_item.added":
		r.added(event)
	case "response.output_item.done":
		v := event.Get("item")
		it := r.items.ofDone(event)
		r.finish(it, v, v.Get("status").Is("incomplete"))
		r.out.About = it.key
	case "response.completed", "response.done":
		return r.conclude(event.Get("response"), "completed")
	case "response.incomplete":
		return r.conclude(event.Get("response"), "incomplete")
	case "response.failed":
		return r.fail(event.Get("response"))
	}
	if r.out.About == llm.NoKey {
		r.out.About = r.items.keyOf(event)
	}
	return nil
}

func isError(kind []byte, event rawjson.Value) bool {
	ofReply := event.Get("error").IsSet() && !event.Get("item_id").IsSet() && !event.Get("item").IsSet() // and not of a hosted tool
	return ofReply && !event.Get("response").IsSet() || string(kind) == "error" || string(kind) == "response.error"
}

func eventType(f sse.Frame, event rawjson.Value) []byte {
	if kind := event.Get("type").Word(); len(kind) > 0 {
		return kind
	}
	return f.Event
}

func (r *reader) added(event rawjson.Value) {
	v := event.Get("item")
	// llama.cpp, which gives no indexes, closes all its items at the very end. Waiting for that
	// would hold back the whole answer behind its reasoning.
	if last := r.items.last(); last != nil && last.kind != llm.Call && !event.Get("output_index").IsSet() {
		r.out.Close(last.key, nil)
	}
	it := r.items.add(event, v)
	r.open(it, v)
	r.out.About = it.key
}

func (r *reader) open(it *item, v rawjson.Value) {
	if it.kind != llm.Call {
		r.out.Open(it.key, it.kind)
	} else if head := callHead(v, it.form); len(head.Name) > 0 || it.done { // the name may come only with the finished item
		r.out.OpenCall(it.key, it.form, head)
	}
}

// prose reads a delta of text or reasoning, whose item the seat may not have announced.
func (r *reader) prose(kind llm.PartKind, event rawjson.Value) {
	if len(event.Get("delta").Str()) == 0 {
		return
	}
	it := r.items.ofEvent(event, kind)
	if it == nil {
		it = r.items.add(event, rawjson.Value{})
		it.kind = kind
	}
	r.out.Open(it.key, kind)
	r.out.About = it.key
	if kind == llm.Reasoning {
		part := event.Get("summary_index").Int() + event.Get("content_index").Int()
		if it.streamed && part != it.part {
			r.out.Delta(it.key, rawjson.Str(paragraph))
		}
		it.part = part
	}
	it.streamed = true
	r.addDelta(it, event)
}

func (r *reader) addDelta(it *item, event rawjson.Value) {
	text := event.Get("delta")
	r.out.Delta(it.key, text.Str())
	r.out.Repeatable(text, event.Get("obfuscation"), event.Get("sequence_number"))
}

// finish reads a finished item, and supplies whatever of it the deltas did not.
func (r *reader) finish(it *item, v rawjson.Value, cut bool) {
	if it.done {
		return
	}
	it.done = true
	r.readSearch(v)
	if !it.streamed && !r.out.IsOpen(it.key) && (!it.announced || it.kind != llm.Reasoning) {
		r.open(it, v)
	}
	var proof []byte
	switch it.kind {
	case llm.Text:
		r.finishText(it, v.Get("content"))
	case llm.Reasoning:
		if !it.streamed && r.out.IsOpen(it.key) {
			r.out.Delta(it.key, reasoningText(v))
		}
		if !cut {
			proof = proofOf(v)
		}
	case llm.Call:
		r.completeArgs(it, callArgs(v, it.form))
		if cut {
			r.out.Abandon(it.key)
			return
		}
	}
	r.truncated = r.truncated || cut && it.kind != llm.Opaque
	r.out.Close(it.key, proof)
}

func (r *reader) finishText(it *item, content rawjson.Value) {
	if it.streamed {
		return
	}
	r.out.Delta(it.key, content.Str())
	for part := range content.Items() {
		refusal := part.Get("refusal").Str()
		r.refused = r.refused || len(refusal) > 0
		r.out.Delta(it.key, part.Get("text").Str())
		r.out.Delta(it.key, refusal)
	}
}

// completeArgs adds the part of a call's arguments that has not come as deltas.
func (r *reader) completeArgs(it *item, args rawjson.Value) {
	if !r.out.IsOpen(it.key) {
		return
	}
	const widestEscape = 6
	whole, held := asText(args), r.out.TextOf(it.key)
	if len(whole)*widestEscape < len(held) { // it adds nothing, and a seat could have all that is held decoded again and again
		return
	}
	if rest, ok := bytes.CutPrefix(whole, held); ok {
		r.out.Delta(it.key, rest)
	} else if rest, ok := bytes.CutPrefix(whole.Bytes(), held.Bytes()); ok { // the same text, escaped another way
		r.out.Delta(it.key, rawjson.AppendEscaped(nil, rest))
	}
}
