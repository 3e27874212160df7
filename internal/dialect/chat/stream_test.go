package chat

import (
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func testHead() llm.Head { return llm.Head{ID: "1", Model: "m", Created: 2, WantsUsage: true} }

func textBlock(s string) llm.Event { return llm.Event{Block: llm.Text, Text: str(s)} }

func thought(s, signature string) llm.Event {
	return llm.Event{Block: llm.Reasoning, Text: str(s), Signature: str(signature)}
}

func callBlock(form llm.ToolKind, id, args string) llm.Event {
	return llm.Event{Block: llm.Call, Form: form, Text: str(args), Call: &llm.CallHead{ID: str(id), Name: str("f")}}
}

func streamed(head llm.Head, reply *llm.Reply) string {
	var w rawjson.Writer
	s := Dialect{}.NewStreamWriter(&w, head)
	for _, e := range reply.Blocks {
		for _, e.Kind = range []llm.EventKind{llm.Open, llm.Delta, llm.Close} {
			if e.Kind != llm.Delta || len(e.Text) > 0 {
				s.Write(&e)
			}
		}
	}
	s.Write(&llm.Event{Kind: llm.End, Ending: &reply.Ending})
	return string(w.Buf)
}

func unstreamed(reply *llm.Reply) string {
	var w rawjson.Writer
	Dialect{}.WriteReply(&w, testHead(), reply)
	return string(w.Buf)
}

func dataOf(stream string) []string {
	return strings.Split(strings.TrimSuffix(strings.TrimPrefix(stream, "data: "), "\n\n"), "\n\ndata: ")
}

const wireUsage = `"usage":{"prompt_tokens":1510,"completion_tokens":20,"total_tokens":1530,` +
	`"prompt_tokens_details":{"cached_tokens":500,"cache_write_tokens":1000},"completion_tokens_details":{"reasoning_tokens":5}}`

func fullReply() *llm.Reply {
	return &llm.Reply{
		Blocks: []llm.Event{thought("hm", "S"), textBlock("a"), callBlock(llm.Function, "c", "{}"), callBlock(llm.Custom, "d", "x")},
		Ending: llm.Ending{Stop: llm.StopCalls, Usage: llm.Usage{Input: 10, CacheRead: 500, CacheWrite: 1000, Output: 20, Reasoning: 5}},
	}
}

func TestWriteStream(t *testing.T) {
	frames := func(chunks ...string) (stream string) {
		for _, chunk := range chunks {
			stream += `data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":2,"model":"m",` + chunk[1:] + "\n\n"
		}
		return stream + "data: [DONE]\n\n"
	}
	same(t, streamed(testHead(), fullReply()), frames(
		delta(`"role":"assistant","content":""`),
		delta(`"reasoning_content":"hm"`),
		delta(`"reasoning_details":[{"type":"reasoning.encrypted","data":"S","format":"unknown","index":0}]`),
		delta(`"content":"a"`),
		calls(`{"index":0,"id":"c","type":"function","function":{"name":"f","arguments":""}}`),
		calls(`{"index":0,"function":{"arguments":"{}"}}`),
		calls(`{"index":1,"id":"d","type":"custom","custom":{"name":"f","input":""}}`),
		calls(`{"index":1,"custom":{"input":"x"}}`),
		finish("tool_calls"),
		`{"choices":[],`+wireUsage+`}`,
	))
	head := testHead()
	head.WantsUsage = false
	for stop, reason := range map[llm.Stop]string{
		llm.StopEnd: "stop", llm.StopSequence: "stop", llm.StopLength: "length", llm.StopPaused: "length", llm.StopRefusal: "content_filter",
	} {
		same(t, streamed(head, &llm.Reply{Ending: llm.Ending{Stop: stop}}), frames(delta(`"role":"assistant","content":""`), finish(reason)))
	}
}

func TestWriteReply(t *testing.T) {
	same(t, unstreamed(fullReply()), `{"id":"chatcmpl-1","object":"chat.completion","created":2,"model":"m","choices":[{"index":0,`+
		`"message":{"role":"assistant","content":"a","refusal":null,"reasoning_content":"hm",`+
		`"reasoning_details":[{"type":"reasoning.encrypted","data":"S","format":"unknown","index":0}],`+
		`"tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{}"}},{"id":"d","type":"custom","custom":{"name":"f","input":"x"}}]},`+
		`"logprobs":null,"finish_reason":"tool_calls"}],`+wireUsage+`}`)
}

func TestSignaturesReturnToTheirPlaces(t *testing.T) {
	reply := &llm.Reply{Blocks: []llm.Event{
		thought("hm", "S"), textBlock("a"), thought("", "T"), callBlock(llm.Function, "c", "{}"),
		thought("", "U"), callBlock(llm.Function, "d", "{}"), thought("", "V"),
	}}
	message := value(t, unstreamed(reply)).Get("choices").First().Get("message")
	same(t, showParts(parse(t, history(string(message.Raw()))).Messages[0].Parts),
		`think(hm|S) text(a) think(|T) call(c|f|"{}") think(|U) call(d|f|"{}") think(|V)`)

	var items []string
	frames := dataOf(streamed(testHead(), reply))
	for _, data := range frames[:len(frames)-1] {
		for item := range value(t, data).Get("choices").First().Get("delta").Get("reasoning_details").Items() {
			items = append(items, string(item.Raw()))
		}
	}
	same(t, "["+strings.Join(items, ",")+"]", string(message.Get("reasoning_details").Raw()))
}

func TestPass(t *testing.T) {
	const (
		filters = `{"choices":[],"prompt_filter_results":[],"usage":null}`
		last    = `{"choices":[{"delta":{},"finish_reason":"stop"}],"usage":{"prompt_tokens":1}}`
		usage   = `{"choices": [ ], "usage": {"prompt_tokens":1}}`
		bare    = `{"usage":{"prompt_tokens":1}}`
		quoting = `{"choices":[{"delta":{"content":"\"choices\":[],\"usage\":{}"}}]}`
	)
	for name, c := range map[string]struct {
		wantsUsage bool
		in, want   []string
	}{
		"usage asked for": {true, []string{last, usage, done}, []string{last, usage, done}},
		"usage hidden":    {false, []string{filters, quoting, last, usage, bare, done}, []string{filters, quoting, last, done}},
	} {
		t.Run(name, func(t *testing.T) {
			var w rawjson.Writer
			s := Dialect{}.NewStreamWriter(&w, llm.Head{WantsUsage: c.wantsUsage})
			s.Follow(&llm.Edits{})
			for _, data := range c.in {
				s.Pass(sse.Frame{Raw: []byte("data: " + data + "\n\n"), Data: []byte(data)}, llm.NoKey)
			}
			same(t, string(w.Buf), "data: "+strings.Join(c.want, "\n\ndata: ")+"\n\n")
		})
	}
}

func TestTextIsInsertedInEveryFormOfContent(t *testing.T) {
	for content, want := range map[string]string{
		`"a"`: `"Ba"`, `null`: `"B"`, `[{"type":"x"}]`: `[{"type":"text","text":"B"},{"type":"x"}]`,
	} {
		root := value(t, `{"choices":[{"message":{"content":`+content+`}}]}`)
		edit := rawjson.NewSplice(root)
		Dialect{}.EditReply(&edit, root, testHead(), []llm.Event{textBlock("B")}, &llm.Edits{})
		same(t, string(edit.AppendTo(nil)), `{"choices":[{"message":{"content":`+want+`}}]}`)
	}
}

func TestKeepAliveAndFail(t *testing.T) {
	var w rawjson.Writer
	s := Dialect{}.NewStreamWriter(&w, testHead())
	s.KeepAlive()
	s.Fail(&llm.Error{Status: 502, Message: "a\n\nb"})
	same(t, string(w.Buf), ": keep-alive\n\n"+`data: {"error":{"message":"a\n\nb","type":"server_error","param":null,"code":null}}`+"\n\n")
}

func TestWriteError(t *testing.T) {
	for want, e := range map[string]llm.Error{
		`"x","type":"invalid_request_error","param":null,"code":null`:              {Status: 400},
		`"x","type":"authentication_error","param":null,"code":"invalid_api_key"`:  {Status: 401},
		`"x","type":"invalid_request_error","param":null,"code":"model_not_found"`: {Status: 404},
		`"x","type":"rate_limit_error","param":null,"code":"rate_limit_exceeded"`:  {Status: 429},
		`"This model's maximum context length is 8 tokens. However, your messages resulted in 9 tokens. Please reduce the length of the messages. x",` +
			`"type":"invalid_request_error","param":"messages","code":"context_length_exceeded"`: {Status: 400, Overflow: &llm.Overflow{Tokens: 9, Limit: 8}},
	} {
		var w rawjson.Writer
		e.Message = "x"
		Dialect{}.WriteError(&w, &e)
		same(t, string(w.Buf), `{"error":{"message":`+want+`}}`)
	}
}
