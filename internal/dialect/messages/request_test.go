package messages

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
)

func quirks(thinking, efforts string, refuses ...string) *llm.Quirks {
	return &llm.Quirks{Thinking: strings.Fields(thinking), Efforts: strings.Fields(efforts), Refuses: refuses}
}

func TestWriteOptions(t *testing.T) {
	const on, limit = llm.ReasoningOn, `"max_tokens":8192`
	adaptive, budgeted := quirks("adaptive between_tools", "low high"), quirks("enabled disabled", "")
	hot := [llm.NumParams][]byte{llm.Temperature: []byte("1.5"), llm.TopK: []byte("4"), llm.Seed: []byte("1")}
	for name, c := range map[string]struct {
		r    llm.Request
		q    *llm.Quirks
		want string
	}{
		"nothing": {llm.Request{}, adaptive, limit},
		"effort": {llm.Request{Reasoning: llm.ReasoningRequest{Mode: on, Effort: "max", Visible: true}}, adaptive,
			limit + `,"thinking":{"type":"adaptive","display":"summarized"},"output_config":{"effort":"high"} [effort(max->high)]`},
		"off":           {llm.Request{Reasoning: llm.ReasoningRequest{Mode: llm.ReasoningOff}}, adaptive, limit + `,"thinking":{"type":"between_tools"}`},
		"never off":     {llm.Request{Reasoning: llm.ReasoningRequest{Mode: llm.ReasoningOff}}, quirks("adaptive", ""), limit + ` [thinking]`},
		"budget":        {llm.Request{Reasoning: llm.ReasoningRequest{Effort: "high"}}, budgeted, limit + `,"thinking":{"type":"enabled","budget_tokens":6144}`},
		"no room":       {llm.Request{MaxTokens: 1024, Reasoning: llm.ReasoningRequest{Mode: on}}, budgeted, `"max_tokens":1024 [thinking]`},
		"a forced tool": {llm.Request{Choice: llm.Choice{Mode: llm.ChoiceRequired}, Reasoning: llm.ReasoningRequest{Mode: on}}, budgeted, limit + ` [thinking]`},
		"sampling":      {llm.Request{Params: hot}, adaptive, limit + `,"temperature":1,"top_k":4 [temperature(->1) seed]`},
		"sampling while thinking": {llm.Request{Params: hot, Reasoning: llm.ReasoningRequest{Mode: on}}, adaptive,
			limit + `,"thinking":{"type":"adaptive"} [temperature top_k seed]`},
		"stops": {llm.Request{Stop: []str{str(`\n`), str("a")}, Stream: true}, adaptive, limit + `,"stop_sequences":["a"],"stream":true [stop(blank)]`},
	} {
		t.Run(name, func(t *testing.T) {
			target := &llm.Fit{Model: "m", Quirks: c.q}
			same(t, notes(written(&c.r, target), target), c.want)
		})
	}
}

