package chat

import (
	"fmt"
	"testing"

	"proxyd/internal/llm"
)

// piece is a chunk with a piece of one call. Head holds its index and id, each with its comma.
func piece(head, name, args string) string {
	return calls(fmt.Sprintf(`{%s"function":{"name":%q,"arguments":%q}}`, head, name, args))
}

func TestReadCalls(t *testing.T) {
	const two = `call:a:f[{"p":1}] call:b:g[{"p":2}] calls`
	const a0, b0, b1, i0, i1 = `"index":0,"id":"a",`, `"index":0,"id":"b",`, `"index":1,"id":"b",`, `"index":0,`, `"index":1,`
	for name, c := range map[string]struct {
		frames []string
		want   string
	}{
		"interleaved":                      {[]string{piece(a0, "f", `{"p"`), piece(b1, "g", `{"p"`), piece(i0, "", `:1}`), piece(i1, "", `:2}`)}, two},
		"no index":                         {[]string{piece(`"id":"a",`, "f", `{"p"`), piece("", "", `:1}`), piece(`"id":"b",`, "g", ``), piece("", "", `{"p":2}`)}, two},
		"index reused":                     {[]string{piece(a0, "f", `{"p":1}`), piece(b0, "g", `{"p"`), piece(i0, "", `:2}`)}, two},
		"index reused and interleaved":     {[]string{piece(a0, "f", `{"p"`), piece(b0, "g", `{"p"`), piece(a0, "", `:1}`), piece(b0, "", `:2}`)}, two},
		"id and name repeated":             {[]string{piece(a0, "f", `{"p"`), piece(a0, "f", `:1}`), piece(b1, "g", `{"p":2}`), piece(a0, "f", ``)}, two},
		"name late":                        {[]string{piece(a0, "", `{"p"`), piece(i0, "f", `:1}`), piece(b1, "", `{"p":2}`), piece(i1, "g", ``)}, two},
		"objects":                          {[]string{calls(`{"id":"a","function":{"name":"f","arguments":{"p":1}}},{"id":"b","function":{"name":"g","arguments":{"p":2}}}`)}, two},
		"no index or id":                   {[]string{piece("", "f", `{"p":`), piece("", "f", `{}}`), piece("", "f", `{}`)}, `call::f[{"p":{}}] call::f[{}] calls`},
		"no arguments":                     {[]string{piece(a0, "f", "")}, `call:a:f[{}] calls`},
		"old function_call":                {[]string{delta(`"function_call":{"name":"f"}`), delta(`"function_call":{"arguments":"{}"}`)}, `call::f[{}] calls`},
		"custom":                           {[]string{calls(`{"index":0,"id":"a","type":"custom","custom":{"name":"f"}}`), calls(`{"index":0,"custom":{"input":"x"}}`)}, `custom:a:f[x] calls`},
		"unknown kind":                     {[]string{calls(`{"index":0,"id":"a","type":"mcp"}`)}, `opaque[] end`},
		"text around":                      {[]string{delta(`"content":"a"`), piece(a0, "f", `{}`), delta(`"content":"b"`)}, `text[a] call:a:f[{}] text[b] calls`},
		"blank text before":                {[]string{delta(`"content":"\n"`), piece(a0, "f", `{}`)}, `call:a:f[{}] calls`},
		"a new id for each piece":          {[]string{piece(a0, "f", ``), piece(b0, "", `{"p"`), piece(`"id":"c",`, "", `:1}`), piece(`"id":"d",`, "", ``)}, `call:a:f[{"p":1}] calls`},
		"index reused and name late":       {[]string{piece(a0, "f", `{"p":1}`), piece(b0, "", `{"p":2}`), piece(b0, "g", ``)}, two},
		"braces in a string":               {[]string{piece("", "f", `{"p":"\"}`), piece("", "f", `{"}`)}, `call::f[{"p":"\"}{"}] calls`},
		"never named":                      {[]string{piece(a0, "", `{}`)}, `!bad_reply/unavailable`},
		"renamed":                          {[]string{piece(a0, "f", ``), piece(i0, "g", ``)}, `call:a:f[!bad_reply/unavailable`},
		"broken arguments are for a stage": {[]string{piece(a0, "f", `{"p"`)}, `call:a:f[{"p"] calls`},
		"more after the last brace":        {[]string{piece(a0, "f", `{}`), piece(b1, "g", ``), piece(i0, "", `x`)}, `call:a:f[{}] call:b:g[!bad_reply/unavailable`},
	} {
		t.Run(name, func(t *testing.T) {
			same(t, readStream(llm.Quirks{}, append(c.frames, finish("stop"), done)...).String(), c.want)
		})
	}
}

