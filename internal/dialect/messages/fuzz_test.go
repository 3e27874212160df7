package messages

import (
	"encoding/json"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func FuzzRequest(f *testing.F) {
	for blocks := range blockCases() {
		f.Add(history(`{"role":"user","content":"a"},{"role":"system"},{"role":"assistant","content":[` + blocks + `]},{"role":"user"}`))
	}
	f.Add(with(`"max_tokens":9000,"temperature":2,"stop_sequences":["a"],"thinking":{"type":"enabled","budget_tokens":8000},` +
		`"output_config":{"effort":"max","format":{"schema":{}}},"context_management":{"edits":[{"type":"clear_thinking"}]},` +
		`"system":"a","tools":[{"name":"f","input_schema":{}}],"tool_choice":{"type":"tool","name":"f"}`))
	f.Fuzz(func(t *testing.T, body string) {
		r, err := tryParse(body)
		if err != nil {
			return
		}
		for i := range r.Tools {
			if r.Tools[i].Schema == nil {
				r.Tools[i].Schema = []byte(`{}`) // never empty in the plain form
			}
		}
		for _, target := range []llm.Fit{
			{Model: "n", Quirks: quirks("adaptive", "low", "temperature", llm.RefusesStop), Disowned: func(*llm.Part) bool { return true }},
			{MaxTokens: 2000, Quirks: &llm.Quirks{BodyVersion: "v", CacheMarkers: true, Thinking: []string{llm.ThinkingEnabled}}},
		} {
			if _, err := new(rawjson.Doc).ParseStrict(patched(r, &target)); err != nil {
				t.Fatalf("patched: %v", err)
			}
			if out := written(r, &target); !json.Valid(out) {
				t.Fatalf("written: %s", out)
			}
		}
	})
}

// FuzzStream takes a stream's data, an event to a line.
func FuzzStream(f *testing.F) {
	for _, c := range streamCases() {
		f.Add(strings.Join(c.frames, "\n"))
	}
	f.Fuzz(func(t *testing.T, stream string) {
		frames := strings.Split(stream, "\n")
		o := readStream(frames...)
		var streamed, whole rawjson.Writer
		var reply llm.Reply
		s, open := Dialect{}.NewStreamWriter(&streamed, llm.Head{}), false
		for i, e := range o.events {
			if e.Kind == llm.End && i < len(o.events)-1 || e.Kind != llm.End && open == (e.Kind == llm.Open) || len(e.Proof) > 0 && !json.Valid(e.Proof) {
				t.Fatalf("event %d is out of place: %s", i, o)
			}
			if e.Kind == llm.Close && e.Block == llm.Call && !llm.IsObject(new(rawjson.Doc), e.Text) {
				return // a stage fails it before any writer
			}
			if open = e.Kind != llm.Close; e.Block != llm.Opaque {
				s.Write(&e)
				reply.Add(&e)
			}
		}
		Dialect{}.WriteReply(&whole, llm.Head{}, &reply)
		outputs := append(dataOf(streamed.Buf), string(whole.Buf))
		for _, data := range outputs {
			if !json.Valid([]byte(data)) {
				t.Fatalf("not JSON: %s", data)
			}
		}
	})
}
