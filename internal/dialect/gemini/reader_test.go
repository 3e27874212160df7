package gemini

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func describeReply(reply *llm.Reply) string {
	var parts []llm.Part
	for _, b := range reply.Blocks {
		part := llm.Part{Kind: b.Block, Text: b.Text, Signature: b.Proof}
		if b.Call != nil {
			part.ID, part.Name = b.Call.ID, b.Call.Name
		}
		parts = append(parts, part)
	}
	return describe(parts) + " " + [...]string{"cut", "end", "calls", "length", "sequence", "refusal", "paused"}[reply.Stop]
}

func readBody(t *testing.T, body string, see func(*llm.Event)) error {
	t.Helper()
	root, err := new(rawjson.Doc).Parse([]byte(body))
	if err != nil {
		t.Fatal(err)
	}
	out := new(llm.Sequencer)
	return drain(out, Dialect{}.NewReader(out, &llm.Quirks{}).Body(root), see)
}

func TestStreamAndBodyReadAlike(t *testing.T) {
	const thought = `{"text":"hm","thought":true}`
	for _, c := range []struct {
		parts        []string
		finish, want string
	}{
		{[]string{thought, `{"text":"a"}`, `{"text":"b"}`}, "STOP", `reasoning(hm) text(ab) end`},
		{[]string{thought, `{"functionCall":{"name":"f","args":{"a":1}},"thoughtSignature":"S"}`, `{"functionCall":{"name":"g","args":{"b":2}}}`}, "STOP",
			`reasoning(hm {"signature":"S","on":"call"}) call(f {"a":1}) call(g {"b":2}) calls`},
		{[]string{`{"text":"a"}`, `{"functionCall":{"id":"c","name":"f"},"thoughtSignature":"S"}`}, "STOP",
			`text(a) reasoning({"signature":"S","on":"call","ids":true}) call(c f {}) calls`},
		{[]string{`{"text":"a","thoughtSignature":"S"}`, `{"text":"b"}`}, "MAX_TOKENS", `text(ab) reasoning({"signature":"S","on":"text"}) length`},
		{[]string{`{"text":"a"}`, `{"text":"","thoughtSignature":"S"}`}, "STOP", `text(a) reasoning({"signature":"S","on":"text"}) end`},
		{[]string{`{"text":"hm","thought":true,"thoughtSignature":"S"}`}, "CONTINUATION", `reasoning(hm {"signature":"S","on":"thought"}) length`},
		{[]string{`{"inlineData":{}}`, `{"novel":1}`}, "STOP", `opaque() opaque() end`},
		{[]string{`{"functionCall":{"name":"f","willContinue":true}}`, `{"functionCall":{"partialArgs":[]}}`}, "STOP", `call(f) calls`},
		{nil, "SAFETY", ` refusal`},
	} {
		var frames []string
		for _, part := range c.parts {
			frames = append(frames, chunkOf(part, ""))
		}
		var streamed, whole llm.Reply
		if _, err := readStream(append(frames, chunkOf(`{"text":""}`, c.finish)), streamed.Add); err != nil {
			t.Fatal(err)
		}
		if err := readBody(t, chunkOf(strings.Join(c.parts, ","), c.finish), whole.Add); err != nil {
			t.Fatal(err)
		}
		same(t, describeReply(&streamed), c.want)
		same(t, describeReply(&whole), c.want)
	}
}

func TestEndings(t *testing.T) {
	for _, c := range []struct {
		frames []string
		want   string
	}{
		{[]string{chunkOf(`{"text":"a"}`, "")}, " cut"},
		{[]string{`{"promptFeedback":{"blockReason":"OTHER"}}`}, " refusal"},
		{[]string{chunkOf("", "STOP"), `{"candidates":[{"index":1}]}`}, " cut"},
		{[]string{`{"candidates":[{"index":1}]}`, chunkOf("", "STOP"), `{"candidates":[{"index":1,"finishReason":"STOP"}]}`}, " end"},
	} {
		var reply llm.Reply
		if _, err := readStream(c.frames, reply.Add); err != nil {
			t.Fatal(err)
		}
		same(t, describeReply(&reply), c.want)
	}
}

func TestUsage(t *testing.T) {
	const running = `{"usageMetadata":{"promptTokenCount":500,"totalTokenCount":500}}`
	const final = `{"usageMetadata":{"promptTokenCount":500,"cachedContentTokenCount":400,"candidatesTokenCount":20,"thoughtsTokenCount":5}}`
	var reply llm.Reply
	out, _ := readStream([]string{running, chunkOf("", "STOP")}, reply.Add)
	same(t, fmt.Sprint(out.HasInput, out.HasOutput), "true false")
	out, _ = readStream([]string{running, chunkOf("", "STOP"), final}, reply.Add)
	same(t, fmt.Sprint(out.HasInput, out.HasOutput), "true true")
	same(t, reply.Usage, fmt.Sprint(llm.Usage{Input: 100, CacheRead: 400, Output: 25, Reasoning: 5}))
}

func TestFailures(t *testing.T) {
	describeFailure := func(err error) string {
		var f *llm.Failure
		if !errors.As(err, &f) {
			return fmt.Sprint(err)
		}
		return f.Reason + " " + string(f.Cause)
	}
	for _, c := range [][2]string{
		{`{}`, "empty unavailable"},
		{`{"candidates":[{}]}`, "empty unavailable"},
		{`"a"`, "bad_reply unavailable"},
		{`{"error":{"code":429}}`, "stream_error rate_limited"},
		{`[{"error":{"code":503}}]`, "stream_error unavailable"},
		{chunkOf(`{"functionCall":{}}`, "STOP"), "bad_reply unavailable"},
		{chunkOf("", "MALFORMED_FUNCTION_CALL"), "bad_reply fumbled"},
		{chunkOf(`{"text":"a"}`, "OTHER"), "bad_reply fumbled"},
		{chunkOf("", "MISSING_THOUGHT_SIGNATURE"), "bad_reply bad_signature"},
	} {
		same(t, describeFailure(readBody(t, c[0], func(*llm.Event) {})), c[1])
	}
	_, err := readStream([]string{`{"candidates":`}, func(*llm.Event) {})
	same(t, describeFailure(err), "bad_reply unavailable")
}

func TestDeltasAllocateNothing(t *testing.T) {
	var w rawjson.Writer
	out := new(llm.Sequencer)
	reader := Dialect{}.NewReader(out, &llm.Quirks{})
	translating, passing := Dialect{}.NewStreamWriter(&w, llm.Head{ID: "r", Model: "m"}), Dialect{}.NewStreamWriter(&w, llm.Head{})
	passing.Follow(&llm.Edits{})
	data := []byte(`{"candidates":[{"content":{"parts":[{"text":"a\n"}]}}],"usageMetadata":{"promptTokenCount":5}}`)
	see := translating.Write
	same(t, testing.AllocsPerRun(100, func() {
		w.Reset()
		frame := sse.Frame{Raw: data, Data: data}
		if err := drain(out, reader.Frame(frame), see); err != nil {
			t.Fatal(err)
		}
		passing.Pass(frame, llm.NoKey)
	}), "0")
}
