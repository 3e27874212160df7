package gemini

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func TestParseParts(t *testing.T) {
	for _, c := range [][2]string{
		{`{"text":"a"},{"text":""},{"text":"hm","thought":true}`, `text(a) reasoning(hm)`},
		{`{"functionCall":{"id":"c","name":"f","args":{"a":1}},"thoughtSignature":"sig"}`, `reasoning(sig) call(c f {"a":1})`},
		{`{"function_call":{"name":"f"},"thought_signature":"skip_thought_signature_validator"}`, `call(f)`},
		{`{"functionCall":{"name":"f"},"thoughtSignature":"c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I="}`, `call(f)`},
		{`{"text":"a"},{"text":"","thoughtSignature":"sig"}`, `text(a) reasoning(sig)`},
		{`{"functionResponse":{"name":"f","response":{"output":"ok"}}}`, `result(f text(ok))`},
		{`{"functionResponse":{"name":"f","response":{"error":"no"}}}`, `result(f text(no) error)`},
		{`{"functionResponse":{"name":"f","response":{"output":"ok","n":1}}}`, `result(f text({"output":"ok","n":1}))`},
		{`{"functionResponse":{"name":"f","parts":[{"inlineData":{"mimeType":"image/png","data":"AAAA"}}]}}`, `result(f media(image image/png AAAA))`},
		{`{"inline_data":{"mime_type":"application/pdf","data":"a-_"}}`, `media(document application/pdf a+/=)`},
		{`{"fileData":{"mimeType":"image/png","fileUri":"https://example.com/a"}}`, `media(image_url image/png https://example.com/a)`},
		{`{"fileData":{"mimeType":"image/png","fileUri":"https://generativelanguage.googleapis.com/v1beta/files/a"}}`, `opaque(fileData)`},
		{`{"fileData":{"mimeType":"application/pdf","fileUri":"gs://b/a"}}`, `opaque(fileData)`},
		{`{"executableCode":{"code":"1"}},{"codeExecutionResult":{}},{"hologram":{}}`, `record(executableCode) record(codeExecutionResult) opaque(hologram)`},
	} {
		r := parse(t, `{"contents":[{"parts":[`+c[0]+`]}]}`)
		same(t, describe(r.Messages[0].Parts), c[1])
		same(t, r.Extras, "[]")
	}
}

func TestParseTakesLoneObjectsForLists(t *testing.T) {
	r := parse(t, `{"system_instruction":{"parts":{"text":"s"}},"contents":{"role":"model","parts":{"text":"a"}}}`)
	same(t, describe(r.System)+" "+describe(r.Messages[0].Parts), "text(s) text(a)")
	same(t, r.Messages[0].Role == llm.Assistant, "true")
}

