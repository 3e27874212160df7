package gemini

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func patched(r *llm.Request, t *llm.Fit) string {
	edit := rawjson.NewSplice(r.Root)
	Dialect{}.Patch(&edit, r, t)
	return string(edit.AppendTo(nil))
}

func TestPatchHistory(t *testing.T) {
	expand := strings.NewReplacer("SEAL", `"thoughtSignature":"`+string(seal(""))+`"`, "OWN", `"thoughtSignature":"own"`,
		"SKIP", `"thoughtSignature":`+placeholder, "CALL", `"functionCall":{"name":"f"}`, "THOUGHT", `{"text":"hm","thought":true}`,
		"RESULT", `{"parts":[{"functionResponse":{"name":"f"}}]}`, "USER", `{"parts":[{"text":"u"}]}`, "<", `{"role":"model","parts":[`, ">", `]}`).Replace
	for name, c := range map[string]struct {
		in, want string
		retry    bool
	}{
		"its own":                {in: `<THOUGHT,{CALL,OWN},{CALL}>,RESULT`},
		"unsigned thoughts":      {in: `<THOUGHT,{"text":"a"}>,USER`},
		"an old unsigned call":   {in: `<{CALL}>,RESULT,USER`},
		"a current unsigned one": {in: `USER,<{CALL},{CALL}>,RESULT`, want: `USER,<{CALL,SKIP},{CALL}>,RESULT`},
		"sealed calls":           {in: `<THOUGHT,{CALL,SEAL},{CALL,SEAL}>,RESULT`, want: `<{CALL,SKIP},{CALL}>,RESULT`},
		"sealed text":            {in: `<{"text":"a",SEAL},{CALL}>,RESULT`, want: `<{"text":"a"},{CALL,SKIP}>,RESULT`},
		"a bundle":               {in: `<{"text":"a","thoughtSignature":"` + encodedBundlePrefix + `YSxi"}>`, want: `<{"text":"a"}>`},
		"one element a chunk": {in: `<THOUGHT>,<{"text":"a",OWN}>,USER,<THOUGHT>,<THOUGHT>,<{"text":"b"}>,<{"text":"",SEAL}>`,
			want: `<THOUGHT>,<{"text":"a",OWN}>,USER,<{"text":"b"}>`},
		"the retry": {in: `<THOUGHT,{CALL,OWN}>,RESULT,<THOUGHT>`, want: `<{CALL,SKIP}>,RESULT`, retry: true},
	} {
		t.Run(name, func(t *testing.T) {
			if c.want == "" {
				c.want = c.in
			}
			got := patched(parse(t, expand(`{"contents":[`+c.in+`]}`)), &llm.Fit{Quirks: &llm.Quirks{}, Disowned: func(*llm.Part) bool { return c.retry }})
			same(t, got, expand(`{"contents":[`+c.want+`]}`))
		})
	}
}

func TestPatchLimit(t *testing.T) {
	for _, c := range [][2]string{
		{``, `,"generationConfig":{"maxOutputTokens":5}`},
		{`,"generation_config":null`, `,"generationConfig":{"maxOutputTokens":5}`},
		{`,"generationConfig":{"seed":1}`, `,"generationConfig":{"seed":1,"maxOutputTokens":5}`},
		{`,"generation_config":{"max_output_tokens":"9"}`, `,"generation_config":{"max_output_tokens":5}`},
	} {
		same(t, patched(parse(t, `{"contents":[]`+c[0]+`}`), &llm.Fit{MaxTokens: 5, Quirks: &llm.Quirks{}}), `{"contents":[]`+c[1]+`}`)
	}
}

func TestPatchQuirks(t *testing.T) {
	const body = `{"contents":[], "novel":1,"tools":[{"functionDeclarations":[{"name":"f","parametersJsonSchema":{"properties":{"a":{"const":1}}}}]}],` +
		`"generationConfig":{"presence_penalty":1,"topP":1,"thinkingConfig":{"thinkingBudget":8192,"includeThoughts":true}}}`
	target := &llm.Fit{Verbatim: true, Quirks: &llm.Quirks{
		Refuses: []string{"presence_penalty"}, Thinking: []string{"level"}, Efforts: []string{"medium"}, SchemaField: "parameters"}}
	same(t, patched(parse(t, body), target), body)
	target.Verbatim = false
	same(t, patched(parse(t, body), target), `{"contents":[], "novel":1,"tools":[{"functionDeclarations":[{"name":"f","parameters":{"properties":{"a":{}}}}]}],`+
		`"generationConfig":{"topP":1,"thinkingConfig":{"thinkingLevel":"MEDIUM","includeThoughts":true}}}`)
	same(t, target.Dropped, "[budget(8192->medium) presence_penalty schema(const)]")
}
