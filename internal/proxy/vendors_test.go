package proxy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/standin"
)

// preset is a seat that leaves its dialect and path to its provider.
type preset struct {
	provider, model string
	speaks          standin.Dialect
	keys            string
}

func (p preset) String() string { return p.provider + " " + p.model }

func (p preset) standin(t *testing.T) *standin.Seat {
	s, err := standin.Start(p.speaks, say("from a"))
	must(t, err)
	t.Cleanup(s.Close)
	s.Imitate(standin.Vendor(p.provider))
	return s
}

// start serves the preset as the seat a. The rig fails the test if that refuses anything.
func (p preset) start(t *testing.T) *rig {
	s := p.standin(t)
	r := start(t, fmt.Sprintf("models: [{name: a, provider: %s, api_model: %q, api_base: %q, api_key: k, %s}]", p.provider, p.model, s.URL, p.keys))
	r.a, r.seats = s, []*standin.Seat{s}
	return r
}

// wantRefused shows that the vendor would not have taken the conversation without proxyd.
func (p preset) wantRefused(t *testing.T, conv standin.Conversation) {
	t.Helper()
	conv.Model = p.model
	got, err := standin.Client{Dialect: p.speaks, URL: p.standin(t).URL}.Send(t.Context(), conv)
	must(t, err)
	equal(t, "the status without proxyd", got.Status, http.StatusBadRequest)
}

func with(conv standin.Conversation, fields string) standin.Conversation {
	conv.Extra = json.RawMessage("{" + fields + "}")
	return conv
}

func loopThen(turns ...standin.Turn) standin.Conversation {
	conv := withTools("peek")
	conv.Turns = append(conv.Turns, standin.Assistant(standin.Call("toolu_01abcdefghijkl", "peek", `{}`)))
	conv.Turns = append(conv.Turns, turns...)
	return conv
}

func TestAnyClientGetsPastAVendorsRules(t *testing.T) {
	t.Parallel()
	result := standin.Result("toolu_01abcdefghijkl", "ok")
	reminded := loopThen(standin.User(result, standin.Text("A reminder.")))
	prefilled, forced, union, long := hello(), withTools("peek"), hello(), hello()
	prefilled.Turns = append(prefilled.Turns, standin.Assistant(standin.Text("Half")))
	forced.Choice, long.MaxTokens = "peek", 128000
	union.Tools = []standin.Tool{{Name: "t", Schema: `{"type":"object","anyOf":[{"properties":{"a":{"type":"string"}}},{"required":["b"]}]}`}}
	for _, c := range []struct {
		seat preset
		conv standin.Conversation
		sent string
	}{
		{preset{"vertex", "gemini-3.8-flash", standin.Gemini, ""}, reminded, "A reminder."},
		{preset{"gemini", "gemini-3.8-flash", standin.Gemini, ""}, prefilled, "Continue from"},
		{preset{"gemini", "gemini-3.8-flash", standin.Gemini, ""}, long, "65536"},
		{preset{"gemini", "gemini-3.8-flash", standin.Chat, "dialect: chat"}, reminded, "skip_thought_signature"},
		{preset{"mistral", "devstral-small-latest", standin.Chat, ""}, reminded, "A reminder."},
		{preset{"vllm", "mistralai/Magistral-Small", standin.Chat, ""}, reminded, "A reminder."},
		{preset{"openrouter", "mistralai/codestral-2508", standin.Chat, ""}, reminded, "A reminder."},
		{preset{"deepseek", "deepseek-v4", standin.Chat, ""}, forced, `"thinking":{"type":"disabled"}`},
		{preset{"anthropic", "claude-opus-5-6", standin.Messages, ""}, union, `"properties":{"a":{"type":"string"}}`},
		{preset{"bedrock", "xai.grok-4.3", standin.Chat, ""}, hello(), "Hello."},
	} {
		t.Run(c.seat.String(), func(t *testing.T) {
			t.Parallel()
			c.seat.wantRefused(t, c.conv)
			r := c.seat.start(t)
			if c.conv.Choice != "" {
				r.a.Play(standin.Say(standin.Call("c", c.conv.Choice, `{}`)))
			}
			for _, client := range []standin.Dialect{standin.Messages, standin.Chat, standin.Responses, standin.Gemini} {
				r.send(r.client(client), c.conv).wantSeated("a", "")
				contains(t, string(r.a.Last().Body), c.sent)
			}
		})
	}
}

