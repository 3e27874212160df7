package reply

import (
	"bytes"
	"cmp"
	"strings"
	"testing"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/standin"
)

// holding holds events from the first that starts says so to the one that ends does, and then releases them.
func holding(starts, ends func(*llm.Event) bool) Stage {
	var held Held
	return stageFunc(func(e *llm.Event, out *Out) error {
		if ends(e) || len(held) == 0 && !starts(e) {
			return held.Release(e, out)
		}
		held.Add(e, out)
		return nil
	})
}

func is(kind llm.EventKind, block llm.PartKind) func(*llm.Event) bool {
	return func(e *llm.Event) bool { return e.Kind == kind && e.Block == block }
}

func holdAll() Stage { return holding(func(*llm.Event) bool { return true }, is(llm.End, llm.Text)) }

func newCall(name, args string) llm.Event {
	return llm.Event{Block: llm.Call, Call: &llm.CallHead{Name: rawjson.Str(name)}, Text: rawjson.Quote(args)}
}

// tailToCalls cuts text from "@" on, and ends the reply with two calls.
func tailToCalls() Stage {
	cut := false
	return stageFunc(func(e *llm.Event, out *Out) error {
		switch {
		case e.Kind == llm.End:
			e.Ending.Stop = llm.StopCalls
			return cmp.Or(out.SendBlock(newCall("f", `{"a":1}`)), out.SendBlock(newCall("g", `{}`)), out.Send(e))
		case !is(llm.Delta, llm.Text)(e):
		case cut:
			return nil
		default:
			if e.Text, _, cut = bytes.Cut(e.Text, []byte("@")); len(e.Text) == 0 {
				return nil
			}
		}
		return out.Send(e)
	})
}

// headToReasoning makes reasoning of the text before "@".
func headToReasoning() Stage {
	var open Held
	var head []byte
	done := false
	return stageFunc(func(e *llm.Event, out *Out) error {
		switch {
		case done || e.Block != llm.Text:
			return out.Send(e)
		case e.Kind == llm.Open:
			open.Add(e, out)
			return nil
		}
		before, after, found := bytes.Cut(e.Text, []byte("@"))
		if head, e.Text, done = append(head, before...), after, found; !done {
			return nil
		}
		return cmp.Or(out.SendBlock(llm.Event{Block: llm.Reasoning, Text: head}), open.Release(e, out))
	})
}

// changeCall holds each call until it is whole, and changes those of the tool f.
func changeCall(name, args string) Stage {
	var held Held
	return stageFunc(func(e *llm.Event, out *Out) error {
		switch {
		case e.Block != llm.Call:
		case e.Kind != llm.Close:
			held.Add(e, out)
			return nil
		case e.Call.Name.Is("f"):
			held, e.Call.Name = nil, rawjson.Str(name)
			if args != "" {
				e.Text = rawjson.Quote(args)
			}
			return out.SendBlock(*e)
		}
		return held.Release(e, out)
	})
}

func replacing(old, text string) Stage {
	return stageFunc(func(e *llm.Event, out *Out) error {
		if is(llm.Delta, llm.Text)(e) {
			e.Text = bytes.ReplaceAll(e.Text, []byte(old), []byte(text))
		}
		return out.Send(e)
	})
}

// dropping drops the blocks that match, and ends the reply with a text.
func dropping(match func(*llm.Event) bool) Stage {
	return stageFunc(func(e *llm.Event, out *Out) error {
		if e.Kind == llm.End {
			return cmp.Or(out.SendBlock(llm.Event{Text: rawjson.Str("PS")}), out.Send(e))
		}
		if match(e) {
			return nil
		}
		return out.Send(e)
	})
}