func TestEveryToolIsSeen(t *testing.T) {
	for _, c := range [][2]string{
		{`[{"functionDeclarations":[{"name":"a"},{"name":"b"}]},{"function_declarations":[{"name":"c"}]}]`, "function:a function:b function:c"},
		{`{"function_declarations":{"name":"a"}}`, "function:a"},
		{`[{"function\u0044eclarations":[{"name":"a"}]}]`, "function:a"},
		{`[{"googleSearch":{},"code_execution":{},"urlContext":null,"computerUse":{},"novel":{}}]`, "vendor:googleSearch vendor:code_execution typed:computerUse typed:novel"},
		{`[7,[{"functionDeclarations":[{"name":"a"}]}],{"functionDeclarations":["a",{}]}]`, "typed: typed: typed: typed:"},
		{`[{}]`, ""},
	} {
		var seen []string
		for _, tool := range parse(t, `{"contents":[],"tools":`+c[0]+`}`).Tools {
			seen = append(seen, map[llm.ToolKind]string{llm.Function: "function:", llm.Typed: "typed:", llm.Vendor: "vendor:"}[tool.Kind]+tool.Label().String())
		}
		same(t, strings.Join(seen, " "), c[1])
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range [][2]string{
		{`[]`, "JSON object"},
		{`{}`, "contents must be"},
		{`{"contents":"hi"}`, "contents must be"},
		{`{"contents":[{},"hi"]}`, "contents[1]"},
		{`{"contents":[{"parts":["hi"]}]}`, "parts must be"},
		{`{"contents":[{"parts":[{"text":1}]}]}`, "text must be"},
		{`{"contents":[],"tools":"a"}`, "tools must be"},
		{`{"contents":[],"Tools":[]}`, `spelled "tools"`},
		{`{"contents":[],"tools":[{"FunctionDeclarations":[]}]}`, `spelled "functionDeclarations"`},
		{`{"contents":[],"tools":[{"functionDeclarations":null,"function_declarations":[{"name":"a"}]}]}`, "given twice"},
		{`{"contents":[],"generationConfig":{"maxOutputTokens":1,"max_output_tokens":9}}`, "given twice"},
		{`{"contents":[],"generationConfig":{"temperature":"hot"}}`, "temperature must be"},
		{`{"contents":[],"generateContentRequest":{}}`, "countTokens only"},
	} {
		if _, err := tryParse(c[0], Dialect{}.ParseRequest); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestParseOptions(t *testing.T) {
	r := parse(t, `{"contents":[],"cached_content":"cachedContents/a","safetySettings":[{}],"labels":{},"generation_config":{
		"max_output_tokens":"50","temperature":0.5,"topK":40.0,"stopSequences":"x","candidateCount":2,"responseModalities":["TEXT","IMAGE"],
		"responseMimeType":"application/json","responseSchema":{"type":"STRING"},"mediaResolution":"LOW"}}`)
	same(t, fmt.Sprintf("%d %s %s %s", r.MaxTokens, r.Params, r.Stop, r.Format.Schema), `50 [0.5  40   ] [x] {"type":"string"}`)
	same(t, fmt.Sprint(r.Extras, r.Native, r.Stateful), "[mediaResolution safetySettings] [candidateCount responseModalities]cachedContent")

	for config, want := range map[string]llm.ReasoningRequest{
		`"thinkingBudget":0`:                         {Mode: llm.ReasoningOff},
		`"thinkingBudget":-1,"includeThoughts":true`: {Mode: llm.ReasoningOn, Visible: true},
		`"thinking_budget":900`:                      {Mode: llm.ReasoningOn, Budget: 900},
		`"thinkingLevel":"HIGH"`:                     {Mode: llm.ReasoningOn, Effort: "high"},
	} {
		same(t, parse(t, `{"contents":[],"generationConfig":{"thinkingConfig":{`+config+`}}}`).Reasoning, fmt.Sprint(want))
	}
	for config, want := range map[string]llm.Choice{
		`"mode":"none"`: {Mode: llm.ChoiceNone},
		`"mode":2`:      {Mode: llm.ChoiceRequired},
		`"mode":"ANY","allowedFunctionNames":["a"]`:     {Mode: llm.ChoiceNamed, Name: str("a")},
		`"mode":"ANY","allowedFunctionNames":["a","b"]`: {Mode: llm.ChoiceRequired, Allowed: []rawjson.Str{str("a"), str("b")}},
	} {
		same(t, parse(t, `{"contents":[],"toolConfig":{"functionCallingConfig":{`+config+`}}}`).Choice, fmt.Sprint(want))
	}
}

func TestCount(t *testing.T) {
	for _, c := range [][2]string{
		{`{"contents":[{"parts":[{"text":"a"}]}]}`, `{"contents":[{"parts":[{"text":"a"}]}]}`},
		{`{"generateContentRequest":{"model":"models/m","contents":[{"parts":[{"text":"a"}]}]}}`,
			`{"generateContentRequest":{"model":"models/up","contents":[{"parts":[{"text":"a"}]}]}}`},
	} {
		r, err := tryParse(c[0], Dialect{}.ParseCount)
		if err != nil {
			t.Fatal(err)
		}
		same(t, describe(r.Messages[0].Parts), "text(a)")
		same(t, patched(r, &llm.Fit{Model: "up", Quirks: &llm.Quirks{}}), c[1])
	}
	var w rawjson.Writer
	Dialect{}.WriteCount(&w, 7)
	same(t, string(w.Buf), `{"totalTokens":7}`)
}
