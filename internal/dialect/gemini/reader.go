package gemini

import (
	"math/bits"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Parts come one after another, so each kind of block needs only one key.
const (
	textKey = iota
	thoughtKey
	callKey
	opaqueKey
)

type reader struct {
	out  *llm.Sequencer
	doc  rawjson.Doc
	args []byte // the escaped arguments of this frame's calls

	textProof  []byte // waits for its text to end, so that a signature does not split it
	answered   bool   // some part has come
	unfinished uint64 // a bit for each further candidate that has begun and not finished
	finished   uint64 // and for each that has
	blocked    bool   // the prompt was refused, so no candidate is due
}

// NewReader starts reading one reply.
func (Dialect) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader { return &reader{out: out} }

func (r *reader) Frame(f sse.Frame) error {
	defer r.doc.Reset()
	root, err := r.doc.Parse(f.Data)
	if err != nil {
		if string(f.Data) == "[DONE]" { // some gateways add it
			return nil
		}
		return llm.BadReply("an event is not JSON")
	}
	candidates := root.Get("candidates")
	parts := candidates.First().Get("content").Get("parts")
	if err = r.chunks(root); err == nil && candidates.Len() == 1 && parts.Len() == 1 && !parts.First().Get("thoughtSignature").IsSet() {
		r.out.Repeatable(parts.First().Get("text"), rawjson.Value{}, rawjson.Value{})
	}
	return err
}

func (r *reader) Body(root rawjson.Value) error {
	if err := r.chunks(root); err != nil {
		return err
	}
	if !r.answered && !r.out.Stopped() {
		return llm.Empty("the reply holds no answer")
	}
	if !r.out.Stopped() {
		r.out.Abandon(callKey) // more of its arguments were promised
	}
	if r.unfinished != 0 {
		r.out.DoubtStop()
	}
	r.closeText()
	r.out.Counted(true)
	r.out.EndWhole()
	return nil
}

// EOF ends the reply, which finishReason does not, since usage may follow it.
func (r *reader) EOF() error {
	switch {
	case !r.out.Stopped() || r.unfinished != 0:
	case r.blocked:
		r.out.End()
	default:
		r.closeText()
		r.out.EndUnmarked(1 + int64(bits.OnesCount64(r.finished)))
	}
	return nil
}

func (r *reader) chunks(root rawjson.Value) error {
	if root.Kind() < rawjson.Array {
		return llm.BadReply("the reply is not a JSON object")
	}
	const keptArgs = 64 << 10
	if r.args = r.args[:0]; cap(r.args) > keptArgs {
		r.args = nil
	}
	for chunk := range list(root) {
		if err := r.chunk(chunk); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) chunk(chunk rawjson.Value) error {
	r.out.ServedBy(chunk.Get("modelVersion"))
	err := r.candidates(chunk)
	r.usage(chunk, r.out.Stopped() || err != nil) // it counts even beside an error, since it is billed
	return err
}

func (r *reader) candidates(chunk rawjson.Value) error {
	if chunk.Get("error").IsSet() {
		return llm.ErrorInside(chunk)
	}
	position := int64(0)
	for candidate := range chunk.Get("candidates").Items() {
		if index := max(candidate.Get("index").Int(), position); index > 0 {
			r.furtherCandidate(candidate, index)
		} else if err := r.candidate(candidate); err != nil {
			return err
		}
		position++
	}
	if reason := chunk.Get("promptFeedback").Get("blockReason"); reason.IsSet() && position == 0 {
		r.blocked = true
		r.out.Stop(llm.StopRefusal, nil)
	}
	return nil
}

// furtherCandidate watches one of several candidates, which only pass untranslated.
func (r *reader) furtherCandidate(candidate rawjson.Value, index int64) {
	if bit := uint64(1) << index; candidate.Get("finishReason").IsSet() {
		r.unfinished, r.finished = r.unfinished&^bit, r.finished|bit
	} else {
		r.unfinished |= bit
	}
}

func (r *reader) candidate(candidate rawjson.Value) error {
	reason := candidate.Get("finishReason")
	r.grounding(candidate.Get("groundingMetadata"))
	if err := failureOf(reason); err != nil {
		return err
	}
	for part := range candidate.Get("content").Get("parts").Items() {
		r.part(part)
	}
	if len(reason.Str()) > 0 && !reason.Is("FINISH_REASON_UNSPECIFIED") {
		r.closeText()
		r.out.Stop(r.out.ReadStop(reason, llm.StopEnd), nil)
	}
	return nil
}

// failureOf returns the failure that a finishReason stands for, if any.
func failureOf(reason rawjson.Value) error {
	switch string(reason.Word()) {
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MALFORMED_RESPONSE", "NO_IMAGE", "IMAGE_OTHER", "OTHER":
		return llm.Fumble("finishReason " + reason.Text())
	case "MISSING_THOUGHT_SIGNATURE":
		return &llm.Failure{Reason: llm.ReasonBadReply, Cause: llm.BadSignature, Detail: "finishReason " + reason.Text()}
	case "PUP_LIMITED_DISABLED":
		return &llm.Failure{Reason: llm.ReasonBadReply, Cause: llm.BadKey, Detail: "finishReason " + reason.Text()}
	}
	return nil
}
