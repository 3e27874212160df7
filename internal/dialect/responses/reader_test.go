package responses

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// transcript shows a reader's events as text: <text a|b> is a block with two deltas.
type transcript struct {
	strings.Builder
	out llm.Sequencer
}

// take records what one call on a reader gave, and reports whether to go on.
func (tr *transcript) take(err error) bool {
	events, breach := tr.out.Drain()
	for _, e := range events {
		switch e.Kind {
		case llm.Open:
			call := e.Call
			if call == nil {
				call = &llm.CallHead{}
			}
			tr.WriteString("<" + words(kindName(e.Block), formName(e.Form), call.ID, call.Namespace, call.Name))
		case llm.Delta:
			tr.WriteString("|" + string(e.Text))
		case llm.Close:
			tr.WriteString(when(e.Proof != nil, " "+string(e.Proof)) + ">")
		case llm.End:
			tr.WriteString([]string{"", "end", "calls", "length", "sequence", "refusal", "paused"}[e.Ending.Stop])
		}
	}
	var f *llm.Failure
	if errors.As(errors.Join(err, breach), &f) {
		fmt.Fprintf(tr, "!%s/%s", f.Reason, f.Cause)
	}
	return f == nil
}

func readStream(events ...string) *transcript {
	tr := &transcript{}
	r := Dialect{}.NewReader(&tr.out, &llm.Quirks{})
	for _, data := range events {
		if !tr.take(r.Frame(sse.Frame{Data: []byte(data)})) {
			return tr
		}
	}
	tr.take(r.EOF())
	return tr
}

func readBody(t *testing.T, body string) *transcript {
	t.Helper()
	var doc rawjson.Doc
	root, err := doc.Parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	tr := &transcript{}
	tr.take(Dialect{}.NewReader(&tr.out, &llm.Quirks{}).Body(root))
	return tr
}

func event(name, members string) string { return `{"type":"response.` + name + `",` + members + `}` }

func added(i int, item string) string {
	return event("output_item.added", fmt.Sprintf(`"output_index":%d,"item":%s`, i, item))
}

func done(i int, item string) string {
	return event("output_item.done", fmt.Sprintf(`"output_index":%d,"item":%s`, i, item))
}

func delta(name string, i int, text string) string {
	return event(name+".delta", fmt.Sprintf(`"output_index":%d,"delta":%q`, i, text))
}

func completed(items ...string) string {
	return event("completed", `"response":{"status":"completed","output":[`+strings.Join(items, ",")+`]}`)
}

func incomplete(reason string) string {
	return event("incomplete", `"response":{"incomplete_details":{"reason":"`+reason+`"}}`)
}

func function(id, args string) string {
	return fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":"f","arguments":%q}`, id, args)
}

const (
	message      = `{"type":"message","id":"m","content":[{"type":"output_text","text":"ab"}]}`
	emptyMessage = `{"type":"message","id":"m","content":[]}`
	arguments    = "function_call_arguments"
)

func TestReadStream(t *testing.T) {
	const cutCall = `{"type":"function_call","call_id":"a","name":"f","arguments":"{}","status":"incomplete"}`
	for _, c := range []struct {
		name, want string
		events     []string
	}{
		{"text", `<text|a|b>end`, []string{added(0, emptyMessage), delta("output_text", 0, "a"), event("new", `"x":1`), delta("output_text", 0, "b"), done(0, message), completed(message), "[DONE]"}},
		{"unannounced", `<text|ab>end`, []string{delta("output_text", 0, "ab"), completed(message)}},
		{"only done, and twice", `<text|ab>end`, []string{done(0, message), done(0, message), completed(message)}},
		{"only in the response", `<text|ab><call a f|{}>calls`, []string{done(0, message), completed(message, function("a", "{}"))}},
		{"new ids in the response", `<call a f|{}>calls`, []string{done(1, function("a", "{}")), completed(function("z", "{}"))}},
		{"one index for all", `<call a f|{}><call b f|{}>calls`, []string{done(0, function("a", "{}")), done(0, function("b", "{}")), completed()}},
		{"signed reasoning", `<reasoning|a|\n\n|b {"id":"rs","summary":[],"encrypted_content":"whole"}>end`, []string{
			added(0, `{"type":"reasoning","id":"rs","encrypted_content":"early"}`), delta("reasoning_summary_text", 0, "a"),
			event("reasoning_summary_text.delta", `"output_index":0,"summary_index":1,"delta":"b"`), done(0, `{"type":"reasoning","id":"rs","encrypted_content":"whole"}`), completed()}},
		{"interleaved calls", `<call a f|{|}><call b f|{}>calls`, []string{added(0, function("a", "")), added(1, function("b", "")),
			delta(arguments, 1, "{"), delta(arguments, 0, "{"), delta(arguments, 1, "}"), done(1, function("b", "{}")), done(0, function("a", "{}")), completed()}},
		{"late name", `<call a f|{}>calls`, []string{added(0, `{"type":"function_call"}`), delta(arguments, 0, "{"), done(0, function("a", "{}")), completed()}},
		{"no name", `!bad_reply/unavailable`, []string{added(0, `{"type":"function_call"}`), completed()}},
		{"refusal", `<text|no>refusal`, []string{added(0, emptyMessage), delta("refusal", 0, "no"), completed()}},
		{"cut call", `<call a f|{}length`, []string{done(0, cutCall), incomplete("max_output_tokens")}},
		{"cut call in a completed response", `<call a f|{}!bad_reply/unavailable`, []string{done(0, cutCall), completed()}},
		{"forgotten call", `<call a f|{!bad_reply/unavailable`, []string{added(0, function("a", "")), completed()}},
		{"filtered", `refusal`, []string{incomplete("content_filter")}},
		{"unknown reason", `length`, []string{incomplete("steered")}},
		{"cut stream", `<text|a!stream_error/unavailable`, []string{delta("output_text", 0, "a"), "[DONE]"}},
		{"not JSON", `!bad_reply/unavailable`, []string{`{"type":`}},
		{"failed", `!stream_error/too_long`, []string{event("failed", `"response":{"error":{"code":"context_length_exceeded"}}`)}},
		{"bare error", `!stream_error/rate_limited`, []string{`{"type":"error","code":"rate_limit_exceeded"}`}},
		{"untyped error", `!stream_error/unavailable`, []string{`{"error":{"code":500}}`}},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, readStream(c.events...).String(), c.want) })
	}
}

