package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// NewReader implements llm.SeatSide.
func (Dialect) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader { return &reader{out: out} }

type reader struct {
	out  *llm.Sequencer
	doc  rawjson.Doc
	open map[int]openBlock // by index; text blocks need no entry
	// bare is the index of a call that stopped with no arguments, while out is Undecided. Only what follows
	// tells a call that takes none from one that the output limit cut off before the first.
	bare int

	counted llm.Usage // the answering turns
	beside  llm.Usage // other work that is billed, such as a compaction or an advisor
}

// openBlock is what a block's stop event needs from its earlier ones.
type openBlock struct {
	kind      llm.PartKind
	signature rawjson.Str
	proof     []byte
	input     rawjson.Str // arguments that came whole in the start event
}

// entrySize is about what even an empty openBlock costs to keep.
const entrySize = 200

func (b *openBlock) size() int { return len(b.signature) + len(b.proof) + len(b.input) }

func (r *reader) Frame(f sse.Frame) error {
	defer r.doc.Reset()
	event, err := r.doc.Parse(f.Data)
	if err != nil {
		return llm.BadReply("an event is not JSON")
	}
	index := event.Get("index")
	i := int(index.Int())
	if index.Kind() == rawjson.Number {
		r.out.About = i
	}
	switch string(event.Get("type").Word()) {
	case "content_block_delta":
		return r.delta(i, event.Get("delta"))
	case "content_block_start":
		r.start(i, event.Get("content_block"))
	case "content_block_stop":
		r.stop(i)
	case "message_start":
		return r.readMessage(event.Get("message"), false)
	case "message_delta":
		r.readUsage(event.Get("usage"), true)
		return r.readStop(event.Get("delta"))
	case "message_stop":
		r.abandonCalls()
		r.out.EndWhole()
	case "error":
		return r.failure(event)
	case "":
		if event.Get("error").IsSet() || string(f.Event) == "error" {
			return r.failure(event)
		}
	}
	return nil
}

func (r *reader) Body(message rawjson.Value) error {
	if message.Get("error").IsSet() {
		return r.failure(message)
	}
	if message.Get("content").Kind() != rawjson.Array && llm.StopNamed(message.Get("stop_reason")) == llm.NotStopped {
		r.readUsage(message.Get("usage"), true)
		return llm.Empty("the body holds no message")
	}
	if err := r.readMessage(message, true); err != nil {
		return err
	}
	r.out.EndWhole()
	return nil
}

// failure reads an error. Usage counts even beside one, since it is billed.
func (r *reader) failure(v rawjson.Value) error {
	r.readUsage(v.Get("usage"), true)
	return llm.ErrorInside(v)
}

// readMessage reads a whole body, or the message that opens a stream. That is mostly empty, but holds
// all of an answer that took no sampling, such as the next call of a program that the model wrote.
func (r *reader) readMessage(message rawjson.Value, whole bool) error {
	content := message.Get("content")
	r.out.ServedBy(message.Get("model"))
	i, last, cutShort := 0, content.Len()-1, llm.StopNamed(message.Get("stop_reason")).Interrupts()
	for block := range content.Items() {
		// The output limit or a refusal leaves the last call with whatever arguments it had reached.
		if i == last && cutShort && block.Get("type").Is("tool_use") {
			r.closeBare()
			r.out.OpenCall(i, llm.Function, callHead(block))
			break
		}
		r.start(i, block)
		r.stop(i)
		i++
	}
	// A stop reason ahead of any content is a placeholder.
	final := whole || last >= 0 && message.Get("stop_reason").IsSet()
	if r.readUsage(message.Get("usage"), final); !final {
		return nil
	}
	return r.readStop(message)
}

// abandonCalls is for a stream's last event: with no stop reason, only its own stop event shows a call to be whole.
func (r *reader) abandonCalls() {
	for i := range r.open {
		r.out.Abandon(i)
	}
}

// EOF does nothing: a stream without message_stop has failed.
func (*reader) EOF() error { return nil }

