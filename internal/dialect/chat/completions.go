package chat

import (
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Completions is the llm.Codec of /v1/completions, which continues a text. Its answer is an Opaque
// block, since what a stage would mend in a conversation is here just what was asked for.
type Completions struct{}

// ParseRequest gives the prompts and the suffix as User messages.
func (Completions) ParseRequest(r *llm.Request) error {
	if err := r.ReadModelAndStream(); err != nil {
		return err
	}
	prompt := r.Root.Get("prompt")
	if prompt.IsSet() && prompt.Kind() != rawjson.String && prompt.Kind() != rawjson.Array {
		return llm.Invalid("prompt must be a string or an array")
	}
	r.WantsUsage = r.Root.Get("stream_options").Get("include_usage").True()
	r.MaxTokens = count(r.Number("max_tokens"))
	each := min(max(r.Number("n").Int(), r.Number("best_of").Int(), 1), maxChoices)
	r.Answers = each * int64(max(prompt.Len(), 1))
	addInputs(r, prompt)
	if suffix := r.Root.Get("suffix"); suffix.IsSet() {
		addInputs(r, suffix)
	}
	return nil
}

// Patch edits the model, the output limit and the request for usage.
func (Completions) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	t.PatchModel(edit, r)
	patchUsage(edit, r, t)
	if t.MaxTokens > 0 && t.MaxTokens != r.MaxTokens {
		edit.Set(r.Root, "max_tokens", strconv.AppendInt(nil, t.MaxTokens, 10))
	}
}

// NewReader implements llm.Codec.
func (Completions) NewReader(out *llm.Sequencer, q *llm.Quirks) llm.Reader {
	return &reader{out: out, quirks: q, completions: true}
}

// readCompletion takes a choice of /v1/completions. No text at all is a fair answer there, as when a gap needs no filling.
func (r *reader) readCompletion(choice rawjson.Value, finished bool) error {
	text := choice.Get("text")
	if r.whole && text.Kind() != rawjson.String {
		return llm.Empty("a choice has no text")
	}
	if len(text.Str()) > 0 || finished && !r.answered {
		r.answered = true
		r.out.Open(opaqueKey, llm.Opaque)
		r.out.Delta(opaqueKey, text.Str())
	}
	return nil
}
