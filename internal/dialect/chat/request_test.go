package chat

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func written(r *llm.Request, target *llm.Fit) string {
	var w rawjson.Writer
	Dialect{}.WriteRequest(&w, r, target)
	return string(w.Buf)
}

func text(s string) llm.Part { return llm.Part{Kind: llm.Text, Text: str(s)} }

func file(mime string) llm.Part {
	return llm.Part{Kind: llm.Media, File: llm.InlineFile(str(mime), str("AA"))}
}

func turn(role llm.Role, parts ...llm.Part) llm.Message { return llm.Message{Role: role, Parts: parts} }

func TestWriteMessages(t *testing.T) {
	const (
		png      = `{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}`
		wireCall = `"tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{\"a\":1}"}}]`
	)
	call := llm.Part{Kind: llm.Call, ID: str("c"), Name: str("f"), Args: []byte(`{"a":1}`)}
	result := func(id string, failed bool, content ...llm.Part) llm.Part {
		return llm.Part{Kind: llm.Result, ID: str(id), Name: str("f"), IsError: failed, Content: content}
	}
	proof := func(items string) llm.Part {
		return llm.Part{Kind: llm.Reasoning, Proof: []byte(`{"reasoning_details":[` + items + `]}`)}
	}
	for name, c := range map[string]struct {
		messages []llm.Message
		replay   string
		want     string
	}{
		"text is a string, and system text keeps its place": {
			messages: []llm.Message{turn(llm.User, text("a"), text("b")), turn(llm.System, text("plum"))},
			want:     `{"role":"user","content":"a\n\nb"},{"role":"system","content":"plum"}`,
		},
		"a tool's image follows all the results": {
			messages: []llm.Message{turn(llm.User, result("c", false, file("image/png")), result("d", true, text("x"), text("y")), text("go on"))},
			want: `{"role":"tool","tool_call_id":"c","content":"The result is attached to the next user message."},` +
				`{"role":"tool","tool_call_id":"d","content":"Error: x\n\ny"},` +
				`{"role":"user","content":[{"type":"text","text":"Attachment from tool call c (f):"},` + png + `,{"type":"text","text":"go on"}]}`,
		},
		"an assistant's image waits for the results": {
			messages: []llm.Message{turn(llm.Assistant, file("image/png"), call), turn(llm.User, result("c", false))},
			want: `{"role":"assistant","content":null,` + wireCall + `},{"role":"tool","tool_call_id":"c","content":""},` +
				`{"role":"user","content":[{"type":"text","text":"Attachment from the assistant:"},` + png + `]}`,
		},
		"files": {
			messages: []llm.Message{turn(llm.User, file("application/pdf"), file("audio/mpeg"), file("video/mp4"))},
			want: `{"role":"user","content":[{"type":"file","file":{"filename":"document.pdf","file_data":"data:application/pdf;base64,AA"}},` +
				`{"type":"input_audio","input_audio":{"data":"AA","format":"mp3"}},{"type":"video_url","video_url":{"url":"data:video/mp4;base64,AA"}}]}`,
		},
		"reasoning is replayed, or empty": {
			messages: []llm.Message{turn(llm.Assistant, llm.Part{Kind: llm.Reasoning, Text: str("hm")}, call), turn(llm.Assistant, text("a"))},
			replay:   "reasoning_content",
			want:     `{"role":"assistant","content":null,"reasoning_content":"hm",` + wireCall + `},{"role":"assistant","content":"a","reasoning_content":""}`,
		},
		"proofs give only known fields, and a late signature rejoins its text": {
			messages: []llm.Message{turn(llm.Assistant, proof(`{"type":"reasoning.text","text":"hm","index":0,"other":1},3`), text("a"),
				proof(`{"type":"reasoning.text","signature":"S","index":0}`))},
			want: `{"role":"assistant","content":"a","reasoning_details":[{"type":"reasoning.text","text":"hm","signature":"S","index":0}]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := &llm.Request{System: []llm.Part{text("s")}, Messages: c.messages}
			same(t, written(r, &llm.Fit{Model: "m", Quirks: &llm.Quirks{ReasoningReplay: c.replay}}), history(`{"role":"system","content":"s"},`+c.want))
		})
	}
}

// optionCase is a request's members, what a seat gets in their place, and the notes.
type optionCase struct {
	members string
	quirks  llm.Quirks
	want    string
	dropped string
}

const (
	toolF = `{"type":"function","function":{"name":"f","parameters":{}}}`
	toolG = `{"type":"function","function":{"name":"g","description":"d","parameters":{},"strict":true}}`
	named = `"tools":[` + toolF + `,` + toolG + `],"tool_choice":{"type":"function","function":{"name":"g"}}`
)

// sharedCases hold both for a translated request and for one that is patched.
func sharedCases() []optionCase {
	thinks := func(ways ...string) llm.Quirks { return llm.Quirks{Thinking: ways, Efforts: []string{"low", "high"}} }
	noToolEffort := llm.Quirks{Thinking: []string{llm.ThinkingEffort}, Efforts: []string{"none", "high"}, Refuses: []string{llm.RefusesToolEffort}}
	const schema = `"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"b":1,"a":1e400},"strict":true}}`
	const sampling = `"temperature":0.50,"top_p":1,"seed":12345678901234567890,"stop":["a"]`
	return []optionCase{
		{members: named + `,"parallel_tool_calls":false`, want: named + `,"parallel_tool_calls":false`},
		{members: schema, want: schema},
		{members: sampling, want: sampling},
		{`"max_tokens":9`, llm.Quirks{MaxTokensField: "max_completion_tokens"}, `"max_completion_tokens":9`, ""},
		{`"max_completion_tokens":9`, llm.Quirks{MaxTokensField: "max_tokens"}, `"max_tokens":9`, ""},
		{`"reasoning_effort":"max"`, thinks("effort"), `"reasoning_effort":"high"`, "effort(max->high)"},
		{`"reasoning_effort":"low"`, thinks("object"), `"reasoning":{"effort":"low"}`, ""},
		{`"reasoning_effort":"none"`, thinks("object"), `"reasoning":{"effort":"low"}`, "effort(none->low)"},
		{`"reasoning":{"max_tokens":2000}`, thinks("object"), `"reasoning":{"max_tokens":2000}`, ""},
		{`"reasoning":{"max_tokens":2000}`, thinks("effort"), `"reasoning_effort":"low"`, "thinking_budget"},
		{`"reasoning_effort":"none"`, thinks("effort", "toggle"), `"thinking":{"type":"disabled"}`, ""},
		{`"reasoning":{"effort":"low"}`, thinks("toggle", "effort"), `"thinking":{"type":"enabled"},"reasoning_effort":"low"`, ""},
		{`"reasoning_effort":"low"`, thinks("toggle"), `"thinking":{"type":"enabled"}`, "effort"},
		{`"reasoning_effort":"low"`, thinks(), ``, "thinking"},
		{`"reasoning_effort":"high"`, noToolEffort, `"reasoning_effort":"high"`, ""},
		{`"tools":[` + toolF + `],"reasoning_effort":"high"`, noToolEffort, `"tools":[` + toolF + `],"reasoning_effort":"none"`, "thinking(with tools)"},
		{`"tools":[` + toolF + `]`, noToolEffort, `"tools":[` + toolF + `],"reasoning_effort":"none"`, ""},
	}
}

func TestWriteOptions(t *testing.T) {
	for _, c := range append(sharedCases(), []optionCase{
		{members: `"stream":true`, want: `"stream":true,"stream_options":{"include_usage":true}`},
		{`"stream":true`, llm.Quirks{Refuses: []string{llm.RefusesUsageRequest}}, `"stream":true`, ""},
		{``, llm.Quirks{DefaultMaxTokens: 4096}, `"max_tokens":4096`, ""},
		{members: `"stop":"a","presence_penalty":0`, want: `"stop":["a"]`},
		{members: `"stop":["a","b","c","d","e"]`, want: `"stop":["a","b","c","d"]`, dropped: "stop(over 4)"},
		{members: `"response_format":{"type":"json_object"}`, want: `"response_format":{"type":"json_object"}`},
	}...) {
		target := &llm.Fit{Model: "m", Quirks: &c.quirks}
		same(t, written(parse(t, with(c.members)), target), with(c.want))
		same(t, strings.Join(target.Dropped, ","), c.dropped)
	}
}
