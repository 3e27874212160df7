package gemini

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func written(r *llm.Request, t *llm.Fit) string {
	var w rawjson.Writer
	Dialect{}.WriteRequest(&w, r, t)
	return string(w.Buf)
}

func text(s string) llm.Part { return llm.Part{Kind: llm.Text, Text: str(s)} }

func TestWriteRequest(t *testing.T) {
	r := &llm.Request{
		System:      []llm.Part{text("s")},
		Messages:    []llm.Message{{Parts: []llm.Part{text("hi"), {Kind: llm.Media, File: llm.LinkedFile(llm.DocumentURL, str("https://example.com/a"))}}}},
		Tools:       []llm.Tool{{Name: str("f"), Description: str("d"), Strict: true, Schema: []byte(`{"type":"object","properties":{}}`)}},
		Choice:      llm.Choice{Mode: llm.ChoiceNamed, Name: str("f")},
		SerialCalls: true,
		MaxTokens:   9,
		Params:      [llm.NumParams][]byte{llm.TopP: []byte("0.5"), llm.Seed: []byte("9999999999")},
		Stop:        []rawjson.Str{str("1"), str("2"), str("3"), str("4"), str("5"), str("6")},
		Format:      llm.Format{Kind: llm.FormatSchema, Schema: []byte(`{"type":"string"}`)},
	}
	want := `{"systemInstruction":{"parts":[{"text":"s"}]},"contents":[{"role":"user","parts":[{"text":"hi"},` +
		`{"fileData":{"mimeType":"application/pdf","fileUri":"https://example.com/a"}}]}],` +
		`"tools":[{"functionDeclarations":[{"name":"f","description":"d","parametersJsonSchema":{"type":"object","properties":{}}}]}],` +
		`"toolConfig":{"functionCallingConfig":{"mode":"ANY","allowedFunctionNames":["f"]}},"generationConfig":{"maxOutputTokens":5,"topP":0.5,` +
		`"stopSequences":["1","2","3","4","5"],"responseMimeType":"application/json","responseJsonSchema":{"type":"string"}}}`
	target := &llm.Fit{MaxTokens: 5, Quirks: &llm.Quirks{}}
	same(t, written(r, target), want)
	same(t, target.Dropped, "[strict parallel_tool_calls seed stop(6->5)]")

	target.Quirks.SchemaField = "parameters"
	same(t, written(r, target), strings.NewReplacer(`,"parametersJsonSchema":{"type":"object","properties":{}}`, ``,
		`"responseJsonSchema":{"type":"string"}`, `"responseSchema":{"type":"STRING"}`).Replace(want))
}