func TestStagesEditEveryKindOfReply(t *testing.T) {
	thought, text := standin.Reasoning("let me see", "c2lnbmVk"), standin.Text("one two @three four")
	f, g := standin.Call("c1", "f", `{"a":1}`), standin.Call("c2", "g", `{"b":2}`)
	all := []standin.Block{thought, text, f, g}
	const untouched = `let me see|one two @three four|f{"a":1}g{"b":2}|calls`
	for name, c := range map[string]struct {
		blocks []standin.Block
		stage  func() Stage
		want   string
	}{
		"hold text":           {all, func() Stage { return holding(is(llm.Delta, llm.Text), is(llm.Close, llm.Text)) }, untouched},
		"hold everything":     {all, holdAll, untouched},
		"a tail to calls":     {all[:2], tailToCalls, `let me see|one two |f{"a":1}g{}|calls`},
		"a head to reasoning": {all[1:], headToReasoning, `one two |three four|f{"a":1}g{"b":2}|calls`},
		"rename a call":       {all, func() Stage { return changeCall("h", "") }, `let me see|one two @three four|h{"a":1}g{"b":2}|calls`},
		"change arguments":    {all, func() Stage { return changeCall("f", `{"z":0}`) }, `let me see|one two @three four|f{"z":0}g{"b":2}|calls`},
		"change a later call": {[]standin.Block{thought, g, f}, func() Stage { return changeCall("h", "") }, `let me see||g{"b":2}h{"a":1}|calls`},
		"rewrite text":        {all, func() Stage { return replacing("two", "2") }, `let me see|one 2 @three four|f{"a":1}g{"b":2}|calls`},
		"append text":         {all[:2], func() Stage { return dropping(is(llm.Open, llm.Opaque)) }, `let me see|one two @three fourPS||end`},
		"drop text":           {all, func() Stage { return dropping(func(e *llm.Event) bool { return e.Block == llm.Text }) }, `let me see|PS|f{"a":1}g{"b":2}|calls`},
		"drop the calls":      {all, func() Stage { return dropping(func(e *llm.Event) bool { return e.Block == llm.Call }) }, `let me see|one two @three fourPS||end`},
		"drop one call": {all, func() Stage { return dropping(func(e *llm.Event) bool { return e.Call != nil && e.Call.Name.Is("f") }) },
			`let me see|one two @three fourPS|g{"b":2}|calls`},
		"drop reasoning": {[]standin.Block{standin.Reasoning("hm", ""), text}, func() Stage { return dropping(func(e *llm.Event) bool { return e.Block == llm.Reasoning }) },
			`|one two @three fourPS||end`},
	} {
		t.Run(name, func(t *testing.T) {
			eachTrip(t, func(t *testing.T, tr trip) {
				body := tr.says(c.blocks...)
				got := tr.judged(t, body, c.stage())
				equal(t, show(got), c.want)
				equal(t, show(tr.judged(t, body, c.stage(), holdAll())), c.want)
				if tr.passes() && c.want == untouched {
					equal(t, string(got.Raw), body)
				}
				if sent := tr.seat.Parse([]byte(body), tr.seatStream); tr.passes() {
					equal(t, got.Usage, sent.Usage)
					equal(t, strings.Contains(string(got.Raw), "c2lnbmVk"), strings.Contains(body, "c2lnbmVk"))
				}
				tr.in.Banner = "B"
				equal(t, show(tr.judged(t, body, c.stage())), strings.Replace(c.want, "|", "|B", 1))
			})
		})
	}
}

func TestAChangedStopReachesEveryClient(t *testing.T) {
	eachTrip(t, func(t *testing.T, tr trip) {
		got := tr.judged(t, tr.says(standin.Text("one two")), stageFunc(func(e *llm.Event, out *Out) error {
			if e.Kind == llm.End {
				e.Ending.Stop = llm.StopLength
			}
			return out.Send(e)
		}))
		equal(t, show(got), "|one two||length")
	})
}

