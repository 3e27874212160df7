package messages

import (
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func TestWrittenStreamReadsBack(t *testing.T) {
	var w rawjson.Writer
	s := Dialect{}.NewStreamWriter(&w, llm.Head{ID: "1", Model: "m"})
	s.KeepAlive()
	for _, e := range readStream(streamCases()["every kind"].frames...).events {
		if e.Signature = str("Z"); e.Block != llm.Opaque {
			s.Write(&e)
		}
	}
	same(t, readStream(dataOf(w.Buf)...).String(),
		`think[hm]{"thinking":"hm","signature":"Z"} think[]{"thinking":"","signature":"Z"} text[a] c:f[{"p":1}] calls`)
}

func TestFailClosesNoBlock(t *testing.T) {
	var w rawjson.Writer
	s := Dialect{}.NewStreamWriter(&w, llm.Head{})
	s.Write(&llm.Event{Kind: llm.Open, Block: llm.Call, Call: &llm.CallHead{ID: str("c"), Name: str("f")}})
	w.Reset()
	s.Fail(&llm.Error{Status: llm.StatusOverloaded, Message: "full"})
	same(t, string(w.Buf), "event: error\n"+`data: {"type":"error","error":{"type":"overloaded_error","message":"full"}}`+"\n\n")
}

func TestOverflowStartsWithAnthropicsWords(t *testing.T) {
	var w rawjson.Writer
	Dialect{}.WriteError(&w, &llm.Error{Status: 400, Message: "Why.", Overflow: &llm.Overflow{Tokens: 9, Limit: 8}})
	same(t, string(w.Buf), `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9 tokens > 8 maximum. Why."}}`)
}

func TestTextDeltaAllocatesNothing(t *testing.T) {
	var out llm.Sequencer
	var w rawjson.Writer
	reader, s := Dialect{}.NewReader(&out, &llm.Quirks{}), Dialect{}.NewStreamWriter(&w, llm.Head{})
	frame := sse.Frame{Data: []byte(start(0, textBlock))}
	relay := func() {
		w.Reset()
		if err := reader.Frame(frame); err != nil {
			t.Fatal(err)
		}
		events, _ := out.Drain()
		for i := range events {
			s.Write(&events[i])
		}
	}
	relay()
	frame.Data = []byte(delta(0, "text", "word"))
	if n := testing.AllocsPerRun(100, relay); n > 0 {
		t.Errorf("%v allocations for each delta", n)
	}
}
