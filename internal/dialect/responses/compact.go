package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Compact is the llm.Codec of /v1/responses/compact, which shortens a history.
// It takes an ordinary request, but has no stream and no output limit.
type Compact struct{}

// ParseRequest implements llm.Codec.
func (Compact) ParseRequest(r *llm.Request) error {
	err := Dialect{}.ParseRequest(r)
	r.Stream = false
	return err
}

// Patch implements llm.Codec.
func (Compact) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	unlimited := *t
	unlimited.MaxTokens = 0
	Dialect{}.Patch(edit, r, &unlimited)
	t.Dropped = unlimited.Dropped
}

// NewReader implements llm.Codec.
func (Compact) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader { return compactReader{out} }

type compactReader struct{ out *llm.Sequencer }

func (r compactReader) Frame(sse.Frame) error { return r.EOF() }

func (compactReader) EOF() error { return llm.BadReply("a compaction came as a stream") }

func (r compactReader) Body(root rawjson.Value) error {
	readUsage(r.out, root)
	switch {
	case root.Get("error").IsSet():
		return llm.ErrorInside(root)
	case !root.Get("output").First().IsSet():
		return llm.Empty("the reply holds no answer")
	}
	r.out.Open(0, llm.Opaque)
	r.out.Stop(llm.StopEnd, nil)
	r.out.End()
	return nil
}