func TestFieldsThatAVendorRefusesAreFitted(t *testing.T) {
	t.Parallel()
	const (
		off    = `"thinking":{"type":"disabled"}`
		schema = `"response_format":{"type":"json_schema","json_schema":{"name":"n","schema":{"type":"object","properties":{"n":{"maximum":5}}}}}`
		system = `"messages":[{"role":"user","content":"Hi."},{"role":"system","output_config":{"effort":"low"},"content":[{"type":"text","text":"Mind."},` +
			`{"type":"tool_addition","tool":{"definition":{"name":"late","input_schema":{"type":"object"}}}}]}]`
		broken = `"messages":[{"role":"user","content":"Hi."},{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"f","arguments":"{\"a\":"}}]},` +
			`{"role":"tool","tool_call_id":"c","content":"no"}]`
		brokenItems = `"input":[{"role":"user","content":"Hi."},{"type":"function_call","call_id":"c","name":"f","arguments":"[1"},{"type":"function_call_output","call_id":"c","output":"no"}]`
		link        = `"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://example.com/a.PNG?v=1"}}]}]`
		thought     = `"messages":[{"role":"user","content":"Hi."},{"role":"assistant","content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm."}]},{"type":"text","text":"Yes."}]},{"role":"user","content":"So?"}]`
	)
	messages, chat, responses, gemini := standin.Messages, standin.Chat, standin.Responses, standin.Gemini
	for _, c := range []struct {
		seat                preset
		client              standin.Dialect
		fields, sent, named string
	}{
		{preset{"anthropic", "claude-sonnet-5-6", messages, ""}, messages, off, `"output_config":{"effort":"low"}`, "effort(none->low)"},
		{preset{"anthropic", "claude-mythos-5-1", messages, ""}, chat, off, `"output_config":{"effort":"low"}`, "effort(none->low)"},
		{preset{"gemini", "gemini-3.8-flash", gemini, ""}, messages, off, `"thinkingLevel":"LOW"`, "effort(none->low)"},
		{preset{"gemini", "gemini-3.7-flash", gemini, ""}, gemini, `"generationConfig":{"thinkingConfig":{"thinkingLevel":"MINIMAL"}}`, `"thinkingLevel":"LOW"`, "effort(minimal->low)"},
		{preset{"openrouter", "openai/gpt-6.3", chat, ""}, chat, `"reasoning":{"enabled":false}`, `"reasoning":{"effort":"low"}`, "effort(none->low)"},
		{preset{"openrouter", "anthropic/claude-haiku-4.5", chat, ""}, messages, off, `"reasoning":{"enabled":false}`, ""},
		{preset{"ollama", "qwen3.8:27b", chat, "context_window: 9999"}, messages, off, `"reasoning_effort":"none"`, ""},
		{preset{"llama.cpp", "Qwen3.8-27B", chat, ""}, chat, `"reasoning_effort":"high"`, `"reasoning_effort":"xhigh"`, "effort(high->xhigh)"},
		{preset{"xai", "grok-build-0.1", chat, ""}, chat, `"reasoning_effort":"high"`, "Hello.", "thinking"},
		{preset{"xai", "grok-4.3", chat, ""}, responses, `"reasoning":{"effort":"high"}`, `"reasoning_effort":"high"`, ""},
		{preset{"deepseek", "deepseek-v4", chat, ""}, responses, `"reasoning":{"effort":"high"}`, `"reasoning_effort":"high"`, ""},
		{preset{"deepseek", "deepseek-v4", chat, "mend: false"}, chat, schema, `{"type":"json_object"}`, "json_schema(as an instruction)"},
		{preset{"deepseek", "deepseek-v4", chat, "mend: false"}, messages, `"output_config":{"format":{"schema":{"title":"T"}}}`, `nothing else: {\"title\":\"T\"}`, "json_schema(as an instruction)"},
		{preset{"anthropic", "claude-opus-5-6", messages, ""}, chat, schema, `It must also fit {\"maximum\":5}`, "schema(bounds described)"},
		{preset{"anthropic", "claude-sonnet-4-6", messages, ""}, messages, system, `"tools":[{"name":"late"`, "system_message(as user text)"},
		{preset{"vertex", "claude-opus-5-6", messages, ""}, messages, `"context_management":{"edits":[]}`, "vertex-2023-10-16", "context_management"},
		{preset{"vertex", "gemini-3.8-flash", gemini, ""}, chat, link, `"mimeType":"image/png"`, ""},
		{preset{"llama.cpp", "m", chat, ""}, chat, broken, `_raw`, "broken_arguments"},
		{preset{"llama.cpp", "m", chat, ""}, responses, brokenItems, `_raw`, "broken_arguments"},
		{preset{"llama.cpp", "a", chat, ""}, chat, broken, `_raw`, "broken_arguments"},
		{preset{"openai", "gpt-5.6", responses, "dialect: responses"}, chat, broken, `_raw`, "broken_arguments"},
		{preset{"anthropic", "claude-opus-5-6", messages, ""}, chat, broken, `_raw`, "broken_arguments"},
		{preset{"gemini", "gemini-3.8-flash", gemini, ""}, chat, broken, `_raw`, "broken_arguments"},
		{preset{"anthropic", "claude-opus-5-6", messages, ""}, chat, thought, "Yes.", "reasoning"},
		{preset{"llama.cpp", "m", chat, "max_tokens: 2000"}, chat, `"max_tokens":30000,"max_completion_tokens":1`, `"max_tokens":2000`, "max_tokens(30000->2000)"},
	} {
		t.Run(c.seat.String(), func(t *testing.T) {
			t.Parallel()
			conv := with(hello(), c.fields)
			if c.client == c.seat.speaks {
				c.seat.wantRefused(t, conv)
			}
			r := c.seat.start(t)
			got := r.send(r.client(c.client), conv).wantSeated("a", "")
			contains(t, string(r.a.Last().Body), c.sent)
			contains(t, got.sanctum("Dropped"), c.named)
		})
	}
}

