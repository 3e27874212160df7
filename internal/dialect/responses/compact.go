package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Compact is the llm.Codec of /v1/responses/compact, which shortens a history.
type Compact struct{ sideRoute }

// InputTokens is the llm.Codec of /v1/responses/input_tokens, which counts a request's tokens.
type InputTokens struct{ sideRoute }

// sideRoute takes an ordinary request, but has no stream and no output limit.
type sideRoute struct{}

// ParseRequest implements llm.Codec.
func (sideRoute) ParseRequest(r *llm.Request) error {
	err := Dialect{}.ParseRequest(r)
	r.Stream = false
	return err
}

// Patch implements llm.Codec.
func (sideRoute) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	unlimited := *t
	unlimited.MaxTokens = 0
	Dialect{}.Patch(edit, r, &unlimited)
	t.Dropped = unlimited.Dropped
}

// NewReader implements llm.Codec.
func (Compact) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader {
	return sideReader{out: out, hasAnswer: func(root rawjson.Value) bool { return root.Get("output").First().IsSet() }}
}

// NewReader implements llm.Codec.
func (InputTokens) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader {
	return sideReader{out: out, free: true, hasAnswer: func(root rawjson.Value) bool { return root.Get("input_tokens").Kind() == rawjson.Number }}
}

type sideReader struct {
	out       *llm.Sequencer
	hasAnswer func(root rawjson.Value) bool
	free      bool // it uses no tokens, so none are to be estimated
}

func (r sideReader) Frame(sse.Frame) error { return r.EOF() }

func (sideReader) EOF() error { return llm.BadReply("it came as a stream") }

func (r sideReader) Body(root rawjson.Value) error {
	readUsage(r.out, root)
	switch {
	case root.Get("error").IsSet():
		return llm.ErrorInside(root)
	case !r.hasAnswer(root):
		return llm.Empty("the reply holds no answer")
	case r.free:
		r.out.HasInput, r.out.HasOutput = true, true
	}
	r.out.Open(0, llm.Opaque)
	r.out.Stop(llm.StopEnd, nil)
	r.out.End()
	return nil
}
