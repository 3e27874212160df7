package proxy_test

import (
	"testing"

	"proxyd/internal/standin"
)

const routeBanner = "[sanctum-proxy] ROUTE a → b (local · upstream) · via [a✗foreign_tools(ipython)]\n\n"

func TestTheBannerOpensADivertedAnswerAndLeavesItsHistory(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		for _, seat := range []string{own, "$chat", "$messages"} {
			r := start(t, ladder(bridge, seat+", api_model: upstream"))
			for _, stream := range []bool{false, true} {
				conv := streamed(withTools("ipython"), stream)
				r.b.Play(say("my words"))
				first := r.send(r.client(d), conv).wantSeated("b", "a=foreign_tools(ipython)")
				equal(t, "text", first.Text(), routeBanner+"my words")

				conv = conv.Then(first.Reply, standin.Text("Run it."))
				r.b.Play(standin.Say(standin.Call("c1", "ipython", `{}`)))
				second := r.send(r.client(d), conv).wantSeated("b", "a=foreign_tools(ipython)")
				equal(t, "text before a call", second.Text(), routeBanner)

				r.b.Play(say("done"))
				third := r.send(r.client(d), conv.Then(second.Reply, second.Results("42")...))
				equal(t, "text in a tool loop", third.Text(), "done")
				equal(t, "route in a tool loop", third.sanctum("Route"), "diverted")
				equal(t, "the history", r.b.Last().Text(), "Hello.\nmy words\nRun it.")
			}
		}
	})
}

func TestAPersonWhoQuotesTheBannerIsNotEdited(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	for _, d := range standin.Dialects() {
		r.send(r.client(d), standin.Prompt("a", routeBanner+"What is this?"))
		equal(t, "the prompt", r.a.Last().Text(), routeBanner+"What is this?")
	}
}

func TestTheBannerIsOnlyForAPersonsFreshPrompt(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key_env: PROXYD_TEST_UNSET", "$messages")+"agents: {quiet: {banner: false}}")
	r.b.Lenient()
	r.b.Play(standin.Say(standin.Text("words"), standin.Call("c1", "Read", `{}`)))
	c := r.client(standin.Messages)
	edited := func(edit func(*standin.Conversation)) standin.Conversation {
		conv := withTools("Read")
		edit(&conv)
		return conv
	}
	ending := func(turns ...standin.Turn) standin.Conversation {
		return edited(func(conv *standin.Conversation) { conv.Turns = turns })
	}
	const reminder = "<system-reminder>Be brief.</system-reminder>\n"
	typed := standin.User(standin.Text("Hello."))
	for name, q := range map[string]struct {
		client standin.Client
		conv   standin.Conversation
		banner bool
	}{
		"after a reminder":     {c, ending(standin.User(standin.Text(reminder), standin.Text("Hello."))), true},
		"before a system turn": {c, ending(typed, standin.Turn{Role: standin.RoleSystem, Blocks: typed.Blocks}), true},
		"an image alone":       {c, ending(standin.User(picture())), true},
		"Codex's own turn":     {c.With("X-Codex-Turn-Metadata", `{"request_kind":"turn","thread_source":"user"}`), withTools("Read"), true},
		"a result with text":   {c, ending(typed, standin.Assistant(standin.Call("c0", "Read", `{}`)), standin.User(standin.Result("c0", "x"), standin.Text("And?"))), false},
		"a prefill":            {c, ending(typed, standin.Assistant(standin.Text("{"))), false},
		"only a reminder":      {c, ending(standin.User(standin.Text(reminder))), false},
		"a compaction":         {c, ending(standin.User(standin.Text("CRITICAL: Respond with TEXT ONLY."))), false},
		"a resumption":         {c, ending(standin.User(standin.Text("This session is being continued from"))), false},
		"a forced tool":        {c, edited(func(conv *standin.Conversation) { conv.Choice = "Read" }), false},
		"a test of the model":  {c, edited(func(conv *standin.Conversation) { conv.MaxTokens = 1 }), false},
		"structured output": {c, edited(func(conv *standin.Conversation) {
			conv.Extra = map[string]any{"output_config": map[string]any{"format": map[string]any{"type": "json_schema", "schema": map[string]any{"type": "object"}}}}
		}), false},
		"a subagent":         {c.With("X-Claude-Code-Agent-Id", "1"), withTools("Read"), false},
		"Codex's subagent":   {c.With("X-Codex-Turn-Metadata", `{"request_kind":"turn","thread_source":"subagent"}`), withTools("Read"), false},
		"Codex's compaction": {c.With("X-Codex-Turn-Metadata", `{"request_kind":"compaction"}`), withTools("Read"), false},
		"opencode's title":   {c.With("User-Agent", "opencode/1.19.5"), hello(), false},
		"off by header":      {c.With("X-Sanctum-Banner", "OFF"), withTools("Read"), false},
		"off for the agent":  {c.With("X-Sanctum-Agent", "quiet"), withTools("Read"), false},
	} {
		got := r.send(q.client, q.conv).wantSeated("b", "a=no_key")
		equal(t, "banner for "+name, got.Text() != "words", q.banner)
	}
}
