package conformance

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

func TestParallelCallsMakeARoundTrip(t *testing.T) {
	const first, second = `{"p":"a \"b\"\n😀","n":9007199254740993}`, `{"p":"b"}`
	eachPair(t, func(t *testing.T, p *pair) {
		p.seat.Play(si.Say(si.Text("Two looks."), si.Call("c1", "peek", first), si.Call("c2", "peek", second), si.Call("c3", "wait", "{}")))
		c := prompt("peek", "wait")
		c.Tools[0].Schema, c.Tools[0].Description = strictSchema, awkward
		reply := p.askBothWays(c)
		calls := []string{"peek" + first, "peek" + second, "wait{}"}
		same(t, "calls", showCalls(reply.Calls()), calls)
		same(t, "stop", reply.Stop, si.StopCalls)
		same(t, "tool", p.seat.Last().Tools[0], c.Tools[0])

		results := reply.Results("")
		results[0].Text, results[1].Text, results[2].Text = "one", "two", "three"
		if p.translates() {
			slices.Reverse(results)
		}
		p.seat.Play(si.Say(si.Text("done")))
		p.askBothWays(c.Then(reply, results...))
		same(t, "calls replayed", showCalls(p.seat.Last().Blocks(si.KindCall)), calls)
		same(t, "results", resultTexts(p.seat.Last().Conversation), []string{"one", "two", "three"})
	})
}

func TestToolChoiceArrives(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		for _, choice := range []string{"", si.ChoiceAuto, si.ChoiceNone, si.ChoiceAny, "poke"} {
			if choice == si.ChoiceAny {
				p.seat.Play(si.Say(si.Call("c1", "poke", "{}")))
			}
			c := prompt("peek", "poke")
			c.Choice = choice
			p.askBothWays(c)
			same(t, "choice", p.seat.Last().Choice, choice)
		}
	})
}

func TestProseForAForcedToolFails(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		for _, stream := range []bool{false, true} {
			c := prompt("peek")
			c.Stream, c.Choice = stream, "peek"
			p.seat.Play(si.Say(si.Text("Done, trust me.")))
			holds(t, p.try(c).Error, "main✗no_tool_call")
			p.seats.EndCooldown("main")
		}
	})
}

func TestTextAroundACallKeepsItsOrder(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		p.seat.Play(si.Say(si.Reasoning("hm", ""), si.Text("a"), si.Call("c1", "peek", "{}"), si.Text("b")))
		var got []string
		for _, b := range p.ask(streamed(prompt("peek"))).Blocks {
			if b.Text+b.Name != "" { // a Gemini seat's signature is a block with no text
				got = append(got, b.Text+b.Name)
			}
		}
		want := []string{"hm", "a", "peek", "b"}
		if p.Dialect == si.Chat {
			want = []string{"hm", "ab", "peek"}
		}
		same(t, "blocks", got, want)
	})
}

func TestOtherVendorsCallIDsAreMadeLegal(t *testing.T) {
	long := strings.Repeat("x", 300)
	ids := []string{"fn.peek:0", "fn:peek.0", "fine_1", long + "a", long + "b"}
	var calls, results []si.Block
	for _, id := range ids {
		calls, results = append(calls, si.Call(id, "peek", "{}")), append(results, si.Result(id, "for "+id))
	}
	eachPair(t, func(t *testing.T, p *pair) {
		c := prompt("peek")
		c.Turns = append(c.Turns, si.Assistant(calls...), si.User(results...))
		p.ask(c)
		seen := p.seat.Last()
		for i, result := range seen.Blocks(si.KindResult) {
			same(t, "result", []string{result.ID, result.Text}, []string{seen.Blocks(si.KindCall)[i].ID, "for " + ids[i]})
		}
		if p.seat.Dialect != si.Gemini {
			same(t, "the legal id", seen.Blocks(si.KindCall)[2].ID, "fine_1")
		}
	})
}

func TestRepeatedCallIDsAreToldApartForTheClient(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if !p.translates() {
			return
		}
		p.seat.Play(si.Say(si.Call("call_0", "peek", "{}")))
		c := prompt("peek")
		first := p.ask(c)
		second := p.ask(c.Then(first, first.Results("one")...))
		if id := first.Calls()[0].ID; id == "" || id == second.Calls()[0].ID {
			t.Errorf("both calls have the id %q", id)
		}
	})
}