func TestLlamaCppStreamsWithoutIndexes(t *testing.T) {
	const thought = `{"type":"reasoning","id":"rs","content":[{"text":"hm"}],"encrypted_content":""}`
	item := func(name, v string) string { return event("output_item."+name, `"item":`+v) }
	events := []string{
		item("added", `{"type":"reasoning","id":"rs"}`), event("reasoning_text.delta", `"item_id":"rs","delta":"hm"`),
		item("added", emptyMessage), event("output_text.delta", `"item_id":"m","delta":"ab"`),
		item("added", function("fc_a", "")), event(arguments+".delta", `"item_id":"fc_a","delta":"{}"`),
		item("done", thought), item("done", message), item("done", function("fc_a", "{}")), completed(thought, message, function("fc_a", "{}")),
	}
	equal(t, readStream(events...).String(), `<reasoning|hm><text|ab><call fc_a f|{}>calls`)
	// The text flows before the reasoning's done event.
	equal(t, readStream(events[:4]...).String(), `<reasoning|hm><text|ab!stream_error/unavailable`)
}

func TestReadBody(t *testing.T) {
	const custom = `{"type":"custom_tool_call","call_id":"c","namespace":"ns","name":"p","input":"+a"}`
	for body, want := range map[string]string{
		`{"status":"completed","output":[` + message + `,` + message + `,` + custom + `]}`:                          `<text|ab><text|ab><call custom c ns p|+a>calls`,
		`{"output":[{"type":"tool_search_call","call_id":"c","arguments":{}}]}`:                                     `<call search c tool_search|{}>calls`,
		`{"output":[{"type":"web_search_call"},{"type":"shell_call","call_id":"c","action":{}}]}`:                   `<opaque><call typed c shell|{}>calls`,
		`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[` + custom + `]}`:     `<call custom c ns p|+alength`,
		`{"output":[{"type":"message","status":"incomplete","content":[{"type":"output_text","text":"a"}]}]}`:       `<text|a>length`,
		`{"output":[{"type":"reasoning","summary":[{"text":"s"}]},{"type":"message","content":[{"refusal":"n"}]}]}`: `<reasoning|s><text|n>refusal`,
		`{"status":"queued","background":true,"output":[]}`:                                                         `<opaque>paused`,
		`{"status":"cancelled","output":[]}`:                                                                        `!bad_reply/unavailable`,
		`{"error":{"code":429}}`:                                                                                    `!stream_error/rate_limited`,
		`{}`:                                                                                                        `!empty/unavailable`,
	} {
		equal(t, readBody(t, body).String(), want)
	}
}

func TestReadUsage(t *testing.T) {
	for usage, want := range map[string]llm.Usage{
		`"input_tokens":1510,"input_tokens_details":{"cached_tokens":500,"cache_write_tokens":1000},"output_tokens":20,"output_tokens_details":{"reasoning_tokens":5}`: {
			Input: 10, CacheRead: 500, CacheWrite: 1000, Output: 20, Reasoning: 5},
		`"input_tokens":1,"input_tokens_details":{"cached_tokens":5},"output_tokens":-1`: {CacheRead: 5},
		`"cost":0.0012`: {Billed: 1200, HasBill: true},
		`"cost":0.001,"is_byok":true,"cost_details":{"upstream_inference_cost":0.02}`: {Billed: 21000, HasBill: true},
		`"cost_in_usd_ticks":10000000000`:                                             {Billed: 1e6, HasBill: true},
		`"cost":1e999`:                                                                {},
	} {
		if got := readBody(t, `{"output":[`+message+`],"usage":{`+usage+`}}`).out.Usage; got != want {
			t.Errorf("%s: got %+v, want %+v", usage, got, want)
		}
	}
}
