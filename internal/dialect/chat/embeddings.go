package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Embeddings is the llm.Codec of /v1/embeddings, which Chat's servers also serve.
type Embeddings struct{}

// ParseRequest gives the inputs as the parts of one User message. Inputs that are not text are one Opaque part.
func (Embeddings) ParseRequest(r *llm.Request) error {
	if err := parseModel(r); err != nil {
		return err
	}
	input := r.Root.Get("input")
	if input.Kind() != rawjson.String && input.Kind() != rawjson.Array {
		return llm.Invalid("input is required, and must be a string or an array")
	}
	parts, onlyText := r.NewParts(1), true
	if input.Kind() == rawjson.String {
		parts = append(parts, llm.Part{Kind: llm.Text, Text: input.Str()})
	}
	for item := range input.Items() {
		if item.Kind() == rawjson.String {
			parts = append(parts, llm.Part{Kind: llm.Text, Text: item.Str()})
		} else {
			onlyText = false
		}
	}
	if !onlyText {
		parts = append(parts, opaque("tokens", input))
	}
	r.Messages = append(r.Messages, llm.Message{Role: llm.User, Parts: parts})
	return nil
}

// Patch edits only the model.
func (Embeddings) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) { patchModel(edit, r, t) }

// NewReader implements llm.Codec.
func (Embeddings) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader {
	return embeddingsReader{out}
}

type embeddingsReader struct{ out *llm.Sequencer }

func (r embeddingsReader) Frame(sse.Frame) error { return r.EOF() }

func (embeddingsReader) EOF() error { return llm.BadReply("embeddings came as a stream") }

func (r embeddingsReader) Body(root rawjson.Value) error {
	if isError(root) {
		return llm.ErrorInside(root)
	}
	data := root.Get("data")
	if data.First().Kind() == rawjson.Absent {
		return llm.Empty("the reply holds no embeddings")
	}
	for item := range data.Items() {
		if vector := item.Get("embedding"); vector.First().Kind() != rawjson.Number && len(vector.Str()) == 0 {
			return llm.BadReply("an item holds no embedding")
		}
	}
	usage := root.Get("usage")
	r.out.Usage.Input = max(count(usage.Get("prompt_tokens")), count(usage.Get("total_tokens")))
	r.out.Usage.ReadBill(usage)
	r.out.HasInput, r.out.HasOutput = r.out.Usage.Input > 0, true
	r.out.Open(opaqueKey, llm.Opaque)
	r.out.Stop(llm.StopEnd, nil)
	r.out.End()
	return nil
}
