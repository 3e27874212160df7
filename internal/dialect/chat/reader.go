package chat

import (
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

const (
	maxChoices  = 1024 // eight times what OpenAI allows
	maxIDLength = 512
)

// reader follows the first choice. Of any others, which only pass untranslated, it watches for the end.
type reader struct {
	out    *llm.Sequencer
	quirks *llm.Quirks
	doc    rawjson.Doc

	completions bool // reading /v1/completions
	whole       bool // reading an unstreamed reply
	calls       []call
	details     details
	others      map[int64]bool // whether each further choice has finished

	answered, refused, opaque bool // what the content has held so far
	stopped                   bool // the first choice has finished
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
		return r.endWhole()
	}
	defer r.doc.Reset()
	root, err := r.doc.Parse(f.Data)
	if err != nil {
		return llm.BadReply("an event is not JSON")
	}
	if string(f.Event) == "error" {
		r.readUsage(root, true)
		return llm.ErrorInside(root)
	}
	if err = r.read(root); err == nil && root.Get("choices").Len() == 1 {
		r.out.Repeatable(soleText(root.Get("choices").First().Get("delta")), root.Get("obfuscation"), root.Get("created"))
	}
	return err
}

func (r *reader) Body(root rawjson.Value) error {
	r.whole = true
	if err := r.read(root); err != nil {
		return err
	}
	return r.endWhole()
}

// EOF accepts a stream that has finished and lacks only [DONE], as some servers' do.
func (r *reader) EOF() error {
	switch {
	case !r.stopped && !r.answered:
		return llm.Empty("the reply holds no answer")
	case !r.stopped || !r.othersFinished():
		return llm.StreamError("the reply ended without a finish_reason")
	}
	r.end(1 + int64(len(r.others)))
	return nil
}

// read takes a chunk or a whole reply. Usage counts even beside an error, since it is billed.
func (r *reader) read(root rawjson.Value) error {
	if len(r.out.ID) == 0 {
		if id := root.Get("id").Str(); len(id) <= maxIDLength && !r.whole {
			r.out.ID = slices.Clone(id)
		}
		r.out.Usage.ReadTier(root.Get("service_tier"))
	}
	if r.out.Model == "" {
		r.out.ServedBy(root.Get("model"))
	}
	err := r.readChoices(root)
	r.readUsage(root, r.stopped || err != nil)
	return err
}

func (r *reader) readChoices(root rawjson.Value) error {
	if isError(root) {
		return llm.ErrorInside(root)
	}
	for choice := range root.Get("choices").Items() {
		if err := r.readChoice(choice); err != nil {
			return err
		}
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
	index, finished := choice.Get("index").Int(), len(finish.Str()) > 0
	first := index == 0 && (!r.whole || !r.stopped)
	var err error
	if r.completions {
		err = r.readCompletion(choice, finished)
	} else {
		err = r.readMessage(choice, first)
	}
	switch {
	case err != nil:
		return err
	case !first:
		return r.watchOther(index, finished)
	case !r.stopped && (finished || r.whole && r.answered):
		return r.stop(finish, choice.Get("stop_reason").Str())
	}
	return nil
}

func (r *reader) readMessage(choice rawjson.Value, first bool) error {
	content := choice.Get("delta")
	if r.whole || !content.IsSet() {
		content = choice.Get("message")
	}
	// Azure leaves out the message that its filter has stopped.
	if r.whole && content.Kind() != rawjson.Object && llm.StopNamed(choice.Get("finish_reason")) != llm.StopRefusal {
		return llm.Empty("a choice has no message")
	}
	if first {
		return r.readContent(content)
	}
	for key, value := range content.Members() {
		if !key.Is("role") && !isEmpty(value) {
			r.markOpaque()
		}
	}
	return nil
}

func choiceFailure(choice, finish rawjson.Value) error {
	if isError(choice) {
		return llm.ErrorInside(choice)
	}
	failure := llm.StopFailure(finish)
	if failure != nil && choice.Get("native_finish_reason").Is("MALFORMED_FUNCTION_CALL") {
		return llm.Fumble("the model made a malformed call")
	}
	return failure
}

func (r *reader) watchOther(index int64, finished bool) error {
	if r.others == nil {
		r.others = map[int64]bool{}
	}
	if r.others[index] = r.others[index] || finished; len(r.others) > maxChoices {
		return llm.BadReply("too many choices")
	}
	return nil
}

func (r *reader) othersFinished() bool {
	for _, finished := range r.others {
		if !finished {
			return false
		}
	}
	return true
}

// stop ends the first choice. The sequence is the stop sequence met, which vLLM names.
func (r *reader) stop(finish rawjson.Value, sequence rawjson.Str) error {
	r.closeReasoning()
	r.stopped = true
	switch stop := r.out.ReadStop(finish, llm.StopEnd); {
	case stop.Interrupts():
		r.out.Stop(stop, nil)
	case r.hasNamelessCall():
		return llm.BadReply("a tool call has no name")
	case len(r.calls) > 0, stop == llm.StopCalls:
		r.out.Stop(llm.StopCalls, nil)
	case r.refused:
		r.out.Stop(llm.StopRefusal, nil)
	case len(sequence) > 0:
		r.out.Stop(llm.StopSequence, sequence)
	default:
		r.out.Stop(stop, nil)
	}
	return nil
}

// endWhole finishes a reply that is known to have come to its end. Some servers never give a finish_reason.
func (r *reader) endWhole() error {
	if !r.stopped && !r.answered {
		return llm.Empty("the reply holds no answer")
	}
	if !r.stopped {
		if err := r.stop(rawjson.Value{}, nil); err != nil {
			return err
		}
	}
	if !r.othersFinished() {
		r.out.DoubtStop()
	}
	r.end(0)
	return nil
}

// end finishes the reply. Answers is for Ending.Answers: the number of choices, or 0 if the seat has shown that there are no more.
func (r *reader) end(answers int64) {
	r.closeReasoning()
	r.out.Counted(true)
	r.out.EndUnmarked(answers)
}
