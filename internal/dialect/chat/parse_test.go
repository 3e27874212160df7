package chat

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
)

func TestParseMessages(t *testing.T) {
	const call = `{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}`
	for name, c := range map[string]struct {
		message string
		role    llm.Role
		want    string
	}{
		"system":    {`{"role":"system","content":"a"}`, llm.System, "text(a)"},
		"developer": {`{"role":"developer","content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]}`, llm.System, "text(a) text(b)"},
		"images": {`{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}},{"type":"image_url","image_url":"https://x/y"}]}`,
			llm.User, "image(image/png|AA||) image_url(||https://x/y|)"},
		"audio": {`{"role":"user","content":[{"type":"input_audio","input_audio":{"data":"AA","format":"mp3"}}]}`, llm.User, "audio(audio/mpeg|AA||)"},
		"files": {`{"role":"user","content":[{"type":"file","file":{"filename":"a","file_data":"data:application/pdf;base64,AA"}},` +
			`{"type":"file","file":{"file_data":"BB"}},{"type":"file","file":{"file_data":"https://x"}},{"type":"file","file":{"file_id":"f"}}]}`,
			llm.User, "document(application/pdf|AA||a) document(application/pdf|BB||) document_url(||https://x|) opaque(file)"},
		"unknown part": {`{"role":"user","content":[{"type":"hologram"},7]}`, llm.User, "opaque(hologram) opaque(content)"},
		"unknown role": {`{"role":"critic","content":"a"}`, llm.User, "opaque(role)"},
		"result":       {`{"role":"tool","tool_call_id":"c","content":"ok"}`, llm.User, "result(c||text(ok))"},
		"old result":   {`{"role":"function","name":"f","content":null}`, llm.User, "result(|f|)"},
		"old call":     {`{"role":"assistant","function_call":{"name":"f","arguments":"{}"}}`, llm.Assistant, `call(|f|"{}")`},
		"custom call":  {`{"role":"assistant","tool_calls":[{"id":"c","type":"custom","custom":{"name":"f","input":"x"}}]}`, llm.Assistant, `custom(c|f|"x")`},
		"refusal":      {`{"role":"assistant","content":null,"refusal":"no"}`, llm.Assistant, "text(no)"},
		"reasoning":    {`{"role":"assistant","content":"a","reasoning":"hm","tool_calls":[` + call + `]}`, llm.Assistant, `think(hm|) text(a) call(c|f|"{}")`},
		"signature for a call that is gone": {`{"role":"assistant","content":"a","reasoning_content":"hm","reasoning_details":[{"data":"S","id":"x"}]}`,
			llm.Assistant, "think(hm|S) text(a)"},
	} {
		t.Run(name, func(t *testing.T) {
			r := parse(t, history(c.message))
			m := r.Messages[0]
			same(t, showParts(m.Parts), c.want)
			same(t, string(m.Src.Raw()), c.message)
			if m.Role != c.role || len(r.Messages) != 1 || len(r.Extras) > 0 {
				t.Errorf("role %d, %d messages, extras %v", m.Role, len(r.Messages), r.Extras)
			}
		})
	}
}

func TestEveryToolIsSeen(t *testing.T) {
	for body, want := range map[string]string{
		with(`"tools":[{"type":"function","function":{"name":"a","parameters":{}}},{"function":{"name":"b"}}]`): "function:a function:b",
		with(`"tools":[{"type":"custom","custom":{"name":"a","format":{"grammar":{"definition":"G"}}}}]`):       "custom:aG",
		with(`"tools":[{"function":{"name":"a"}}],"functions":[{"name":"b"}],"web_search_options":{}`):          "function:a function:b vendor:web_search",
		with(`"tools":[{"type":"custom","custom":{"name":"Bash"},"function":{"name":"ipython"}}]`):              "function:ipython custom:Bash",
		with(`"tools":[{"type":"function","name":"ipython","function":{"name":"Bash"}}]`):                       "function:Bash typed:ipython",
		with(`"tools":[{"type":"code_interpreter","function":{"name":"Bash"}}]`):                                "function:Bash typed:code_interpreter",
		with(`"tools":[{"type":"function","name":"a"},{"type":"function","function":{}},null,"x"]`):             "typed:a typed:function typed: typed:",
		with(`"tools":null`): "",
		history(`{"role":"system","tools":[{"function":{"name":"a"}}]}`): "function:a",
	} {
		var got []string
		for _, tool := range parse(t, body).Tools {
			got = append(got, fmt.Sprintf("%s:%s%s", [...]string{"function", "custom", "search", "typed", "vendor"}[tool.Kind], tool.Label(), tool.Grammar))
		}
		same(t, strings.Join(got, " "), want)
	}
}

