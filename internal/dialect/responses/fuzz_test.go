package responses

import (
	"encoding/json"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func FuzzRequest(f *testing.F) {
	f.Add(`{"model":"m","input":"hi","instructions":"i","temperature":1,"reasoning":{"effort":"max"},"text":{"format":{"type":"json_schema","schema":{}}}}`)
	f.Add(`{"model":"m","tools":[{"type":"namespace","name":"n","description":"d","tools":[{"type":"custom","name":"c"}]}],"tool_choice":{"type":"custom","name":"c"},"input":[` +
		`{"type":"reasoning","summary":[{"text":"a"},{"text":"b"}]},{"type":"function_call","id":"fc_proxyd_1","call_id":"c","name":"f","arguments":"{}"},` +
		`{"type":"function_call_output","call_id":"c","output":[{"type":"input_image","image_url":"data:image/png;base64,AA"}]},` +
		`{"type":"tool_search_output","call_id":"d","tools":[{"type":"function","name":"f"}]},{"role":"user","content":[{"type":"input_file","file_data":"JVBERi"}]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		r, err := tryParse([]byte(body))
		if err != nil {
			return
		}
		target := llm.Fit{Model: "up", Quirks: reasoner(), MaxTokens: 9, Disowned: func(*llm.Part) bool { return true }}
		edit := rawjson.NewSplice(r.Root)
		Dialect{}.Patch(&edit, r, &target)
		for i := range r.Tools {
			r.Tools[i].Schema = []byte(`{}`) // never empty in the plain form
		}
		var w rawjson.Writer
		Dialect{}.WriteRequest(&w, r, &target)
		for _, out := range [][]byte{edit.AppendTo(nil), w.Buf} {
			if !json.Valid(out) {
				t.Fatalf("not JSON: %s", out)
			}
		}
	})
}

func FuzzStream(f *testing.F) {
	f.Add(strings.Join([]string{added(0, emptyMessage), delta("output_text", 0, "ab"), added(1, function("a", "")), delta(arguments, 1, "{"),
		done(1, function("a", "{}")), completed(message, function("a", "{}"))}, "\n"))
	f.Add(strings.Join([]string{delta("reasoning_text", 0, "a"), done(0, `{"type":"reasoning","encrypted_content":"e"}`),
		done(1, `{"type":"tool_search_call","call_id":"c","arguments":{},"status":"incomplete"}`), incomplete("max_output_tokens")}, "\n"))
	f.Fuzz(func(t *testing.T, stream string) {
		var out llm.Sequencer
		reader := Dialect{}.NewReader(&out, &llm.Quirks{})
		translated, writer := newWriter()
		passed, passer := newWriter()
		passer.Follow(&llm.Edits{Changed: true})
		open, ended := false, false
		for data := range strings.SplitSeq(stream, "\n") {
			err := reader.Frame(frame(data))
			events, breach := out.Drain()
			if err != nil || breach != nil || ended || data == "[DONE]" {
				break
			}
			passer.Pass(frame(data), out.About)
			for _, e := range events {
				if ended || e.Kind != llm.End && open == (e.Kind == llm.Open) || e.Proof != nil && !json.Valid(e.Proof) {
					t.Fatalf("out of place: %+v", e)
				}
				open, ended = e.Kind < llm.Close, e.Kind == llm.End
				if e.Block != llm.Opaque {
					writer.Write(&e)
				}
			}
		}
		for _, data := range append(payloads(translated.Buf), payloads(passed.Buf)...) {
			if !json.Valid([]byte(data)) {
				t.Fatalf("not JSON: %s", data)
			}
		}
	})
}