// callsTool answers with a call of the nth tool, under the name that the seat was given.
func callsTool(n int, args string) si.Script {
	return si.Func(func(r *si.Request) si.Script { return si.Say(si.Call("c1", r.Tools[n].Name, args)) })
}

func TestIllegalToolNamesAreChangedAndRestored(t *testing.T) {
	stem := "mcp__" + strings.Repeat("n", 130)
	eachPair(t, func(t *testing.T, p *pair) {
		if !p.translates() {
			return
		}
		names := []string{stem + "_one", stem + "_two", "9.files:read"}
		for n, name := range names {
			p.seat.Play(callsTool(n, "{}"))
			c := prompt(names...)
			c.Choice = name
			reply := p.askBothWays(c)
			same(t, "the client's name", reply.Calls()[0].Name, name)
			p.ask(c.Then(reply, reply.Results("ok")...))
			seen := p.seat.Last()
			same(t, "names at the seat", []string{seen.Choice, seen.Blocks(si.KindCall)[0].Name}, slices.Repeat([]string{seen.Tools[n].Name}, 2))
		}
	})
}

func TestDeferredToolIsOfferedAndReferredToByOneName(t *testing.T) {
	p, name := newPair(t, si.Messages, si.Chat), strings.Repeat("n", 70)
	reply := p.askRaw(messagesStart + `"tools":[{"name":"Search","input_schema":{}},{"name":"` + name + `","input_schema":{},"defer_loading":true}],` +
		`"messages":[{"role":"user","content":"hi"},{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"Search","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"tool_reference","tool_name":"` + name + `"}]}]}]}`)
	same(t, "result", resultTexts(p.seat.Last().Conversation), []string{"The tool " + p.seat.Last().Tools[1].Name + " is now available."})
	same(t, "dropped", dropped(reply), []string{"defer_loading"})
}

func TestVendorToolIsDroppedOnlyWhenMerelyOffered(t *testing.T) {
	search := si.Tool{Name: "web_search", Type: "web_search_20250305"}
	for _, d := range []si.Dialect{si.Chat, si.Responses, si.Gemini} {
		p, c := newPair(t, si.Messages, d), prompt()
		c.Tools = []si.Tool{search}
		p.cannotCarry(p.try(c), "tool web_search")
		c.Tools, c.Choice = append(si.Tools("Read"), search), search.Name
		p.cannotCarry(p.try(c), "tool web_search")
		c.Choice = ""
		same(t, "dropped", dropped(p.ask(c)), []string{"tool(web_search)"})
		same(t, "tools", p.seat.Last().ToolNames(), []string{"Read"})
	}
}

func TestTypedToolIsDroppedOnlyForABridge(t *testing.T) {
	c := prompt("Read")
	c.Tools = append(c.Tools, si.Tool{Name: "bash", Type: "bash_20250124"})
	p := newPair(t, si.Messages, si.Chat)
	p.cannotCarry(p.try(c), "tool bash")
	same(t, "dropped", dropped(newPair(t, si.Messages, si.Chat, "host_tools: true").ask(c)), []string{"tool(bash)"})
}

func TestGeminiGetsTheSchemaThatItsFieldTakes(t *testing.T) {
	const schema = `{"type":"object","$comment":"x","propertyNames":{},"properties":{"$comment":{"type":"array","uniqueItems":true,"items":{"type":"string"}}}}`
	c := prompt("peek")
	c.Tools[0].Schema = schema
	full, narrow := newPair(t, si.Messages, si.Gemini), newPair(t, si.Messages, si.Gemini, "quirks: {schema_field: parameters}")
	same(t, "dropped", dropped(full.ask(c)), nil)
	same(t, "full schema", full.seat.Last().Tools[0].Schema, schema)
	same(t, "dropped", dropped(narrow.ask(c)), []string{"schema($comment)", "schema(propertyNames)", "schema(uniqueItems)"})
	same(t, "narrow schema", narrow.seat.Last().Tools[0].Schema, `{"type":"OBJECT","properties":{"$comment":{"type":"ARRAY","items":{"type":"STRING"}}}}`)
}