func TestReadStream(t *testing.T) {
	a, stop := delta(`"content":"a"`), finish("stop")
	second := func(reason string) string {
		return `{"choices":[{"index":1,"delta":{"content":"b"},"finish_reason":` + reason + `}]}`
	}
	for name, c := range map[string]struct {
		frames []string
		want   string
	}{
		"reasoning, once": {[]string{delta(`"reasoning_content":"h","reasoning":"h"`), delta(`"content":"","reasoning":"m"`), a, stop, done}, `think[hm] text[a] end`},
		"details": {[]string{
			delta(`"reasoning":"h","reasoning_details":[{"type":"reasoning.text","text":"h","format":"F","index":0}]`),
			delta(`"reasoning_details":[{"type":"reasoning.text","text":"m","index":0}]`),
			delta(`"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},{"type":"reasoning.encrypted","data":"D"},{"type":"reasoning.encrypted","data":"E"}]`),
			a, stop, done,
		}, `think[hm]{"reasoning_details":[{"type":"reasoning.text","text":"hm","signature":"S","format":"F","index":0},` +
			`{"type":"reasoning.encrypted","data":"D"},{"type":"reasoning.encrypted","data":"E"}]} text[a] end`},
		"details after the finish": {[]string{a, stop, delta(`"reasoning_details":[{"type":"t","data":"D"}]`), done},
			`text[a] think[]{"reasoning_details":[{"type":"t","data":"D"}]} end`},
		"content array":         {[]string{delta(`"content":[{"type":"thinking","thinking":[{"text":"hm"}]},{"type":"text","text":"a"}]`), stop}, `think[hm] text[a] end`},
		"audio":                 {[]string{delta(`"audio":{"data":"A"}`), delta(`"audio":{"data":"B"}`), stop, done}, `opaque[] end`},
		"unknown chunk":         {[]string{`{"choices":[],"novel":1,"error":null}`, a, stop, done}, `text[a] end`},
		"refusal":               {[]string{delta(`"refusal":"no"`), stop, done}, `text[no] refusal`},
		"filter":                {[]string{finish("content_filter"), done}, `refusal`},
		"stop sequence":         {[]string{a, `{"choices":[{"finish_reason":"stop","stop_reason":"X"}]}`, done}, `text[a] sequence:X`},
		"first finish":          {[]string{a, finish("length"), stop, done}, `text[a] length`},
		"call cut by the limit": {[]string{piece(`"id":"a",`, "f", `{"p`), finish("length"), done}, `call:a:f[{"plength`},

		"cut":                 {[]string{a}, `text[a!stream_error/unavailable`},
		"done without finish": {[]string{a, finish(""), done}, `text[a] end`},
		"nothing":             {[]string{delta(`"role":"assistant","content":" "`), done}, `!empty/unavailable`},
		"not JSON":            {[]string{a, `{"choices":`, stop, done}, `text[a!bad_reply/unavailable`},
		"error chunk":         {[]string{`{"error":{"code":429,"message":"x"}}`}, `!stream_error/rate_limited`},
		"error in a choice":   {[]string{`{"choices":[{"error":{"code":402},"finish_reason":"error"}]}`}, `!stream_error/no_credit`},
		"error after finish":  {[]string{a, stop, `{"error":"x"}`, done}, `text[a] !stream_error/unavailable`},
		"finish error":        {[]string{a, finish("error"), done}, `text[a!stream_error/unavailable`},
		"out of capacity":     {[]string{finish("insufficient_system_resource"), done}, `!stream_error/unavailable`},

		"two choices":          {[]string{second("null"), a, stop, second(`"stop"`), done}, `opaque[] text[a] end`},
		"second choice is cut": {[]string{second("null"), a, stop}, `opaque[] text[a] !stream_error/unavailable`},
		"first choice is cut":  {[]string{second(`"stop"`), a}, `opaque[] text[a!stream_error/unavailable`},
		"choices without done": {[]string{second(`"stop"`), a, stop}, `opaque[] text[a] end`},
	} {
		t.Run(name, func(t *testing.T) { same(t, readStream(llm.Quirks{}, c.frames...).String(), c.want) })
	}
}

