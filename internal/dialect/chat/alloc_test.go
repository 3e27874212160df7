//go:build !race

// The race detector adds allocations of its own.

package chat

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func TestDeltasAllocateNothing(t *testing.T) {
	for name, data := range map[string]string{
		"text":      delta(`"content":"a\n"`),
		"reasoning": delta(`"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a","index":0}]`),
		"arguments": piece(`"index":0,"id":"c",`, "f", "a"),
	} {
		var out llm.Sequencer
		var w rawjson.Writer
		reader := Dialect{}.NewReader(&out, &llm.Quirks{})
		translated, passed := Dialect{}.NewStreamWriter(&w, testHead()), Dialect{}.NewStreamWriter(&w, llm.Head{})
		passed.Follow(&llm.Edits{})
		frame := sse.Frame{Raw: []byte("data: " + data + "\n\n"), Data: []byte(data)}
		// The average rounds down, which allows for buffers that double now and then.
		allocs := testing.AllocsPerRun(300, func() {
			w.Reset()
			err := reader.Frame(frame)
			events, breach := out.Drain()
			if err != nil || breach != nil || len(events) == 0 {
				t.Fatal(err, breach, events)
			}
			for i := range events {
				translated.Write(&events[i])
			}
			passed.Pass(frame, llm.NoKey)
		})
		if allocs > 0 {
			t.Errorf("%s: %v allocations per delta", name, allocs)
		}
	}
}

func TestLongHistoriesAllocateLittle(t *testing.T) {
	const round = `{"role":"assistant","content":"a","reasoning_content":"hm","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":[{"type":"text","text":"b"}]},`
	root := value(t, history(strings.Repeat(round, 200)+`{"role":"user","content":"go"}`))
	var r llm.Request
	var w rawjson.Writer
	target := &llm.Fit{Model: "m", Quirks: &llm.Quirks{}}
	allocs := testing.AllocsPerRun(20, func() {
		r.Reset()
		w.Reset()
		r.Root = root
		if err := (Dialect{}).ParseRequest(&r); err != nil {
			t.Fatal(err)
		}
		Dialect{}.WriteRequest(&w, &r, target)
	})
	if allocs > 4 {
		t.Errorf("%v allocations for 401 messages", allocs)
	}
}