func codexPrompt() si.Conversation {
	c := prompt()
	c.Tools = []si.Tool{{Name: "apply_patch", Type: "custom"}, {Name: "update", Namespace: "goals"}}
	return c
}

func TestFreeTextAndNamespacedToolsSurviveASeatOfPlainFunctions(t *testing.T) {
	const patch = "*** Begin Patch\n+\"a\"\n"
	wrapped, _ := json.Marshal(map[string]string{"input": patch})
	eachSeat(t, si.Responses, func(t *testing.T, p *pair) {
		p.seat.Play(si.Say(si.Call("c1", "apply_patch", string(wrapped)), si.Call("c2", "goals__update", "{}")))
		reply := p.askBothWays(codexPrompt())
		same(t, "calls", reply.Calls(), []si.Block{
			{Kind: si.KindCall, ID: "c1", Name: "apply_patch", Args: patch, Custom: true},
			{Kind: si.KindCall, ID: "c2", Name: "update", Namespace: "goals", Args: "{}"},
		})
		p.ask(codexPrompt().Then(reply, reply.Results("ok")...))
		same(t, "replayed", showCalls(p.seat.Last().Blocks(si.KindCall)), []string{"apply_patch" + string(wrapped), "goals__update{}"})
	}, "quirks: {function_tools_only: true}")
}

func TestSeatThatIgnoresTheStreamFlagStillServesCodex(t *testing.T) {
	calls := []si.Block{
		{Kind: si.KindCall, ID: "c1", Name: "apply_patch", Args: "raw text", Custom: true},
		{Kind: si.KindCall, ID: "c2", Name: "update", Namespace: "goals", Args: "{}"},
	}
	p, c := newPair(t, si.Responses, si.Responses), codexPrompt()
	p.seat.Play(si.Raw(http.StatusOK, "application/json", string(si.Say(calls...).Bytes(si.Responses, c))))
	same(t, "calls, streamed", p.ask(streamed(c)).Calls(), calls)
	p.seat.Play(si.Raw(http.StatusOK, "text/event-stream", string(si.Say(calls...).Bytes(si.Responses, streamed(c)))))
	same(t, "calls, whole", p.ask(c).Calls(), calls)
}

func TestClientOfTheOldFunctionsGetsOneFunctionCall(t *testing.T) {
	const path, start = "/v1/chat/completions", `{"model":"main","functions":[{"name":"peek"}],"messages":[{"role":"user","content":"hi"}`
	for _, d := range []si.Dialect{si.Messages, si.Responses, si.Gemini} {
		p := newPair(t, si.Chat, d)
		p.seat.Play(si.Say(si.Call("c1", "peek", `{"p":1}`), si.Call("c2", "peek", `{"p":2}`)))
		whole := p.post(path, start+`]}`)
		holds(t, whole.Raw, `"function_call":{"name":"peek","arguments":"{\"p\":1}"}},"logprobs":null,"finish_reason":"function_call"`)
		asksForOne := strings.Contains(string(p.seat.Last().Body), "parallel_tool")
		same(t, "a second call is forbidden, or else that is named", slices.Contains(dropped(whole), "parallel_tool_calls"), !asksForOne)

		stream, args := p.post(path, start+`],"stream":true}`).Raw, ""
		for line := range strings.Lines(string(stream)) {
			if data, ok := strings.CutPrefix(line, "data: {"); ok {
				piece, _ := at(t, []byte("{"+data), "choices", 0, "delta", "function_call", "arguments").(string)
				args += piece
			}
		}
		same(t, "streamed arguments", args, `{"p":1}`)
		holds(t, stream, `"finish_reason":"function_call"`)
		lacks(t, string(whole.Raw)+string(stream), "tool_calls")

		p.seat.Play(si.Say(si.Text("ok")))
		p.askRaw(start + `,{"role":"assistant","function_call":{"name":"peek","arguments":"{}"}},{"role":"function","name":"peek","content":"seen"}]}`)
		same(t, "results", resultTexts(p.seat.Last().Conversation), []string{"seen"})
	}
}