func callHead(block rawjson.Value) llm.CallHead {
	return llm.CallHead{ID: block.Get("id").Str(), Name: block.Get("name").Str()}
}

// closeBare is for when another block begins, which shows that the call before it takes no arguments.
func (r *reader) closeBare() {
	if r.out.Undecided {
		r.out.Undecided = false
		r.out.Close(r.bare, nil)
	}
}

func (r *reader) start(i int, block rawjson.Value) {
	r.stop(i)
	r.closeBare()
	state := openBlock{kind: llm.Reasoning}
	switch string(block.Get("type").Word()) {
	case "text":
		r.out.Open(i, llm.Text)
		r.out.Delta(i, block.Get("text").Str())
		return
	case "thinking":
		r.out.Open(i, llm.Reasoning)
		r.out.Delta(i, block.Get("thinking").Str())
		state.signature = append(state.signature, block.Get("signature").Str()...)
	case "redacted_thinking":
		r.out.Open(i, llm.Reasoning)
		state.proof = proofOfRedacted(block.Get("data").Str())
	case "tool_use":
		r.out.OpenCall(i, llm.Function, callHead(block))
		state.kind = llm.Call
		if input := block.Get("input"); input.IsSet() && string(input.Raw()) != "{}" {
			state.input = rawjson.AppendEscaped(nil, input.Raw())
		}
	default:
		for page := range block.Get("content").Items() {
			if page.Get("type").Is("web_search_result") {
				r.out.Cite(page.Get("url").Str(), page.Get("title").Str())
			}
		}
		r.out.Open(i, llm.Opaque)
		state.kind = llm.Opaque
	}
	if r.open == nil {
		r.open = map[int]openBlock{}
	}
	if r.out.Keep(entrySize + state.size()) {
		r.open[i] = state
	}
}

func (r *reader) delta(i int, delta rawjson.Value) error {
	state := r.open[i]
	switch kind := delta.Get("type").Word(); {
	case state.kind == llm.Opaque:
	case string(kind) == "text_delta" && state.kind == llm.Text:
		r.add(i, delta.Get("text"))
	case string(kind) == "thinking_delta" && state.kind == llm.Reasoning:
		r.add(i, delta.Get("thinking"))
	case string(kind) == "input_json_delta" && state.kind == llm.Call:
		r.add(i, delta.Get("partial_json"))
	case string(kind) == "signature_delta" && state.kind == llm.Reasoning:
		if piece := delta.Get("signature").Str(); r.out.Keep(len(piece)) {
			state.signature = append(state.signature, piece...)
			r.open[i] = state
		}
	case string(kind) == "text_delta", string(kind) == "thinking_delta", string(kind) == "input_json_delta":
		return llm.BadReply("a delta does not fit its block")
	}
	return nil
}

func (r *reader) add(i int, text rawjson.Value) {
	r.out.Delta(i, text.Str())
	r.out.Repeatable(text, rawjson.Value{}, rawjson.Value{})
}

func (r *reader) stop(i int) {
	state, kept := r.open[i]
	if delete(r.open, i); kept {
		r.out.Forget(entrySize + state.size())
	}
	if len(state.input) > 0 && len(r.out.TextOf(i)) == 0 {
		r.out.Delta(i, state.input)
	}
	if state.kind == llm.Call && r.out.TextOf(i).IsBlank() && !r.out.Undecided {
		r.bare, r.out.Undecided = i, true
		return
	}
	if state.proof == nil {
		state.proof = proofOf(r.out.TextOf(i), state.signature)
	}
	r.out.Close(i, state.proof)
}

// readStop reads a whole message, or the delta that ends a streamed one.
func (r *reader) readStop(v rawjson.Value) error {
	reason := v.Get("stop_reason")
	if reason.Is("schema_enforcement_failed") {
		return llm.Fumble("the answer did not fit its schema")
	}
	if len(reason.Str()) > 0 {
		r.out.Stop(r.out.ReadStop(reason, llm.StopEnd), v.Get("stop_sequence").Str())
	}
	return nil
}
