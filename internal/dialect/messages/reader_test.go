package messages

import (
	"testing"

	"proxyd/internal/llm"
)

func streamCases() map[string]struct {
	frames []string
	want   string
} {
	text, a, call := start(0, textBlock), delta(0, "text", "a"), start(0, callBlock)
	return map[string]struct {
		frames []string
		want   string
	}{
		"every kind": {[]string{
			start(0, thinkingBlock), delta(0, "thinking", "hm"), delta(0, "signature", "S"), delta(0, "signature", "T"), stop(0),
			start(1, `{"type":"redacted_thinking","data":"D"}`), stop(1), `{"type":"novel"}`,
			start(2, `{"type":"server_tool_use"}`), delta(2, "partial_json", "{"), stop(2),
			start(3, textBlock), delta(3, "text", "a"), delta(3, "citations", "x"), stop(3),
			start(4, callBlock), delta(4, "partial_json", `{"p"`), delta(4, "partial_json", `:1}`), stop(4), finish("tool_use"), messageStop,
		}, `think[hm]{"thinking":"hm","signature":"ST"} think[]{"data":"D"} opaque[] text[a] c:f[{"p":1}] calls`},
		"input in the start": {[]string{start(0, `{"type":"tool_use","id":"c","name":"f","input":{"p":1}}`), stop(0), finish("end_turn"), messageStop}, `c:f[{"p":1}] calls`},
		"no arguments":       {[]string{call, delta(0, "partial_json", ""), stop(0), finish("tool_use"), messageStop}, `c:f[{}] calls`},
		"none, then the limit in text": {[]string{call, stop(0), start(1, textBlock), delta(1, "text", "a"), stop(1), finish("max_tokens"), messageStop},
			`c:f[{}] text[a] length`},
		"the limit before any argument": {[]string{call, stop(0), finish("max_tokens"), messageStop}, `c:f[{length`},
		"the limit inside them":         {[]string{call, delta(0, "partial_json", `{"p`), finish("model_context_window_exceeded"), messageStop}, `c:f[{"plength`},
		"stop sequence":                 {[]string{`{"type":"message_delta","delta":{"stop_reason":"stop_sequence","stop_sequence":"X"}}`, messageStop}, `sequence:X`},
		"a pause":                       {[]string{text, a, finish("server_timeout"), messageStop}, `text[a] paused`},

		"no message_stop":     {[]string{text, a, stop(0), finish("end_turn")}, `text[a] `},
		"no stop reason":      {[]string{text, a, stop(0), messageStop}, `text[a] end`},
		"none, inside a call": {[]string{call, messageStop}, `c:f[{!bad_reply/unavailable`},
		"failed its schema":   {[]string{call, finish("schema_enforcement_failed")}, `c:f[!bad_reply/fumbled`},
		"an error":            {[]string{`{"type":"error","error":{"type":"rate_limit_error"}}`}, `!stream_error/rate_limited`},
		"an untyped error":    {[]string{`{"error":"x"}`}, `!stream_error/unavailable`},
		"the wrong delta":     {[]string{call, a}, `c:f[!bad_reply/unavailable`},
		"no block":            {[]string{a}, `!bad_reply/unavailable`},
		"not JSON":            {[]string{`{"type":`}, `!bad_reply/unavailable`},
	}
}

func TestReadStream(t *testing.T) {
	for name, c := range streamCases() {
		t.Run(name, func(t *testing.T) { same(t, readStream(c.frames...).String(), c.want) })
	}
}

func TestReadBody(t *testing.T) {
	const half = `{"type":"tool_use","id":"d","name":"f","input":{"p":1}}`
	for body, want := range map[string]string{
		`{"content":[` + callBlock + `,{"type":"text","text":"a"},` + half + `],"stop_reason":"tool_use"}`: `c:f[{}] text[a] d:f[{"p":1}] calls`,
		`{"content":[` + callBlock + `,` + half + `],"stop_reason":"max_tokens"}`:                          `c:f[{}] d:f[{length`,
		`{"content":[` + half + `],"stop_reason":"refusal"}`:                                               `d:f[{refusal`,
		`{"content":[],"stop_reason":"end_turn"}`:                                                          `end`,
		`{"content":[],"stop_reason":null}`:                                                                `!empty/unavailable`,
		`{}`:                                                                                               `!empty/unavailable`,
		`{"error":{"type":"authentication_error"}}`:                                                        `!stream_error/bad_key`,
	} {
		same(t, readBody(body).String(), want)
	}
}

func TestReadUsage(t *testing.T) {
	const first = `{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":500,"cache_creation_input_tokens":1000,"output_tokens":1}}}`
	if o := readStream(first); !o.HasInput || o.HasOutput {
		t.Errorf("after the opening event: input %t, output %t", o.HasInput, o.HasOutput)
	}
	for usage, want := range map[string]llm.Usage{
		`"input_tokens":0,"output_tokens":20,"output_tokens_details":{"thinking_tokens":5}`: {Input: 10, CacheRead: 500, CacheWrite: 1000, Output: 20, Reasoning: 5},
		`"output_tokens":20,"iterations":[{"type":"compaction","input_tokens":3000,"output_tokens":300},{"type":"message","input_tokens":10,"output_tokens":20}]`: {
			Input: 3010, Output: 320},
	} {
		if o := readStream(first, `{"type":"message_delta","usage":{`+usage+`}}`); o.Usage != want || !o.HasOutput {
			t.Errorf("%s: got %+v, final %t", usage, o.Usage, o.HasOutput)
		}
	}
}