func TestACloudGetsOnlyTheBetaFlagsThatItKnows(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"vertex", "bedrock"} {
		r := preset{provider, "claude-opus-5-6", standin.Messages, ""}.start(t)
		r.send(r.client(standin.Messages).With("Anthropic-Beta", "oauth-2025-04-20,advanced-tool-use-2025-11-20,new-2027"), hello()).wantSeated("a", "")
		equal(t, provider, r.a.Last().Header.Get("Anthropic-Beta"), "tool-search-tool-2025-10-19,new-2027")
	}
}

func TestClaudeThroughOpenRouterIsCached(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, _ string) {
		for model, markers := range map[string]int{"anthropic/claude-opus-5.6": 1, "openai/gpt-6.3": 0} {
			r := preset{"openrouter", model, standin.Chat, ""}.start(t)
			r.send(r.client(d).With("Session-Id", "s-1"), hello()).wantSeated("a", "")
			equal(t, model+": markers", strings.Count(string(r.a.Last().Body), `"cache_control"`), markers)
			contains(t, string(r.a.Last().Body), `"session_id":"s-1"`)
		}
	})
	r := preset{"openrouter", "anthropic/claude-opus-5.6", standin.Chat, ""}.start(t)
	r.send(r.chat, with(hello(), `"messages":[{"role":"user","content":[{"type":"text","text":"Hi.","cache_control":{"type":"ephemeral"}}]}]`))
	equal(t, "markers beside the client's own", strings.Count(string(r.a.Last().Body), `"cache_control"`), 1)
}

