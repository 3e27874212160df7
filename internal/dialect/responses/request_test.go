package responses

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func reasoner() *llm.Quirks {
	return &llm.Quirks{Thinking: []string{llm.ThinkingEffort}, Efforts: []string{"none", "low", "medium", "high"}}
}

func str(s string) rawjson.Str { return rawjson.Str(s) }

func text(s string) llm.Part { return llm.Part{Kind: llm.Text, Text: str(s)} }

func TestWriteHistory(t *testing.T) {
	png := llm.Part{Kind: llm.Media, File: llm.InlineFile(str("image/png"), str("AA"))}
	pdf := llm.Part{Kind: llm.Media, File: llm.InlineFile(str("application/pdf"), str("BB"))}
	thought := llm.Part{Kind: llm.Reasoning, Proof: []byte(`{"id":"rs_1","summary":[{"text":"s"}],"encrypted_content":"e","type":"additional_tools"}`)}
	const image = `{"type":"input_image","detail":"auto","image_url":"data:image/png;base64,AA"}`
	for _, c := range []struct {
		name          string
		role          llm.Role
		parts         []llm.Part
		want, dropped string
	}{
		{"files", llm.User, []llm.Part{text("a"), png, pdf}, `{"type":"message","role":"user","content":[{"type":"input_text","text":"a"},` + image +
			`,{"type":"input_file","filename":"document.pdf","file_data":"data:application/pdf;base64,BB"}]}`, ""},
		{"system stays in place", llm.System, []llm.Part{text("plum")}, `{"type":"message","role":"system","content":[{"type":"input_text","text":"plum"}]}`, ""},
		{"reasoning takes only its own fields from the proof", llm.Assistant, []llm.Part{thought, text("a"), {Kind: llm.Call, ID: str("c"), Name: str("f"), Args: []byte(`{"a":1}`)}},
			`{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"s"}],"encrypted_content":"e"},` +
				`{"type":"message","role":"assistant","content":[{"type":"output_text","text":"a"}]},{"type":"function_call","call_id":"c","name":"f","arguments":"{\"a\":1}"}`, ""},
		{"reasoning that leads nowhere", llm.Assistant, []llm.Part{thought}, ``, "reasoning"},
		{"results", llm.User, []llm.Part{{Kind: llm.Result, ID: str("c"), Content: []llm.Part{text("chart"), png}}, {Kind: llm.Result, ID: str("d"), IsError: true}},
			`{"type":"function_call_output","call_id":"c","output":[{"type":"input_text","text":"chart"},` + image + `]},{"type":"function_call_output","call_id":"d","output":""}`, "is_error"},
		{"the assistant's file", llm.Assistant, []llm.Part{png}, `{"type":"message","role":"user","content":[` + image + `]}`, "file_role(->user)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var w rawjson.Writer
			target := llm.Fit{Model: "m", Quirks: &llm.Quirks{}}
			Dialect{}.WriteRequest(&w, &llm.Request{Messages: []llm.Message{{Role: c.role, Parts: c.parts}}}, &target)
			equal(t, string(w.Buf), `{"model":"m","input":[`+c.want+`],"store":false,"stream":false}`)
			equal(t, strings.Join(target.Dropped, " "), c.dropped)
		})
	}
}

