package responses

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func tryParse(body []byte) (*llm.Request, error) {
	var doc rawjson.Doc
	root, err := doc.ParseStrict(body)
	if err != nil {
		return nil, err
	}
	r := &llm.Request{Root: root}
	if err := (Dialect{}).ParseRequest(r); err != nil {
		return nil, err
	}
	return r, doc.Err()
}

// parse reads a request for model m with the given further members.
func parse(t *testing.T, members string) *llm.Request {
	t.Helper()
	r, err := tryParse([]byte(`{"model":"m",` + members + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got: %s\nwant: %s", got, want)
	}
}

func words(all ...any) string {
	var kept []string
	for _, w := range all {
		if s := fmt.Sprintf("%s", w); s != "" {
			kept = append(kept, s)
		}
	}
	return strings.Join(kept, " ")
}

func when(holds bool, word string) string {
	if holds {
		return word
	}
	return ""
}

func kindName(k llm.PartKind) string {
	return []string{"text", "media", "reasoning", "call", "result", "record", "opaque"}[k]
}

func formName(k llm.ToolKind) string { return []string{"", "custom", "search", "typed", "vendor"}[k] }

func showParts(parts []llm.Part) string {
	shown := ""
	for _, p := range parts {
		f := p.File
		if f == nil {
			f = &llm.File{}
		}
		shown += "(" + words(kindName(p.Kind), formName(p.Form), p.ID, p.Namespace, p.Name, string(p.Text), p.Signature, p.Args,
			f.Kind, f.MIME, f.Data, f.URL, f.Name, when(p.IsError, "failed"), showParts(p.Content)) + ")"
	}
	return shown
}

func TestParseHistory(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"string", `"hi"`, `user(text hi)`},
		{"roles", `[{"role":"developer","content":"d"},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"a"},{"type":"refusal","refusal":"no"}]}]`,
			`system(text d) assistant(text a)(text no)`},
		{"files", `[{"role":"user","content":[{"type":"input_image","image_url":"data:image/png;base64,AA"},{"type":"input_image","image_url":"https://x.test/i"},
			{"type":"input_file","file_data":"JVBERi0","filename":"a.pdf"},{"type":"input_file","file_id":"f"},{"type":"input_audio","input_audio":{"data":"AA","format":"wav"}}]}]`,
			`user(media image image/png AA)(media image_url https://x.test/i)(media document application/pdf JVBERi0 a.pdf)(opaque file_id)(media audio audio/wav AA)`},
		{"reasoning", `[{"type":"reasoning","summary":[{"text":"a"},{"text":"b"}],"content":null,"encrypted_content":"sig"}]`, `assistant(reasoning a\n\nb sig)`},
		{"function", `[{"type":"function_call","id":"fc_1","call_id":"c","namespace":"ns","name":"f","arguments":"{}"},
			{"type":"function_call_output","call_id":"c","output":[{"type":"input_text","text":"chart"},{"type":"input_image","image_url":"data:image/png;base64,AA"}]}]`,
			`assistant(call c ns f "{}") user(result c (text chart)(media image image/png AA))`},
		{"custom", `[{"type":"custom_tool_call","call_id":"c","name":"p","input":"+a"},{"type":"custom_tool_call_output","call_id":"c","output":"ok"}]`,
			`assistant(call custom c p "+a") user(result custom c (text ok))`},
		{"search", `[{"type":"tool_search_call","call_id":"c","execution":"client","arguments":{"q":1}},
			{"type":"tool_search_output","call_id":"c","tools":[{"type":"namespace","name":"ns","tools":[{"type":"function","name":"f"}]}]}]`,
			`assistant(call search c tool_search {"q":1}) user(result search c (text These tools are now available:\n- f (in ns)))`},
		{"typed", `[{"type":"local_shell_call","id":"x","call_id":"c","action":{"a":1}},{"type":"local_shell_call_output","id":"c","output":"o"},
			{"type":"shell_call_output","call_id":"d","status":"failed","output":[{"stdout":"s"}]}]`,
			`assistant(call typed c local_shell {"a":1}) user(result typed c (text o)) user(result typed d failed (text [{\"stdout\":\"s\"}]))`},
		{"hosted", `[{"type":"web_search_call","id":"w"},{"type":"tool_search_call","execution":"server"}]`,
			`assistant(record vendor web_search_call) assistant(record search tool_search_call)`},
		{"opaque", `[{"type":"compaction"},{"id":"msg_1"},{"role":"critic","content":"x"},7]`,
			`assistant(opaque compaction) assistant(opaque item_reference) assistant(opaque untyped) assistant(opaque untyped)`},
		{"agent", `[{"type":"agent_message","content":[{"type":"input_text","text":"t"},{"type":"encrypted_content"}]}]`, `user(text t)(opaque encrypted_content)`},
		{"not messages", `[{"type":"additional_tools","role":"developer","tools":[]},{"type":"configuration_update"}]`, ``},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, m := range parse(t, `"input":`+c.input).Messages {
				got = append(got, []string{"user", "assistant", "system"}[m.Role]+showParts(m.Parts))
			}
			equal(t, strings.Join(got, " "), c.want)
		})
	}
}

