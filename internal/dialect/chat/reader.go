package chat

import (
	"net/http"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// The keys of blocks. A call's key is its place in reader.calls.
const (
	textKey = -1 - iota
	reasoningKey
	opaqueKey
)

// maxChoices is eight times what OpenAI allows.
const maxChoices = 1024

// reader follows the first choice. Of any others, which only pass untranslated, it watches for the end.
type reader struct {
	out    *llm.Sequencer
	quirks *llm.Quirks
	doc    rawjson.Doc

	whole       bool // reading an unstreamed reply
	calls       []call
	heldByCalls int // bytes
	details     details
	others      map[int64]bool // whether each further choice has finished

	answered, refused, opaque bool // what the content has held so far
	stopped, counted          bool // the first choice has finished; some usage has come
}

// NewReader implements llm.SeatSide.
func (Dialect) NewReader(out *llm.Sequencer, q *llm.Quirks) llm.Reader {
	return &reader{out: out, quirks: q}
}

func (r *reader) Frame(f sse.Frame) error {
	if r.out.Ended() {
		return nil
	}
	if isDone(f) {
		return r.end(0)
	}
	root, err := r.doc.Parse(f.Data)
	if err != nil {
		return llm.BadReply("an event is not JSON")
	}
	if string(f.Event) == "error" {
		return llm.ErrorInside(root)
	}
	if len(r.out.ID) == 0 {
		r.out.ID = slices.Clone(root.Get("id").Str())
	}
	return r.read(root)
}

func (r *reader) Body(root rawjson.Value) error {
	r.whole = true
	if err := r.read(root); err != nil {
		return err
	}
	if r.answered && !r.stopped {
		return llm.BadReply("the reply has no finish_reason")
	}
	return r.end(0)
}

// EOF accepts a stream that has finished and lacks only [DONE], as some servers' do.
func (r *reader) EOF() error { return r.end(1 + int64(len(r.others))) }

// read takes a chunk or a whole reply. Usage counts even beside an error, since it is billed.
func (r *reader) read(root rawjson.Value) error {
	usage := root.Get("usage")
	r.readUsage(usage)
	if isError(root) {
		return llm.ErrorInside(root)
	}
	for choice := range root.Get("choices").Items() {
		if err := r.readChoice(choice); err != nil {
			return err
		}
	}
	if r.counted && r.stopped && usage.IsSet() {
		r.out.HasOutput = true // earlier counts may be running totals
	}
	return nil
}

func isError(v rawjson.Value) bool {
	e := v.Get("error")
	return !isEmpty(e) && !e.False() || v.Get("object").Is("error")
}

func (r *reader) readChoice(choice rawjson.Value) error {
	finish := choice.Get("finish_reason")
	if err := choiceFailure(choice, finish); err != nil {
		return err
	}
	content, finished := choice.Get("delta"), len(finish.Str()) > 0
	if r.whole || !content.IsSet() {
		content = choice.Get("message")
	}
	if r.whole && content.Kind() != rawjson.Object {
		return llm.Empty("a choice has no message")
	}
	if index := choice.Get("index").Int(); index != 0 || r.whole && r.stopped {
		return r.watchOther(index, content, finished)
	}
	if err := r.readContent(content); err != nil {
		return err
	}
	if finished && !r.stopped {
		return r.stop(finish, choice.Get("stop_reason").Str())
	}
	return nil
}

func choiceFailure(choice, finish rawjson.Value) error {
	if isError(choice) {
		return llm.ErrorInside(choice)
	}
	switch string(finish.Word()) {
	case "error", "abort", "network_error":
		if choice.Get("native_finish_reason").Is("MALFORMED_FUNCTION_CALL") {
			return llm.Fumble("the model made a malformed call")
		}
		return llm.StreamError("the seat finished with an error")
	case "insufficient_system_resource":
		f := llm.StreamError("the seat ran out of capacity")
		f.Status = http.StatusServiceUnavailable
		return f
	}
	return nil
}

func (r *reader) watchOther(index int64, content rawjson.Value, finished bool) error {
	if r.others == nil {
		r.others = map[int64]bool{}
	}
	if r.others[index] = r.others[index] || finished; len(r.others) > maxChoices {
		return llm.BadReply("too many choices")
	}
	for key, value := range content.Members() {
		if !key.Is("role") && !isEmpty(value) {
			r.markOpaque()
		}
	}
	return nil
}

// stop ends the first choice. The sequence is the stop sequence met, which vLLM names.
func (r *reader) stop(finish rawjson.Value, sequence rawjson.Str) error {
	r.closeReasoning()
	r.stopped = true
	switch string(finish.Word()) {
	case "length", "max_tokens", "model_length", "model_context_window_exceeded":
		r.out.Stop(llm.StopLength, nil)
		return nil
	case "content_filter", "refusal":
		r.out.Stop(llm.StopRefusal, nil)
		return nil
	}
	switch {
	case r.hasNamelessCall():
		return llm.BadReply("a tool call has no name")
	case len(r.calls) > 0, finish.Is("tool_calls"), finish.Is("function_call"):
		r.out.Stop(llm.StopCalls, nil)
	case r.refused:
		r.out.Stop(llm.StopRefusal, nil)
	case len(sequence) > 0:
		r.out.Stop(llm.StopSequence, sequence)
	default:
		r.out.Stop(llm.StopEnd, nil)
	}
	return nil
}

// end finishes the reply. Unmarked counts its choices, unless the seat has shown that there are no more.
func (r *reader) end(unmarked int64) error {
	switch {
	case !r.stopped && !r.answered:
		return llm.Empty("the reply holds no answer")
	case !r.stopped:
		return llm.StreamError("the reply ended without a finish_reason")
	}
	for _, finished := range r.others {
		if !finished {
			return llm.StreamError("a choice ended without a finish_reason")
		}
	}
	r.closeReasoning()
	r.out.HasOutput = r.counted
	r.out.EndUnmarked(unmarked)
	return nil
}