func TestALoneWebSearchUsesTheSeatsOwn(t *testing.T) {
	t.Parallel()
	searches := map[standin.Dialect]string{
		standin.Messages:  `"tools":[{"type":"web_search_20250305","name":"web_search","allowed_domains":["go.dev"]}],"tool_choice":{"type":"tool","name":"web_search"}`,
		standin.Responses: `"tools":[{"type":"web_search"}]`, standin.Chat: `"web_search_options":{}`, standin.Gemini: `"tools":[{"googleSearch":{}}]`,
	}
	for seat, sent := range map[preset]string{
		{"openai", "gpt-5-codex", standin.Responses, ""}:       `"tools":[{"type":"web_search"`,
		{"azure", "gpt-5-codex", standin.Responses, ""}:        `"tools":[{"type":"web_search"`,
		{"gemini", "gemini-3.8-flash", standin.Gemini, ""}:     `"tools":[{"googleSearch":{}}]`,
		{"openrouter", "z-ai/glm-5.2", standin.Chat, ""}:       `"plugins":[{"id":"web"`,
		{"anthropic", "claude-opus-5-6", standin.Messages, ""}: `"tools":[{"type":"web_search_20250305"`,
		{"xai", "grok-4.3", standin.Responses, ""}:             `"tools":[{"type":"web_search"`,
	} {
		r := seat.start(t)
		for client, fields := range searches {
			if client == seat.speaks || seat.provider == "xai" && client == standin.Chat { // these pass untranslated
				continue
			}
			r.send(r.client(client), with(hello(), fields)).wantSeated("a", "")
			contains(t, string(r.a.Last().Body), sent)
			equal(t, "the domain is passed on", strings.Contains(string(r.a.Last().Body), "go.dev"), client == standin.Messages)
		}
	}
	r := start(t, ladder("$chat"))
	contains(t, r.send(r.client(standin.Messages), with(hello(), searches[standin.Messages])).sanctum("Route-Why"), "cannot_carry")
}

func TestAModelNeverSeenGetsAnAnswer(t *testing.T) {
	t.Parallel()
	conv := with(withTools("Read"), `"thinking":{"type":"adaptive"},"output_config":{"effort":"high"}`)
	for _, seat := range []preset{
		{"anthropic", "claude-lyric-9-2", standin.Messages, ""}, {"openai", "zephyr", standin.Responses, ""}, {"gemini", "gemini-9-quark", standin.Gemini, ""},
		{"bedrock", "new.unheard-of-1", standin.Chat, ""}, {"groq", "unheard/of", standin.Chat, ""}, {"minimax", "MiniMax-M9", standin.Messages, ""},
	} {
		r := seat.start(t)
		r.send(r.client(standin.Messages), conv).wantSeated("a", "")
		contains(t, strings.ToLower(string(r.a.Last().Body)), `"high"`)
	}
}

func TestASeatSetsItsOwnEffortAndFields(t *testing.T) {
	t.Parallel()
	const keys = ", effort: high, extra_body: {temperature: null, generationConfig: {temperature: null}, metadata: {user_id: u, gone: null}}"
	low := map[standin.Dialect]string{
		standin.Messages: `"output_config":{"effort":"low"},"thinking":{"type":"disabled"},"temperature":1`, standin.Chat: `"reasoning_effort":"low","temperature":1`,
		standin.Responses: `"reasoning":{"effort":"low"},"temperature":1`, standin.Gemini: `"generationConfig":{"thinkingConfig":{"thinkingLevel":"LOW"}}`,
	}
	for seat, sent := range map[standin.Dialect]string{
		standin.Messages: `"output_config":{"effort":"high"}`, standin.Chat: `"reasoning_effort":"high"`,
		standin.Responses: `"reasoning":{"effort":"high"`, standin.Gemini: `"thinkingLevel":"HIGH"`,
	} {
		r := start(t, ladder("$"+string(seat)+keys)) // the seat's id is its name, so a client of its dialect addresses it as it is
		r.a.Lenient()
		for client, fields := range low {
			for _, conv := range []standin.Conversation{hello(), with(hello(), fields)} {
				r.send(r.client(client), conv).wantSeated("a", "")
				body := string(r.a.Last().Body)
				contains(t, body, sent)
				contains(t, body, `"metadata":{"user_id":"u"}`)
				lacks(t, body, "temperature")
				lacks(t, body, "disabled")
				lacks(t, strings.ToLower(body), `"low"`)
			}
		}
	}
}
