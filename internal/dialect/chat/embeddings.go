package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Embeddings is the llm.Codec of /v1/embeddings, which Chat's servers also serve.
type Embeddings struct{}

// ParseRequest gives the inputs as one User message.
func (Embeddings) ParseRequest(r *llm.Request) error {
	if err := r.ReadModel(); err != nil {
		return err
	}
	input := r.Root.Get("input")
	if input.Kind() != rawjson.String && input.Kind() != rawjson.Array {
		return llm.Invalid("input is required, and must be a string or an array")
	}
	addInputs(r, input)
	return nil
}

// addInputs makes a User message of a string, or of a list of strings or tokens. A part costs far more
// than a short string does, so a long list is one part, whose text is the list's inside.
func addInputs(r *llm.Request, input rawjson.Value) {
	const mostParts = 256
	items, onlyText := 0, true
	for item := range input.Items() {
		items, onlyText = items+1, onlyText && item.Kind() == rawjson.String
	}
	var parts []llm.Part
	switch raw := input.Raw(); {
	case input.Kind() != rawjson.Array:
		parts = append(r.NewParts(1), llm.Part{Kind: llm.Text, Text: input.Str()})
	case !onlyText:
		parts = append(r.NewParts(1), opaque("tokens", input))
	case items > mostParts:
		parts = append(r.NewParts(1), llm.Part{Kind: llm.Text, Text: raw[1 : len(raw)-1]})
	default:
		parts = r.NewParts(items)
		for item := range input.Items() {
			parts = append(parts, llm.Part{Kind: llm.Text, Text: item.Str()})
		}
	}
	r.Messages = append(r.Messages, llm.Message{Role: llm.User, Parts: parts})
}

// Patch edits only the model.
func (Embeddings) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) { t.PatchModel(edit, r) }

// NewReader implements llm.Codec.
func (Embeddings) NewReader(out *llm.Sequencer, _ *llm.Quirks) llm.Reader {
	return embeddingsReader{out}
}

type embeddingsReader struct{ out *llm.Sequencer }

func (r embeddingsReader) Frame(sse.Frame) error { return r.EOF() }

func (embeddingsReader) EOF() error { return llm.BadReply("embeddings came as a stream") }

func (r embeddingsReader) Body(root rawjson.Value) error {
	usage := root.Get("usage")
	r.out.ServedBy(root.Get("model"))
	r.out.Usage.Input = max(count(usage.Get("prompt_tokens")), count(usage.Get("total_tokens")))
	r.out.Usage.ReadBill(usage)
	r.out.Counted(true)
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
	r.out.HasOutput = true
	r.out.Open(opaqueKey, llm.Opaque)
	r.out.Stop(llm.StopEnd, nil)
	r.out.End()
	return nil
}
