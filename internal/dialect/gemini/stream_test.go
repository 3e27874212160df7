package gemini

import (
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

const (
	opening = `{"candidates":[{"content":{"role":"model","parts":[`
	closing = `]},"index":0}],"modelVersion":"m","responseId":"r"}`
	ending  = `]},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":15,"candidatesTokenCount":5,"totalTokenCount":22,` +
		`"cachedContentTokenCount":4,"thoughtsTokenCount":2},"modelVersion":"m","responseId":"r"}`
	callPart = `"functionCall":{"id":"c","name":"f","args":{"a":1}}`
)

func say(s string) llm.Event { return llm.Event{Block: llm.Text, Text: str(s)} }

func think(s, signature string) llm.Event {
	return llm.Event{Block: llm.Reasoning, Text: str(s), Signature: str(signature)}
}

func callEvent() llm.Event {
	return llm.Event{Block: llm.Call, Text: str(`{\"a\":\n1}`), Call: &llm.CallHead{ID: str("c"), Name: str("f")}}
}

func writeBoth(banner string, blocks ...llm.Event) (stream, whole string) {
	head := llm.Head{ID: "r", Model: "m"}
	var w, body rawjson.Writer
	var reply llm.Reply
	s := Dialect{}.NewStreamWriter(&w, head)
	s.Write(&llm.Event{Kind: llm.Delta, Aside: true, Text: str(banner)})
	for _, e := range blocks {
		for _, e.Kind = range []llm.EventKind{llm.Open, llm.Delta, llm.Close} {
			if e.Kind != llm.Delta || len(e.Text) > 0 {
				s.Write(&e)
				reply.Add(&e)
			}
		}
	}
	reply.Ending = llm.Ending{Stop: llm.StopEnd, Usage: llm.Usage{Input: 10, CacheRead: 4, CacheWrite: 1, Output: 7, Reasoning: 2}}
	s.Write(&llm.Event{Kind: llm.End, Ending: &reply.Ending})
	Dialect{}.WriteReply(&body, head, &reply)
	return string(w.Buf), string(body.Buf)
}

func TestWriters(t *testing.T) {
	const thought = `{"text":"hm","thought":true}`
	for name, c := range map[string]struct {
		banner string
		blocks []llm.Event
		chunks []string
		whole  string
	}{
		"a seal on a call": {"B", []llm.Event{think("hm", "S"), callEvent()},
			[]string{thought, `{"text":"B"},{` + callPart + `,"thoughtSignature":"S"}`, `{"text":""}`}, thought + `,{` + callPart + `,"thoughtSignature":"S"}`},
		"a seal on text, with the banner": {"B", []llm.Event{think("", "S"), say("a")},
			[]string{`{"text":"Ba","thoughtSignature":"S"}`, `{"text":""}`}, `{"text":"a","thoughtSignature":"S"}`},
		"not on text that will be merged": {"", []llm.Event{say("a"), think("", "S"), say("b"), callEvent()},
			[]string{`{"text":"a"}`, `{"text":"b"}`, `{` + callPart + `,"thoughtSignature":"S"}`, `{"text":""}`},
			`{"text":"a"},{"text":"b","thoughtSignature":"S"},{` + callPart + `}`},
		"a seal at the end": {"", []llm.Event{say("a"), think("", "S")},
			[]string{`{"text":"a"}`, `{"text":"","thoughtSignature":"S"}`}, `{"text":"a","thoughtSignature":"S"}`},
		"no content": {"B", nil, []string{`{"text":"B"}`, `{"text":""}`}, `{"text":""}`},
	} {
		t.Run(name, func(t *testing.T) {
			stream, whole := writeBoth(c.banner, c.blocks...)
			same(t, stream, "data: "+opening+strings.Join(c.chunks, closing+"\n\ndata: "+opening)+ending+"\n\n")
			same(t, whole, opening+c.whole+ending)
		})
	}
}

func TestSeveralSealsReturnFromOneCall(t *testing.T) {
	a, b := seal(`{"a":1}`), seal(`{"b":"???>>>"}`)
	stream, whole := writeBoth("", think("", string(a)), think("", string(b)), callEvent())
	firstChunk, _, _ := strings.Cut(strings.TrimPrefix(stream, "data: "), "\n")
	for _, reply := range []string{firstChunk, whole} {
		root, _ := new(rawjson.Doc).Parse([]byte(reply))
		r := parse(t, `{"contents":[`+string(root.Get("candidates").First().Get("content").Raw())+`]}`)
		same(t, describe(r.Messages[0].Parts), fmt.Sprintf(`reasoning(%s) reasoning(%s) call(c f {"a":1})`, []byte(a), []byte(b)))
	}
}

func TestPassKeepAliveAndFail(t *testing.T) {
	var w rawjson.Writer
	s := Dialect{}.NewStreamWriter(&w, llm.Head{ID: "r", Model: "m"})
	s.KeepAlive()
	s.Follow(&llm.Edits{})
	s.Write(&llm.Event{Kind: llm.Delta, Aside: true, Text: str("B")})
	s.Pass(sse.Frame{Raw: []byte("data: 1\r\n\r\n")}, llm.NoKey)
	s.Pass(sse.Frame{Raw: []byte("data: 2\r\n\r\n")}, llm.NoKey)
	s.Fail(&llm.Error{Status: 502, Message: "cut"})
	const failure = `{"error":{"code":502,"message":"cut","status":"UNAVAILABLE"}}`
	same(t, string(w.Buf), "data: "+opening+`{"text":""}`+closing+"\n\ndata: "+opening+`{"text":"B"}`+closing+
		"\n\ndata: 1\r\n\r\ndata: 2\r\n\r\ndata: "+failure+"\n\n"+failure+"\n")
}

func TestTextIsInsertedInAWholeReply(t *testing.T) {
	for _, c := range [][2]string{
		{chunkOf(`{"text":"a"}`, "STOP"), chunkOf(`{"text":"B"},{"text":"a"}`, "STOP")},
		{`{"candidates":[{"content":{},"finishReason":"SAFETY"}]}`, chunkOf(`{"text":"B"}`, "SAFETY")},
		{`{"promptFeedback":{}}`, `{"promptFeedback":{}}`},
	} {
		root, _ := new(rawjson.Doc).Parse([]byte(c[0]))
		edit := rawjson.NewSplice(root)
		Dialect{}.EditReply(&edit, root, llm.Head{}, []llm.Event{say("B")}, &llm.Edits{})
		same(t, string(edit.AppendTo(nil)), c[1])
	}
}

func TestOverflowUsesGooglesWording(t *testing.T) {
	var w rawjson.Writer
	Dialect{}.WriteError(&w, &llm.Error{Status: 400, Message: "More.", Overflow: &llm.Overflow{Tokens: 9, Limit: 5}})
	same(t, string(w.Buf), `{"error":{"code":400,"message":"The input token count (9) exceeds the maximum number of tokens allowed (5). More.","status":"INVALID_ARGUMENT"}}`)
}