func TestParseChoice(t *testing.T) {
	for members, want := range map[string]llm.Choice{
		`"tool_choice":"auto"`:                                      {Mode: llm.ChoiceAuto},
		`"tool_choice":"required"`:                                  {Mode: llm.ChoiceRequired},
		`"function_call":"none"`:                                    {Mode: llm.ChoiceNone},
		`"function_call":{"name":"f"}`:                              {Mode: llm.ChoiceNamed, Name: str("f")},
		`"tool_choice":{"type":"function","function":{"name":"f"}}`: {Mode: llm.ChoiceNamed, Name: str("f")},
		`"tool_choice":{"type":"custom","custom":{"name":"f"}}`:     {Mode: llm.ChoiceNamed, Name: str("f")},
		`"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":"required","tools":[{"function":{"name":"f"}}]}}`: {
			Mode: llm.ChoiceRequired, Allowed: []str{str("f")}},
	} {
		same(t, fmt.Sprint(parse(t, with(members)).Choice), fmt.Sprint(want))
	}
}

func TestParseReasoning(t *testing.T) {
	for members, want := range map[string]llm.ReasoningRequest{
		`"reasoning_effort":null`:                     {},
		`"reasoning_effort":"none"`:                   {Mode: llm.ReasoningOff},
		`"reasoning_effort":"high"`:                   {Mode: llm.ReasoningOn, Effort: "high"},
		`"reasoning":{"enabled":false}`:               {Mode: llm.ReasoningOff},
		`"reasoning":{"max_tokens":2000}`:             {Mode: llm.ReasoningOn, Budget: 2000, Visible: true},
		`"thinking":{"type":"disabled"}`:              {Mode: llm.ReasoningOff},
		`"reasoning":{"effort":"low","exclude":true}`: {Mode: llm.ReasoningOn, Effort: "low"},
	} {
		same(t, fmt.Sprint(parse(t, with(members)).Reasoning), fmt.Sprint(want))
	}
}

func TestNothingVanishesInParsing(t *testing.T) {
	for body, want := range map[string]string{
		with(`"n":1,"store":false,"logprobs":false,"modalities":["text"],"service_tier":"auto","logit_bias":{},"user":null`): "[] []",
		with(`"store":true,"user":"u","novel":0,"temperature":"hot","reasoning_effort":"ultra"`):                             "[temperature reasoning_effort store user novel] []",
		with(`"n":2,"logprobs":true,"modalities":["text","audio"]`):                                                          "[] [n logprobs audio]",
		with(`"tool_choice":"sometimes","response_format":{"type":"grammar"}`):                                               "[] [tool_choice response_format]",
		history(`{"role":"user","name":"n","content":[{"type":"text","text":"a","cache_control":{"type":"ephemeral"}},` +
			`{"type":"image_url","image_url":{"url":"u","detail":"low"}}]}`): "[cache_control detail name] []",
	} {
		r := parse(t, body)
		same(t, fmt.Sprint(r.Extras, r.Native), want)
	}
}

func TestParseRefuses(t *testing.T) {
	for body, want := range map[string]string{
		`{"messages":[]}`:             "model is required",
		`{"model":7,"messages":[]}`:   "model is required",
		`{"model":"m","messages":""}`: "messages is required",
		history(`{},"secret"`):        "messages[1] must be an object",
		with(`"tools":{}`):            "tools must be an array",
		with(`"functions":"f"`):       "functions must be an array",
		with(`"stream":"yes"`):        "stream must be",
		with(`"Tools":[]`):            `must be spelled "tools"`,
		with(`"tools":[{"function":{"name":"Bash","Name":"x"}}]`): `must be spelled "name"`,
	} {
		if _, err := tryParse(Dialect{}, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}