func TestWriteToolsAndHistory(t *testing.T) {
	r := &llm.Request{
		Tools: []llm.Tool{{Name: str("f"), Schema: []byte(`{"properties":{}}`), Strict: true}}, SerialCalls: true, Format: llm.Format{Kind: llm.FormatJSON},
		Messages: []llm.Message{
			{Parts: []llm.Part{{Kind: llm.Media, File: &llm.File{Kind: llm.DocumentURL, URL: str("u"), Name: str("T")}}}},
			{Role: llm.Assistant, Parts: []llm.Part{
				{Kind: llm.Reasoning, Text: str("altered"), Proof: []byte(`{"thinking":"hm","signature":"S","smuggled":1}`)},
				{Kind: llm.Reasoning, Proof: proofOfRedacted(str("D"))},
				{Kind: llm.Call, ID: str("c"), Name: str("f"), Args: []byte(`"{\"a\":1}"`)}}},
			{Parts: []llm.Part{{Kind: llm.Result, ID: str("c"), IsError: true}}},
		},
	}
	target := &llm.Fit{Model: "m", MaxTokens: 9, Quirks: &llm.Quirks{BodyVersion: "v"}}
	same(t, notes(written(r, target), target), `{"anthropic_version":"v","tools":[{"name":"f","input_schema":{"properties":{},"type":"object"}}],`+
		`"tool_choice":{"type":"auto","disable_parallel_tool_use":true},"system":[{"type":"text","text":"Answer with one JSON object and nothing else."}],`+
		`"messages":[{"role":"user","content":[{"type":"document","title":"T","source":{"type":"url","url":"u"}}]},`+
		`{"role":"assistant","content":[{"type":"thinking","thinking":"hm","signature":"S"},{"type":"redacted_thinking","data":"D"},`+
		`{"type":"tool_use","id":"c","name":"f","input":{"a":1}}]},`+
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"Error","is_error":true}]}],"max_tokens":9} [strict json_mode(as an instruction)]`)
}

func TestPatch(t *testing.T) {
	const budget, clears = `"max_tokens":9000,"thinking":{"type":"enabled","budget_tokens":8000}`, `"context_management":{"edits":[{"type":"clear_thinking_1"}]}`
	picky := quirks("adaptive", "low", "temperature", llm.RefusesStop)
	for name, c := range map[string]struct {
		members string
		target  llm.Fit
		want    string
	}{
		"addressed as it is": {budget + `, "temperature":1`, llm.Fit{Quirks: picky, Verbatim: true}, budget + `, "temperature":1`},
		"refused fields": {`"temperature":1,"top_p":1,"stop_sequences":["a"],"output_config":{"effort":"max"}`, llm.Fit{Quirks: picky},
			`"top_p":1,"output_config":{"effort":"low"} [effort(max->low) temperature stop]`},
		"another way of thinking": {budget, llm.Fit{Quirks: picky},
			`"max_tokens":9000,"thinking":{"type":"adaptive","display":"summarized"} [thinking(changed)]`},
		"a limit under the budget": {budget, llm.Fit{Quirks: quirks("enabled", ""), MaxTokens: 4000, Verbatim: true},
			`"max_tokens":4000,"thinking":{"type":"enabled","budget_tokens":3000} [thinking(changed)]`},
		"no thinking to clear": {budget + "," + clears, llm.Fit{Quirks: quirks("", "")}, `"max_tokens":9000,"context_management":{"edits":[]} [thinking]`},
		"model in the URL":     {``, llm.Fit{Quirks: &llm.Quirks{BodyVersion: "v"}}, `{"messages":[],"anthropic_version":"v"}`},
	} {
		t.Run(name, func(t *testing.T) {
			c.target.Model = "m"
			same(t, notes(patched(parse(t, with(c.members)), &c.target), &c.target), c.want)
		})
	}
}

func TestPatchKeepsOnlyReasoningThatTheSeatMayHaveIssued(t *testing.T) {
	thought := func(signature string) string {
		return `{"type":"thinking","thinking":"hm","signature":"` + signature + `"}`
	}
	turn := func(blocks ...string) string {
		return `{"role":"assistant","content":[` + strings.Join(blocks, ",") + `]}`
	}
	sealed := thought(string(llm.Seal(llm.IssuerOf("spare"), nil)))
	r := parse(t, history(turn(thought("S"), thought(""), sealed, callBlock)+","+turn(sealed)))
	for want, target := range map[string]llm.Fit{
		turn(thought("S"), callBlock):              {Quirks: &llm.Quirks{}},
		turn(thought("S"), thought(""), callBlock): {Quirks: &llm.Quirks{UnsignedThinking: true}},
		turn(callBlock):                            {Quirks: &llm.Quirks{}, Disowned: func(*llm.Part) bool { return true }},
	} {
		target.Model = "m"
		same(t, notes(patched(r, &target), &target), history(want)+" [reasoning]")
	}
}

func TestAnswersSchemaIsClosedWhereThatIsSafe(t *testing.T) {
	const open, closed = `{"properties":{}}`, `{"properties":{},"additionalProperties":false}`
	for _, form := range []string{
		`X`, `{"items":X}`, `{"anyOf":[X,X]}`, `{"$defs":{"a":X},"$ref":"#/$defs/a"}`, `{"properties":{"properties":X},"additionalProperties":true}`,
		`{"type":"object"}`, `{"const":` + open + `}`, `{"allOf":[` + open + `]}`, `{"properties":{},"anyOf":[` + open + `]}`,
	} {
		var dropped llm.Notes
		same(t, string(closedSchema([]byte(strings.ReplaceAll(form, "X", open)), &dropped)), strings.ReplaceAll(form, "X", closed))
		if named := len(dropped) > 0; named != strings.Contains(form, "X") {
			t.Errorf("%s: dropped %q", form, dropped)
		}
	}
}