func TestHistory(t *testing.T) {
	call := func(name string) llm.Part { return llm.Part{Kind: llm.Call, ID: str("id" + name), Name: str(name)} }
	signed := func(on string, hasID bool) llm.Part {
		return llm.Part{Kind: llm.Reasoning, Text: str("hm"), Proof: newProof(str("S"), on, hasID)}
	}
	image := llm.Part{Kind: llm.Media, File: llm.InlineFile(str("image/png"), str("AAAA"))}
	a := llm.Part{Kind: llm.Result, ID: str("ida"), Name: str("a"), Content: []llm.Part{text("chart"), image}}
	b := llm.Part{Kind: llm.Result, ID: str("idb"), Name: str("b"), IsError: true, Content: []llm.Part{text("no")}}
	const callA, callB, png = `"functionCall":{"name":"a","args":{}}`, `"functionCall":{"name":"b","args":{}}`, `{"inlineData":{"mimeType":"image/png","data":"AAAA"}}`
	for name, c := range map[string]struct {
		model, user         []llm.Part
		wantModel, wantUser string
	}{
		"foreign calls, and media after all results": {[]llm.Part{call("a"), call("b")}, []llm.Part{a, b, text("go")},
			`{` + callA + `,"thoughtSignature":` + placeholder + `},{` + callB + `}`,
			`{"functionResponse":{"name":"a","response":{"output":"chart"}}},{"functionResponse":{"name":"b","response":{"error":"no"}}},` +
				`{"text":"From result 1 (a):"},` + png + `,{"text":"go"}`},
		"the seat's own ids": {[]llm.Part{signed(onCall, true), call("a")}, []llm.Part{a},
			`{"functionCall":{"id":"ida","name":"a","args":{}},"thoughtSignature":"S"}`,
			`{"functionResponse":{"id":"ida","name":"a","response":{"output":"chart"}}},` + png},
		"on a call past text":    {model: []llm.Part{signed(onCall, false), text("t"), call("a")}, wantModel: `{"text":"t"},{` + callA + `,"thoughtSignature":"S"}`},
		"on the text before":     {model: []llm.Part{text("t"), signed(onText, false), text("u")}, wantModel: `{"text":"t","thoughtSignature":"S"},{"text":"u"}`},
		"moved ahead of text":    {model: []llm.Part{signed(onText, false), text("t")}, wantModel: `{"text":"t","thoughtSignature":"S"}`},
		"on a thought":           {model: []llm.Part{signed(onThought, false), text("t")}, wantModel: `{"text":"hm","thought":true,"thoughtSignature":"S"},{"text":"t"}`},
		"its call is gone":       {model: []llm.Part{signed(onCall, false), text("t")}, wantModel: `{"text":"t"}`},
		"a proof of wrong shape": {model: []llm.Part{{Kind: llm.Reasoning, Proof: []byte(`{"signature":{}}`)}}},
	} {
		t.Run(name, func(t *testing.T) {
			var turns []string
			if c.wantModel != "" {
				turns = append(turns, `{"role":"model","parts":[`+c.wantModel+`]}`)
			}
			if c.wantUser != "" {
				turns = append(turns, `{"role":"user","parts":[`+c.wantUser+`]}`)
			}
			r := &llm.Request{Messages: []llm.Message{{Role: llm.Assistant, Parts: c.model}, {Parts: c.user}}}
			same(t, written(r, &llm.Fit{Quirks: &llm.Quirks{}}), `{"contents":[`+strings.Join(turns, ",")+`],"generationConfig":{}}`)
		})
	}
}

func TestThinking(t *testing.T) {
	level := llm.Quirks{Thinking: []string{"level"}, Efforts: []string{"low", "medium", "high"}}
	both := llm.Quirks{Thinking: []string{"level", "budget"}, Efforts: []string{"none", "low", "high"}}
	budget := llm.Quirks{Thinking: []string{"budget"}}
	always := llm.Quirks{Thinking: []string{"budget"}, Efforts: []string{"minimal", "high"}}
	off, on := llm.ReasoningRequest{Mode: llm.ReasoningOff}, llm.ReasoningOn
	for _, c := range []struct {
		quirks      llm.Quirks
		ask         llm.ReasoningRequest
		want, notes string
	}{
		{level, llm.ReasoningRequest{Mode: on}, ``, "[]"},
		{level, llm.ReasoningRequest{Mode: on, Effort: "max", Visible: true}, `{"thinkingLevel":"HIGH","includeThoughts":true}`, "[effort(max->high)]"},
		{level, llm.ReasoningRequest{Mode: on, Budget: 5000}, `{"thinkingLevel":"MEDIUM"}`, "[budget(5000->medium)]"},
		{level, off, `{"thinkingLevel":"LOW"}`, "[effort(none->low)]"},
		{both, off, `{"thinkingBudget":0}`, "[]"},
		{both, llm.ReasoningRequest{Mode: on, Budget: 5000}, `{"thinkingBudget":5000}`, "[]"},
		{budget, llm.ReasoningRequest{Mode: on}, `{"thinkingBudget":-1}`, "[]"},
		{budget, llm.ReasoningRequest{Mode: on, Budget: 31999}, `{"thinkingBudget":24576}`, "[budget(31999->24576)]"},
		{always, off, `{"thinkingBudget":1024}`, "[effort(none->minimal)]"},
		{llm.Quirks{}, llm.ReasoningRequest{Mode: on}, ``, "[thinking]"},
	} {
		target := &llm.Fit{Quirks: &c.quirks}
		same(t, string(thinkingConfig(c.ask, target)), c.want)
		same(t, target.Dropped, c.notes)
	}
}
