package messages

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
)

func showParts(parts []llm.Part) string {
	var out []string
	for _, p := range parts {
		out = append(out, map[llm.PartKind]func() string{
			llm.Text:      func() string { return fmt.Sprintf("text(%s)", p.Text) },
			llm.Media:     func() string { return fmt.Sprintf("%s(%s%s|%s)", p.File.Kind, p.File.Data, p.File.URL, p.File.Name) },
			llm.Reasoning: func() string { return fmt.Sprintf("think(%s|%s)", p.Text, p.Signature) },
			llm.Call:      func() string { return fmt.Sprintf("call(%s|%s|%s)", p.ID, p.Name, p.Args) },
			llm.Result:    func() string { return fmt.Sprintf("result(%s|%t|%s)", p.ID, p.IsError, showParts(p.Content)) },
			llm.Record:    func() string { return fmt.Sprintf("record(%s)", p.Name) },
			llm.Opaque:    func() string { return fmt.Sprintf("opaque(%s)", p.Name) },
			llm.Reference: func() string { return fmt.Sprintf("tool(%s %s)", p.Name, p.Text) },
		}[p.Kind]())
	}
	return strings.Join(out, " ")
}

func blockCases() map[string]string {
	const image = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AA"}}`
	return map[string]string{
		`{"type":"text","text":"a"}`: `text(a)`,
		image:                        `image(AA|)`,
		`{"type":"image","source":{"type":"url","url":"https://example.com/a"}}`:                                              `image_url(https://example.com/a|)`,
		`{"type":"image","source":{"type":"file","file_id":"f"}}`:                                                             `opaque(file_id)`,
		`{"type":"document","title":"T","context":"C","source":{"type":"base64","media_type":"application/pdf","data":"AA"}}`: `text(context: C) document(AA|T)`,
		`{"type":"document","title":"T","source":{"type":"text","data":"a"}}`:                                                 `text(title: T) text(a)`,
		`{"type":"document","source":{"type":"content","content":[` + image + `]}}`:                                           `image(AA|)`,
		`{"type":"search_result","title":"T","source":"S","content":[{"type":"text","text":"a"}]}`:                            `text(title: T) text(source: S) text(a)`,
		`{"type":"thinking","thinking":"hm","signature":"S"},{"type":"redacted_thinking","data":"D"}`:                         `think(hm|S) think(|D)`,
		`{"type":"tool_use","id":"c","name":"f","input":{"a": 1}}`:                                                            `call(c|f|{"a": 1})`,
		`{"type":"tool_result","tool_use_id":"c","is_error":true,"content":"no"}`:                                             `result(c|true|text(no))`,
		`{"type":"tool_result","tool_use_id":"c","content":[` + image + `,{"type":"tool_reference","tool_name":"g"}]}`:        `result(c|false|image(AA|) tool(g is now available.))`,
		`{"type":"tool_removal","tool":{"name":"g"}}`:                                                                         `tool(g is no longer available.)`,
		`{"type":"server_tool_use"},{"type":"web_search_tool_result"}`:                                                        `record(server_tool_use) record(web_search_tool_result)`,
		`{"type":"compaction"},{"type":"novel"}`:                                                                              `opaque(compaction) opaque(novel)`,
	}
}

func TestParseBlocks(t *testing.T) {
	for blocks, want := range blockCases() {
		same(t, showParts(parse(t, history(`{"role":"user","content":[`+blocks+`]}`)).Messages[0].Parts), want)
	}
}

func TestToolsAreFoundWhereverTheyAreDeclared(t *testing.T) {
	r := parse(t, `{"model":"m","tools":[{"name":"Read","input_schema":{}},{"type":"custom","name":"g"},{"type":"bash_20250124","name":"bash"},`+
		`{"type":"web_search_20250305","name":"web_search"},{"type":"computer_toolset_20260801"},7],"messages":[{"role":"user","content":[`+
		`{"type":"tool_addition","tool":{"definition":{"name":"added"}}},`+
		`{"type":"compaction","tool_changes":[{"type":"tool_addition","tool":{"definition":{"name":"kept"}}}]}]}]}`)
	var got []string
	for _, tool := range r.Tools {
		got = append(got, map[llm.ToolKind]string{llm.Typed: "typed:", llm.Vendor: "vendor:"}[tool.Kind]+tool.Label().String())
	}
	same(t, strings.Join(got, " "), "Read g typed:bash vendor:web_search typed:computer_toolset_20260801 typed: added kept")
}

func TestParseSortsWhatCannotBeTranslated(t *testing.T) {
	for members, want := range map[string]string{
		`"max_tokens":9,"stop_sequences":["a"],"top_k":1,"metadata":null`: `[] [] `,
		`"metadata":{},"safeguards":[],"output_config":{"novel":1}`:       `[novel metadata safeguards] [] `,
		`"thinking":{"type":"novel"},"output_config":{"effort":"huge"}`:   `[thinking effort] [] `,
		`"system":[{"type":"text","text":"a","cache_control":{}}]`:        `[cache_control] [] `,
		`"max_tokens":0,"tool_choice":{"type":"novel"}`:                   `[] [tool_choice max_tokens] `,
		`"output_config":{"format":{"type":"novel"}}`:                     `[] [output_format] `,
		`"thread":{}`: `[thread] [] thread`,
	} {
		r := parse(t, with(members))
		same(t, fmt.Sprintf("%s %s %s", r.Extras, r.Native, r.Stateful), want)
	}
}

func TestParseRefusesWhatCannotBeRouted(t *testing.T) {
	for body, field := range map[string]string{
		`{"messages":[]}`: "model", `{"model":"m"}`: "messages", with(`"stream":"yes"`): "stream", with(`"system":1`): "system",
		with(`"tools":{}`): "tools", with(`"tool_choice":"auto"`): "tool_choice",
		history(`{"role":"user"},1`): "messages.1", history(`{"role":"user","content":{}}`): "messages.0.content",
	} {
		_, err := tryParse(body)
		got, _, _ := strings.Cut(fmt.Sprint(err), ":")
		same(t, got, field)
	}
}