func TestWriteOptions(t *testing.T) {
	const include = `"include":["reasoning.encrypted_content"],`
	for _, c := range []struct {
		name          string
		request       llm.Request
		quirks        *llm.Quirks
		want, dropped string
	}{
		{"tools", llm.Request{Tools: []llm.Tool{{Name: str("f"), Schema: []byte(`{}`)}}, Choice: llm.Choice{Mode: llm.ChoiceNamed, Name: str("f")}, SerialCalls: true}, &llm.Quirks{},
			`"tools":[{"type":"function","name":"f","parameters":{},"strict":false}],"tool_choice":{"type":"function","name":"f"},"parallel_tool_calls":false,`, ""},
		{"sampling", llm.Request{MaxTokens: 1, Params: [llm.NumParams][]byte{llm.TopP: []byte("0.50"), llm.TopK: []byte("4")}, Stop: []rawjson.Str{str("x")}}, &llm.Quirks{},
			`"max_output_tokens":16,"top_p":0.50,`, "max_tokens(1->16) top_k stop"},
		{"default effort", llm.Request{}, reasoner(), include, ""},
		{"effort", llm.Request{Reasoning: llm.ReasoningRequest{Effort: "max", Visible: true}}, reasoner(), `"reasoning":{"effort":"high","summary":"auto"},` + include, "effort(max->high)"},
		{"off", llm.Request{Reasoning: llm.ReasoningRequest{Mode: llm.ReasoningOff, Visible: true}}, reasoner(), `"reasoning":{"effort":"none"},`, ""},
		{"cannot reason", llm.Request{Reasoning: llm.ReasoningRequest{Mode: llm.ReasoningOn}}, &llm.Quirks{}, ``, "effort"},
		{"schema", llm.Request{Format: llm.Format{Kind: llm.FormatSchema, Schema: []byte(`{}`)}}, &llm.Quirks{},
			`"text":{"format":{"type":"json_schema","name":"response","schema":{},"strict":false}},`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			var w rawjson.Writer
			target := llm.Fit{Model: "m", Quirks: c.quirks}
			c.request.System, c.request.Stream = []llm.Part{text("a"), text("b")}, true
			Dialect{}.WriteRequest(&w, &c.request, &target)
			equal(t, string(w.Buf), `{"model":"m","instructions":"a\n\nb","input":[],`+c.want+`"store":false,"stream":true}`)
			equal(t, strings.Join(target.Dropped, " "), c.dropped)
		})
	}
}

func TestPatch(t *testing.T) {
	sealed := `{"type":"reasoning","encrypted_content":"` + string(llm.Seal(llm.IssuerOf("b"), nil)) + `"},`
	const (
		own      = `{"type":"reasoning","id":"rs_1","encrypted_content":"e"},`
		call     = `{"type":"function_call","id":"fc_1","call_id":"c","name":"f"}`
		bareCall = `{"type":"function_call","call_id":"c","name":"f"}`
		later    = `,{"type":"function_call_output","call_id":"c"},{"id":"msg_2","role":"assistant","content":"x"}]`
		options  = `"input":"","temperature":1,"reasoning":{"effort":"max"}`
	)
	for _, c := range []struct {
		name                   string
		target                 llm.Fit
		members, want, dropped string
	}{
		{"nothing to do", llm.Fit{}, ` "input" : [` + own + call + `], "new":1e999`, ` "input" : [` + own + call + `], "new":1e999`, ""},
		{"limit", llm.Fit{MaxTokens: 99}, `"input":""`, `"input":"","max_output_tokens":99`, ""},
		{"quirks", llm.Fit{}, options, `"input":"","reasoning":{"effort":"high"}`, "effort(max->high) temperature"},
		{"verbatim", llm.Fit{Verbatim: true}, options, options, ""},
		{"another's reasoning", llm.Fit{}, `"input":[` + sealed + call + `,` + own + call + `]`, `"input":[` + bareCall + `,` + own + call + `]`, "reasoning"},
		{"refused reasoning", llm.Fit{Disowned: func(*llm.Part) bool { return true }}, `"input":[` + own + call + later, `"input":[` + bareCall + later, "reasoning"},
		{"our ids", llm.Fit{}, `"input":[{"id":"msg_proxyd_banner_1"},{"type":"reasoning","id":"rs_proxyd_a_0"},{"role":"user","content":"u"},{"id":"msg_proxyd_a_1","role":"assistant","content":[]}]`,
			`"input":[{"role":"user","content":"u"},{"role":"assistant","content":[]}]`, "reasoning"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := parse(t, c.members)
			c.target.Model, c.target.Quirks = "up", reasoner()
			c.target.Quirks.Refuses = []string{"temperature"}
			edit := rawjson.NewSplice(r.Root)
			Dialect{}.Patch(&edit, r, &c.target)
			equal(t, string(edit.AppendTo(nil)), `{"model":"up",`+c.want+`}`)
			equal(t, strings.Join(c.target.Dropped, " "), c.dropped)
		})
	}
}