func TestParseTools(t *testing.T) {
	for _, c := range []struct{ name, members, want string }{
		{"kinds", `"input":"","tools":[{"type":"function","name":"f","strict":true,"parameters":{}},{"type":"custom","name":"c","format":{"definition":"start: x"}},
			{"type":"tool_search","execution":"client"},{"type":"tool_search"},{"type":"web_search_preview"},{"type":"shell"}]`,
			`f {} strict; custom c start: x; search tool_search; vendor tool_search; vendor web_search_preview; typed shell`},
		{"malformed", `"input":"","tools":[{"type":"function","function":{"name":"f"}},"x",{"name":"n"},{"type":"namespace","name":"ns"}]`,
			`typed function; typed; typed n; typed namespace ns`},
		{"in items", `"input":[{"type":"additional_tools","tools":[{"type":"namespace","name":"ns","description":"D.","tools":[{"type":"custom","name":"exec"}]}]},
			{"type":"future","tools":[{"type":"function","name":"g"}]},{"type":"mcp_list_tools","tools":[{"name":"hosted"}]}]`,
			`custom ns exec About the ns tools: D.; g`},
		{"found by a search", `"tools":[{"type":"function","name":"f","defer_loading":true},{"type":"function","name":"g","defer_loading":true}],
			"input":[{"type":"tool_search_output","call_id":"c","tools":[{"type":"function","name":"f","defer_loading":true}]}]`, `f; g deferred`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var got []string
			for _, x := range parse(t, c.members).Tools {
				got = append(got, words(formName(x.Kind), x.Type, x.Namespace, x.Name, x.Description, x.Schema, x.Grammar, when(x.Strict, "strict"), when(x.Deferred, "deferred")))
			}
			equal(t, strings.Join(got, "; "), c.want)
		})
	}
}

func TestParseChoice(t *testing.T) {
	for choice, want := range map[string]string{
		`"required"`:                   "3  [] []",
		`{"type":"custom","name":"p"}`: "4 p [] []",
		`{"type":"web_search"}`:        "4 web_search [] []",
		`{"type":"allowed_tools","mode":"auto","tools":[{"type":"function","name":"f"}]}`: "1  [f] []",
		`"sometimes"`: "0  [] [tool_choice]",
	} {
		r := parse(t, `"input":"","tool_choice":`+choice)
		equal(t, fmt.Sprintf("%d %s %s %s", r.Choice.Mode, r.Choice.Name, r.Choice.Allowed, r.Native), want)
	}
}

func TestParseNamesWhatItLacks(t *testing.T) {
	for members, want := range map[string]string{
		`"input":"","store":false,"include":["reasoning.encrypted_content"],"truncation":"disabled","metadata":{},"user":null,"background":false`: "[] [] ",
		`"input":"","store":true,"prompt_cache_key":"k","text":{"verbosity":"low"},"reasoning":{"effort":"ultra"}`:                                "[reasoning.effort text.verbosity store prompt_cache_key] [] ",
		`"previous_response_id":"resp_1","background":true`:                                                                                       "[] [background] previous_response_id",
		`"prompt":{"id":"p"},"text":{"format":{"type":"grammar"}}`:                                                                                "[] [text.format] prompt",
	} {
		r := parse(t, members)
		equal(t, fmt.Sprintf("%s %s %s", r.Extras, r.Native, r.Stateful), want)
	}
}

func TestConfigurationUpdateOverridesTheRequest(t *testing.T) {
	r := parse(t, `"reasoning":{"effort":"low","summary":"auto"},"input":[{"type":"configuration_update","reasoning":{"effort":"high"},"text":{"format":{"type":"json_object"}}}]`)
	if want := (llm.ReasoningRequest{Mode: llm.ReasoningOn, Effort: "high", Visible: true}); r.Reasoning != want || r.Format.Kind != llm.FormatJSON {
		t.Errorf("got %+v and %+v", r.Reasoning, r.Format)
	}
}

func TestParseRefuses(t *testing.T) {
	for body, want := range map[string]string{
		`{"model":1,"input":""}`:                  "model is required",
		`{"model":"m"}`:                           "input is required",
		`{"model":"m","input":{}}`:                "input is required",
		`{"model":"m","input":"","stream":"yes"}`: "stream must be",
		`{"model":"m","input":"","tools":{}}`:     "tools must be",
		`{"model":"m","input":[{},{"tools":{}}]}`: "input[1].tools must be",
		`{"model":"m","input":"","Tools":[]}`:     `must be spelled "tools"`,
		`{"model":"m","input":[{"Tools":[]}]}`:    `must be spelled "tools"`,
	} {
		if _, err := tryParse([]byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", body, err, want)
		}
	}
}