func TestWhatOnlyTheSeatKnowsPassesBesideAnEdit(t *testing.T) {
	const (
		search = `{"type":"server_tool_use","id":"s","name":"web_search","input":{},"novel":1}`
		item   = `{"type":"web_search_call","id":"ws","novel":1}`
		words  = `{"type":"message","id":"m","role":"assistant","content":[{"type":"output_text","text":"two"}]}`
		parts  = `{"candidates":[{"content":{"role":"model","parts":[{"text":"two"},{"executableCode":{"novel":1}},` +
			`{"functionCall":{"name":"f","args":{}},"thoughtSignature":"U0lH"}]},"finishReason":"STOP"}],"responseId":"seat"}`
		message = `"content":"two","novel":1,"tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":"f","arguments":"{}"},"extra_content":"U0lH"}]`
		output  = `{"id":"seat","status":"completed","output":[` + words + `,` + item + `]}`
	)
	for d, c := range map[standin.Dialect]struct{ whole, stream string }{
		standin.Messages: {`{"id":"seat","content":[{"type":"text","text":"two"},` + search + `],"stop_reason":"end_turn"}`, frames(
			`{"type":"message_start","message":{"id":"seat"}}`, `{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"two"}}`,
			`{"type":"content_block_stop","index":0}`, `{"type":"content_block_start","index":1,"content_block":`+search+`}`,
			`{"type":"content_block_stop","index":1}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`, `{"type":"message_stop"}`)},
		standin.Chat:   {`{"id":"seat","choices":[{"message":{` + message + `},"finish_reason":"tool_calls"}]}`, frames(chatChunk(message, "tool_calls"))},
		standin.Gemini: {parts, frames(parts)},
		standin.Responses: {output, frames(`{"type":"response.created","response":{"id":"seat"}}`,
			`{"type":"response.output_item.done","output_index":0,"item":`+words+`}`, `{"type":"response.output_item.done","output_index":1,"item":`+item+`}`,
			`{"type":"response.completed","response":`+output+`}`)},
	} {
		for stream, body := range map[bool]string{false: c.whole, true: c.stream} {
			got, failure := same(d, stream).run(body, replacing("two", "2"), changeCall("h", ""))
			equal(t, failure, nil)
			count(t, got, "two", 0)
			count(t, got, `"f"`, 0)
			count(t, got, `"novel":1`, strings.Count(body, `"novel":1`))
			count(t, got, "U0lH", strings.Count(body, "U0lH"))
			equal(t, strings.Contains(got, `"2"`) && strings.Contains(got, `"seat"`), true)
		}
	}
}

func TestInterleavedCallsAndACrowdedLastChunkCanBeEdited(t *testing.T) {
	piece := func(members string) string { return chatChunk(`"tool_calls":[{`+members+`}]`, "") }
	tr := same(standin.Chat, true)
	body := frames(chatChunk(`"role":"assistant","content":" "`, ""), chatChunk(`"content":"a"`, ""),
		piece(`"index":0,"id":"a","type":"function","function":{"name":"g","arguments":"{"}`),
		piece(`"index":1,"id":"b","type":"function","function":{"name":"f","arguments":"{"}`),
		piece(`"index":0,"function":{"arguments":"}"}`), piece(`"index":1,"function":{"arguments":"}"}`), chatChunk("", "tool_calls"), "[DONE]")
	equal(t, string(tr.judged(t, body).Raw), body)
	equal(t, show(tr.judged(t, body, changeCall("h", ""))), "| a|g{}h{}|calls")

	tr.in.Banner = "B"
	got := tr.judged(t, frames(chatChunk(`"role":"assistant","content":"a"`, "stop")), dropping(is(llm.Open, llm.Opaque)))
	equal(t, show(got), "|BaPS||end")
	count(t, string(got.Raw), `"role"`, 1)
}

func TestBrokenArgumentsFailUnlessAStageMendsThem(t *testing.T) {
	_, failure := same(standin.Gemini, false).run(`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"f","args":"a"}}]},"finishReason":"STOP"}]}`)
	equal(t, failure.Detail, llm.BrokenArguments)
	eachTrip(t, func(t *testing.T, tr trip) {
		if tr.seat == standin.Gemini || tr.seat == standin.Messages && !tr.seatStream {
			return // these hold arguments as objects
		}
		body := tr.says(standin.Call("c1", "f", `{}{"a":1}`), standin.Call("c2", "g", `{}`))
		sent, failure := tr.run(body)
		equal(t, failure.Error(), "bad_reply: "+llm.BrokenArguments)
		equal(t, tr.client.Parse([]byte(sent), tr.stream).Ended, false)
		equal(t, show(tr.judged(t, body, changeCall("f", `{"a":1}`))), `||f{"a":1}g{}|calls`)
	})
}
