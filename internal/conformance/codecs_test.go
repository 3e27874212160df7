package conformance

import (
	"strings"
	"testing"

	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/responses"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/translate"
)

func parseWith(t *testing.T, codec llm.Codec, body string) *llm.Request {
	t.Helper()
	root, err := new(rawjson.Doc).ParseStrict([]byte(body))
	must(t, err)
	r := &llm.Request{Root: root}
	must(t, codec.ParseRequest(r))
	return r
}

func patched(codec llm.Codec, r *llm.Request) string {
	edit := rawjson.NewSplice(r.Root)
	codec.Patch(&edit, r, &llm.Fit{Model: "up", MaxTokens: 2000, NeedsUsage: true, Quirks: &llm.Quirks{MaxTokensField: "max_completion_tokens"}})
	return string(edit.AppendTo(nil))
}

func TestCompletionsRequest(t *testing.T) {
	r := parseWith(t, chat.Completions{}, `{"model":"m","prompt":["aaaa","bbbb"],"suffix":"cccc","n":2,"best_of":3,"max_tokens":9000,"stream":true}`)
	same(t, "answers, limit and size", []int64{r.Answers, r.MaxTokens, translate.SurveyOf(r).Tokens}, []int64{6, 9000, 11})
	same(t, "patched", patched(chat.Completions{}, r),
		`{"model":"up","prompt":["aaaa","bbbb"],"suffix":"cccc","n":2,"best_of":3,"max_tokens":2000,"stream":true,"stream_options":{"include_usage":true}}`)
}

func TestCompletionsReply(t *testing.T) {
	const (
		word, last = `{"choices":[{"text":"word"}]}`, `{"choices":[{"text":"","finish_reason":"length"}]}`
		usage      = `{"choices":[],"usage":{"prompt_tokens":3,"completion_tokens":2}}`
	)
	codec := chat.Completions{}
	got := readFrames(codec, word, word, last, usage, "[DONE]")
	same(t, "ending", got.Ending, llm.Ending{Stop: llm.StopLength, Usage: llm.Usage{Input: 3, Output: 2}})
	same(t, "bytes to estimate from", got.OutputBytes(), 8)
	same(t, "cut", readFrames(codec, word).failure.Reason, llm.ReasonStreamError)
	same(t, "error", readFrames(codec, word, `{"error":{"code":429}}`).failure.Cause, llm.RateLimited)
	same(t, "no text is an answer", len(readBody(t, codec, `{"choices":[{"text":"","finish_reason":"stop"}]}`).Blocks), 1)
	same(t, "no choice is none", readBody(t, codec, `{"choices":[]}`).failure.Reason, llm.ReasonEmpty)
}

func TestCompact(t *testing.T) {
	const body = `{"model":"m","tools":[{"type":"function","name":"f"}],"input":[{"role":"user","content":[{"type":"input_image","image_url":"http://a/b.png"}]}]}`
	codec := responses.Compact{}
	r := parseWith(t, codec, body)
	same(t, "the gates see its tool and image", len(r.Tools) == 1 && translate.SurveyOf(r).HasImages, true)
	same(t, "patched", patched(codec, r), strings.Replace(body, `"m"`, `"up"`, 1))
	got := readBody(t, codec, `{"output":[{"type":"compaction"}],"usage":{"input_tokens":9,"output_tokens":4}}`)
	same(t, "ending", got.Ending, llm.Ending{Stop: llm.StopEnd, Usage: llm.Usage{Input: 9, Output: 4}})
	same(t, "nothing to estimate", got.HasInput && got.HasOutput, true)
	same(t, "no answer", readBody(t, codec, `{}`).failure.Reason, llm.ReasonEmpty)
	same(t, "error", readBody(t, codec, `{"error":{"code":429}}`).failure.Cause, llm.RateLimited)
}
