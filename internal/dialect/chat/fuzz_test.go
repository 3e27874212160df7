package chat

import (
	"encoding/json"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func FuzzRequest(f *testing.F) {
	for _, c := range sharedCases() {
		f.Add(with(c.members+`,"stream":true`), true)
	}
	f.Add(history(`{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}},{"type":"file","file":{"file_data":"AA"}}]},`+
		`{"role":"assistant","reasoning":"hm","reasoning_details":[{"data":"cHJveHlkLzEv","id":"c"},{"data":"D"}],`+
		`"tool_calls":[{"id":"c","function":{"name":"f","arguments":{}}}]},{"role":"tool","tool_call_id":"c","content":"a"}`), false)
	quirks := &llm.Quirks{
		MaxTokensField: "max_completion_tokens", ReasoningReplay: "reasoning_content",
		Refuses:  []string{"temperature", llm.RefusesStop, llm.RefusesNamedTool, llm.RefusesToolEffort},
		Thinking: []string{llm.ThinkingToggle, llm.ThinkingEffort}, Efforts: []string{"none", "high"},
	}
	f.Fuzz(func(t *testing.T, body string, noReasoning bool) {
		r, err := tryParse(Dialect{}, body)
		if err != nil {
			return
		}
		target := &llm.Fit{Model: "n", Quirks: quirks, MaxTokens: 5, NeedsUsage: true, Disowned: func(*llm.Part) bool { return noReasoning }}
		if _, err := new(rawjson.Doc).ParseStrict([]byte(patched(Dialect{}, r, target))); err != nil {
			t.Errorf("patched: %v", err)
		}
		for i := range r.Tools {
			r.Tools[i].Schema = []byte(`{}`) // never empty in the plain form
		}
		if out := written(r, target); !json.Valid([]byte(out)) {
			t.Errorf("written: %s", out)
		}
	})
}

// FuzzStream takes a stream's data, an event to a line.
func FuzzStream(f *testing.F) {
	f.Add(strings.Join(dataOf(streamed(testHead(), fullReply())), "\n"))
	f.Add(strings.Join([]string{piece(`"index":0,`, "", `{"p"`), piece(`"index":1,"id":"b",`, "g", `{}`), piece(`"index":0,`, "f", `:1}`), finish("length")}, "\n"))
	f.Add(delta(`"content":[{"type":"x"}],"refusal":"no"`) + "\n" + `{"choices":[{"index":1,"finish_reason":"stop"}]}` + "\n" + finish("stop") + "\n" + done)
	f.Fuzz(func(t *testing.T, stream string) {
		lines := strings.Split(stream, "\n")
		o := readStream(llm.Quirks{}, lines...)
		if o.err == nil && !o.Ended() {
			t.Fatal("neither ended nor failed")
		}
		var w rawjson.Writer
		s := Dialect{}.NewStreamWriter(&w, testHead())
		open := false
		for i, e := range o.events {
			if e.Kind == llm.End && i < len(o.events)-1 || e.Kind != llm.End && open == (e.Kind == llm.Open) {
				t.Fatalf("event %d is out of order: %s", i, o)
			}
			if open = e.Kind != llm.Close; e.Block != llm.Opaque {
				s.Write(&e)
			}
		}
		s.Fail(&llm.Error{})
		for _, data := range dataOf(string(w.Buf)) {
			if data != done && !json.Valid([]byte(data)) {
				t.Errorf("written: %s", data)
			}
		}
		s = Dialect{}.NewStreamWriter(&w, llm.Head{})
		s.Follow(&llm.Edits{Gone: map[int]bool{textKey: true, 0: true}})
		for _, line := range lines {
			s.Pass(sse.Frame{Data: []byte(line)}, llm.NoKey)
		}
	})
}
