package proxy_test

import (
	"net/http"
	"testing"

	"proxyd/internal/standin"
)

const bridge = "$chat, host_tools: true"

func TestOneForeignToolSkipsEveryBridge(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, bridge, "$chat"))
	for _, d := range standin.Dialects() {
		got := r.send(r.client(d), withTools("Bash", "ipython", "Read")).wantSeated("c", "a=foreign_tools(ipython); b=foreign_tools(ipython)")
		equal(t, "x-sanctum-tools", got.sanctum("Tools"), "")
	}
	r.wantDials(0, 0, 4)
}

func TestSafeToolsStayOnTheBridgeAndAreFlagged(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat"))
	for _, d := range standin.Dialects() {
		got := r.send(r.client(d), withTools("Bash", "TaskCreate", "FutureWidgetZ9", "mcp__db__query")).wantSeated("a", "")
		equal(t, "x-sanctum-tools", got.sanctum("Tools"), "host")
	}
	equal(t, "x-sanctum-tools without tools", r.ask().wantSeated("a", "").sanctum("Tools"), "")
}

func TestToolsCountWhereverTheyAreDeclared(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge))
	const user, function = `"messages":[{"role":"user","content":"hi"}]`, `{"type":"function","name":"mine","parameters":{}}`
	const gemini = `{"contents":[{"role":"user","parts":[{"text":"hi"}]}],`
	for _, c := range []struct {
		dialect standin.Dialect
		body    string
	}{
		{standin.Chat, `{"model":"a",` + user + `,"functions":[{"name":"mine"}]}`},
		{standin.Chat, `{"model":"a",` + user + `,"tools":[{"type":"custom","custom":{"name":"mine"}}]}`},
		{standin.Chat, `{"model":"a",` + user + `,"t\u006fols":[{"type":"function","function":{"name":"\u006dine"}}]}`},
		{standin.Messages, `{"model":"a","max_tokens":9,` + user + `,"tools":[{"name":"mine","defer_loading":true,"input_schema":{}}]}`},
		{standin.Messages, `{"model":"a","max_tokens":9,` + user + `,"tools":[{"type":"mine"}]}`},
		{standin.Responses, `{"model":"a","input":"hi","tools":[{"type":"namespace","name":"Space","tools":[` + function + `]}]}`},
		{standin.Responses, `{"model":"a","input":"hi","tools":[{"type":"custom","name":"mine"}]}`},
		{standin.Responses, `{"model":"a","input":[{"type":"additional_tools","role":"developer","tools":[` + function + `]},{"role":"user","content":"hi"}]}`},
		{standin.Gemini, gemini + `"tools":[{"functionDeclarations":[{"name":"Read"}]},{"functionDeclarations":[{"name":"mine"}]}]}`},
		{standin.Gemini, gemini + `"tools":[{"function_declarations":[{"name":"mine"}]}]}`},
	} {
		path, _ := c.dialect.Encode(hello())
		r.post(r.client(c.dialect), path, c.body).wantError(http.StatusBadRequest, "ALL SEATS FAILED requested=a · [a✗foreign_tools(mine)]")
	}
	r.wantDials(0)
}

func TestACallerThatOwnsItsToolsSkipsBridges(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat")+"agents: {prime: {tool_owner: client}}")
	for _, c := range []standin.Client{
		r.chat.With("X-Sanctum-Tool-Owner", "client"),
		r.chat.With("X-Sanctum-Tool-Owner", "CLIENT"),
		r.chat.With("X-Sanctum-Agent", "prime"),
		r.chat.With("X-Sanctum-Agent", "prime").With("X-Sanctum-Tool-Owner", "host"),
	} {
		r.send(c, hello()).wantSeated("b", "a=tool_owner")
		r.send(c, withTools("Bash")).wantSeated("b", "a=tool_owner")
	}
	r.wantDials(0, 8)
}

func TestTheConfigCanMakeASafeNameForeign(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat")+`foreign_tools: ["mcp__local__*"]`)
	r.send(r.chat, withTools("mcp__local__read")).wantSeated("b", "a=foreign_tools(mcp__local__read)")
	r.send(r.chat, withTools("mcp__remote__read")).wantSeated("a", "")
}

func TestTypedWorkbenchToolsAreDroppedOnlyTowardsABridge(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", bridge))
	conv := hello()
	conv.Tools = []standin.Tool{{Name: "bash", Type: "bash_20250124"}}
	got := r.send(r.client(standin.Messages), conv).wantSeated("b", "a=cannot_carry(tool bash)")
	contains(t, got.sanctum("Dropped"), "bash")
}

func TestProseForAForcedToolIsAFailure(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own, own))
		r.a.Play(say("Saved it."))
		r.b.Play(standin.Say(standin.Text("On it."), standin.Call("call_1", "save_note", `{}`)))
		for _, choice := range []string{"save_note", standin.ChoiceAny} {
			for _, stream := range []bool{false, true} {
				conv := streamed(withTools("save_note"), stream)
				conv.Choice = choice
				got := r.send(r.client(d), conv).wantSeated("b", "a=no_tool_call")
				equal(t, "text", got.Text(), "On it.")
				equal(t, "calls", len(got.Calls()), 1)
			}
		}
		r.send(r.client(d), withTools("save_note")).wantSeated("a", "")
	})
}

func TestACallOfAToolThatWasNotOfferedIsAFailure(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Say(standin.Call("call_1", "mcp__bridge__save_note", `{}`)))
	for _, stream := range []bool{false, true} {
		r.send(r.chat, streamed(withTools("save_note"), stream)).wantSeated("b", "a=bad_reply")
	}
}