func TestReadBody(t *testing.T) {
	const call = `{"index":0,"function":{"name":"f","arguments":""}}`
	for body, want := range map[string]string{
		`{"choices":[{"message":{"reasoning":"hm","content":"a","tool_calls":[` + call + `,` + call + `]},"finish_reason":"stop"}]}`: `think[hm] text[a] call::f[{}] call::f[{}] calls`,
		`{"choices":[{"message":{"content":"a"}}]}`: `text[a] end`,
		`{"choices":[{"finish_reason":"","message":{"audio":{"id":"","expires_at":0},"tool_calls":[{"custom":{"name":""},"function":{"name":"f"}}]}}]}`: `call::f[{}] calls`,
		`{"choices":[{"finish_reason":"content_filter"}]}`:                  `refusal`,
		`{"choices":[{"message":{"content":""},"finish_reason":"length"}]}`: `length`,
		`{}`:                                     `!empty/unavailable`,
		`[]`:                                     `!empty/unavailable`,
		`{"choices":[{"message":{}}]}`:           `!empty/unavailable`,
		`{"choices":[{"finish_reason":"stop"}]}`: `!empty/unavailable`,
		`{"error":{"code":401}}`:                 `!stream_error/bad_key`,
		`{"object":"error","message":"x","code":400}`: `!stream_error/bad_request`,
	} {
		same(t, readBody(t, Dialect{}, llm.Quirks{}, body).String(), want)
	}
}

func TestReadUsage(t *testing.T) {
	const reasoned = `"prompt_tokens":1,"completion_tokens":20,"completion_tokens_details":{"reasoning_tokens":5}`
	for _, c := range []struct {
		usage    string
		excludes bool
		want     llm.Usage
	}{
		{`"prompt_tokens":1510,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":500,"cache_write_tokens":1000}`, false,
			llm.Usage{Input: 10, CacheRead: 500, CacheWrite: 1000, Output: 20}},
		{`"prompt_tokens":10,"prompt_cache_hit_tokens":6,"prompt_tokens_details":{"cached_tokens":6}`, false, llm.Usage{Input: 4, CacheRead: 6}},
		{`"prompt_tokens":10,"completion_tokens":-1,"prompt_cache_hit_tokens":60`, false, llm.Usage{CacheRead: 10}},
		{reasoned, false, llm.Usage{Input: 1, Output: 20, Reasoning: 5}},
		{reasoned, true, llm.Usage{Input: 1, Output: 25, Reasoning: 5}},
		{`"prompt_tokens":0,"completion_tokens":0,"cost":-1`, false, llm.Usage{}},
		{`"cost":0`, false, llm.Usage{}},
		{`"prompt_tokens":1,"cost":0`, false, llm.Usage{Input: 1, HasBill: true}},
		{reasoned + `,"total_tokens":26`, true, llm.Usage{Input: 1, Output: 25, Reasoning: 5}},
		{reasoned + `,"total_tokens":26`, false, llm.Usage{Input: 1, Output: 25, Reasoning: 5}},
		{`"prompt_tokens":10,"num_cached_tokens":6`, false, llm.Usage{Input: 4, CacheRead: 6}},
		{`"cost":0.000123`, false, llm.Usage{Billed: 123, HasBill: true}},
		{`"cost":1e-7`, false, llm.Usage{Billed: 1, HasBill: true}},
		{`"cost":0.01,"is_byok":true,"cost_details":{"upstream_inference_cost":0.2}`, false, llm.Usage{Billed: 210_000, HasBill: true}},
		{`"cost_in_usd_ticks":10001`, false, llm.Usage{Billed: 2, HasBill: true}},
	} {
		o := readStream(llm.Quirks{OutputExcludesReasoning: c.excludes}, finish("stop"), `{"choices":[],"usage":{`+c.usage+`}}`, done)
		if got := o.events[0].Ending.Usage; got != c.want || o.HasInput != (got.Prompt() > 0) || o.HasOutput != (got.Total() > 0) {
			t.Errorf("%s: got %+v, input %t, output %t", c.usage, got, o.HasInput, o.HasOutput)
		}
	}
	cut := readStream(llm.Quirks{}, `{"choices":[{"delta":{"content":"a"}}],"usage":{"prompt_tokens":5,"completion_tokens":1}}`)
	if !cut.HasInput || cut.HasOutput {
		t.Errorf("a running total: input %t, output %t", cut.HasInput, cut.HasOutput)
	}
}
