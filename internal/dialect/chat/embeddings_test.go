package chat

import (
	"testing"

	"proxyd/internal/llm"
)

func TestEmbeddingsRequest(t *testing.T) {
	for input, want := range map[string]string{
		`"a"`: "text(a)", `["a","b"]`: "text(a) text(b)", `[1,2]`: "opaque(tokens)", `[[1],[2]]`: "opaque(tokens)",
	} {
		r, err := tryParse(Embeddings{}, `{"model":"m","input":`+input+`}`)
		if err != nil {
			t.Fatal(err)
		}
		same(t, showParts(r.Messages[0].Parts), want)
		same(t, patched(Embeddings{}, r, &llm.Fit{Model: "n", MaxTokens: 5, NeedsUsage: true}), `{"model":"n","input":`+input+`}`)
	}
	if _, err := tryParse(Embeddings{}, `{"model":"m"}`); err == nil {
		t.Error("a request without input was taken")
	}
}

func TestEmbeddingsReply(t *testing.T) {
	for body, want := range map[string]string{
		`{"data":[{"embedding":[0.1,0.2]},{"embedding":"AAAA"}]}`: "opaque[] end",
		`{"data":[{"embedding":[0.1]},{"embedding":[]}]}`:         "!bad_reply/unavailable",
		`{"data":[{"embedding":[null]}]}`:                         "!bad_reply/unavailable",
		`{"data":[]}`:                                             "!empty/unavailable",
		`{"error":{"code":429}}`:                                  "!stream_error/rate_limited",
	} {
		same(t, readBody(t, Embeddings{}, llm.Quirks{}, body).String(), want)
	}
	o := readBody(t, Embeddings{}, llm.Quirks{}, `{"data":[{"embedding":[1]}],"usage":{"prompt_tokens":7,"total_tokens":7}}`)
	if o.Usage != (llm.Usage{Input: 7}) || !o.HasInput || !o.HasOutput {
		t.Errorf("usage %+v, input %t, output %t", o.Usage, o.HasInput, o.HasOutput)
	}
}
