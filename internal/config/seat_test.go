package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"proxyd/internal/llm"
)

func TestURLs(t *testing.T) {
	const local, vertex = "provider: local, api_base: ", "https://aiplatform.googleapis.com/v1/projects/p/locations/global"
	for want, forms := range map[string][]string{
		"http://localhost:8080/v1/chat/completions": {
			local + "'http://localhost:8080'", local + "'http://localhost:8080/'", local + "'http://localhost:8080/v1'", local + "'http://localhost:8080/v1/'",
			local + "'localhost:8080'", local + "'HTTP://LocalHost:8080'", local + "'http://localhost:8080/v1/chat/completions'", local + "' localhost:8080/v1/models '",
		},
		"http://[::1]:8080/v1/chat/completions":         {local + "'[::1]:8080'"},
		"http://10.0.0.5/v1/chat/completions":           {local + "10.0.0.5"},
		"https://example.com/api/v4/chat/completions":   {local + "example.com/api/v4"},
		"https://example.com/chat/completions":          {local + "example.com/chat/completions"},
		"https://example.com/x/v1/chat/completions?a=1": {local + "'example.com/x?a=1'"},
		"https://api.anthropic.com/v1/messages":         {"provider: anthropic", "provider: anthropic, api_base: api.anthropic.com/v1/messages"},
		"https://api.openai.com/v1/responses":           {"provider: openai", "provider: OpenAI, api_base: api.openai.com/v1/chat/completions"},
		"https://openrouter.ai/api/v1/chat/completions": {"provider: openrouter", "provider: openrouter, api_base: openrouter.ai/api/v1"},
		"https://api.x.ai/v1/chat/completions":          {"provider: xai"},
		"https://api.deepseek.com/v1/chat/completions":  {"provider: deepseek"},
		"https://api.deepseek.com/anthropic/v1/messages": {
			"provider: deepseek, dialect: messages", "provider: anthropic, api_base: api.deepseek.com/anthropic",
		},
		"http://127.0.0.1:11434/v1/chat/completions": {"provider: ollama, context_window: 9"},
		"https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse": {
			"provider: gemini", "provider: gemini, api_model: models/m", "provider: gemini, api_base: generativelanguage.googleapis.com/v1beta/",
			"provider: gemini, api_base: 'generativelanguage.googleapis.com/v1beta/models/x:streamGenerateContent?alt=sse'",
		},
		"https://generativelanguage.googleapis.com/v1beta/openai/chat/completions": {"provider: gemini, dialect: chat"},
		"https://r.openai.azure.com/openai/v1/responses": {
			"provider: azure, api_base: r.openai.azure.com", "provider: azure, api_base: r.openai.azure.com/openai/v1/",
		},
		"https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=1": {
			"provider: azure, api_base: 'r.openai.azure.com/openai/deployments/d?api-version=1'",
		},
		"https://bedrock-mantle.r.api.aws/openai/v1/chat/completions": {"provider: bedrock, api_base: bedrock-mantle.r.api.aws"},
		"https://bedrock-mantle.r.api.aws/anthropic/v1/messages":      {"provider: bedrock, api_base: bedrock-mantle.r.api.aws, api_model: anthropic.claude-opus-5"},
		vertex + "/publishers/google/models/m:streamGenerateContent?alt=sse": {
			"provider: vertex, api_base: '" + vertex + "'", "provider: vertex, api_base: '" + vertex + "/publishers/google/models/x:generateContent'",
		},
		vertex + "/publishers/anthropic/models/claude-opus-5:streamRawPredict": {"provider: vertex, api_model: claude-opus-5, api_base: '" + vertex + "'"},
	} {
		for _, keys := range forms {
			s := seatOf(t, "name: m, "+keys)
			same(t, keys, s.URL(s.Wire(s.Model, Messages, false).Dialect, GenerateStream, s.Model).String(), want)
		}
	}
}

func TestACallersModelNameStaysInItsSegment(t *testing.T) {
	s := seatOf(t, "name: '*', provider: gemini")
	same(t, "URL", s.URL(Gemini, Generate, "../files?x#y").RequestURI(), "/v1beta/models/..%2Ffiles%3Fx%23y:generateContent")
}

func TestHostToolsByFlagAndPort(t *testing.T) {
	for keys, want := range map[string][2]bool{
		"'localhost:3456'": {true, true}, "'https://far.example:6543/v1'": {true, true},
		"'localhost:4200'": {}, "'localhost:34567'": {}, "'localhost:13456'": {}, "'localhost/3456'": {},
		"'localhost:3456', host_tools: false": {}, "'localhost:4200', host_tools: true": {true, false},
	} {
		s := seatOf(t, "name: a, provider: local, api_base: "+keys)
		same(t, keys, [2]bool{s.HostTools, s.HostToolsByPort}, want)
	}
}

func TestWhoseCredential(t *testing.T) {
	for _, c := range []struct{ keys, env, key, forwards string }{
		{"provider: anthropic", "", "", "messages"},
		{"provider: openai", "", "", "chat responses"},
		{"provider: gemini", "", "", "gemini"},
		{"provider: xai", "", "", ""},
		{"provider: anthropic", "ANTHROPIC_API_KEY=k", "k", ""},
		{"provider: anthropic, forward_auth: true", "ANTHROPIC_API_KEY=k", "k", "messages chat responses gemini"},
		{"provider: anthropic, forward_auth: false", "", "", ""},
		{"provider: anthropic, api_key: own", "ANTHROPIC_API_KEY=k", "own", ""},
		{"provider: anthropic, api_key_env: UNSET", "ANTHROPIC_API_KEY=k", "", ""},
		{"provider: anthropic, headers: {x-api-key: own}", "ANTHROPIC_API_KEY=k", "", ""},
		{"provider: anthropic, api_base: example.com", "", "", ""},
		{"provider: anthropic, api_base: example.com", "ANTHROPIC_API_KEY=k", "", ""},
		{"provider: anthropic, api_base: api.anthropic.com.example.com", "ANTHROPIC_API_KEY=k", "", ""},
		{"provider: anthropic, api_base: 'http://api.anthropic.com'", "ANTHROPIC_API_KEY=k", "", ""},
		{"provider: azure, api_base: r.openai.azure.com", "AZURE_API_KEY=k", "k", ""},
		{"provider: ollama, context_window: 9", "OLLAMA_API_KEY=k", "", ""},
		{"provider: local, api_base: 'localhost:1'", "LOCAL_API_KEY=k", "", ""},
	} {
		s := seatOf(t, "name: a, "+c.keys, c.env)
		forwards := slices.DeleteFunc(Dialects(), func(d string) bool { return !s.ForwardsAuth(d) })
		same(t, c.keys+" with "+c.env, []string{s.Key.Value.Reveal(), strings.Join(forwards, " ")}, []string{c.key, c.forwards})
	}
}

func TestWhoIsSparedTheBillingLine(t *testing.T) {
	const other = "provider: local, dialect: messages, api_base: 'localhost:1'"
	for keys, want := range map[string]bool{
		"provider: anthropic, api_key: k": false, "provider: anthropic, api_base: gateway.example": false,
		other: true, other + ", forward_auth: true": false, other + ", quirks: {refuses: []}": false,
		"provider: deepseek, dialect: messages": true, "provider: bedrock, api_base: bedrock-mantle.r.api.aws": true,
	} {
		s := seatOf(t, "name: 'claude-*', "+keys)
		same(t, keys, s.Wire("claude-opus-5", Messages, false).Quirks.Refused(llm.RefusesBillingLine), want)
	}
}

func TestModelQuirks(t *testing.T) {
	const sampling = "top_p_with_temperature prefill temperature top_p top_k"
	const reasoner = "temperature top_p top_k presence_penalty frequency_penalty stop n"
	for _, c := range []struct{ provider, model, thinking, refuses string }{
		{"anthropic", "claude-3-5-haiku-20241022", "disabled", ""},
		{"anthropic", "claude-opus-4-20250514", "enabled disabled", ""},
		{"anthropic", "claude-sonnet-4-6", "adaptive enabled disabled", "top_p_with_temperature prefill"},
		{"anthropic", "us.anthropic.claude-opus-4-7-v1:0", "adaptive disabled", sampling},
		{"anthropic", "claude-fable-5", "adaptive", sampling},
		{"anthropic", "claude-fable-5-1", "adaptive", sampling + " forced_tool"},
		{"anthropic", "claude-opus-5-5", "adaptive", sampling + " forced_tool"},
		{"anthropic", "claude-sonnet-7", "adaptive between_tools", sampling + " forced_tool"},
		{"openai", "gpt-4o", "", ""},
		{"openai", "o3-mini", "effort", reasoner},
		{"openai", "gpt-5.4", "effort", reasoner + " tool_effort"},
		{"openrouter", "openai/gpt-5.4", "object", ""},
		{"xai", "grok-4-0709", "", "top_k presence_penalty frequency_penalty stop"},
		{"deepseek", "deepseek-v4", "toggle", "top_k"},
		{"gemini", "gemini-2.5-pro", "budget", ""},
		{"gemini", "gemini-3.5-flash", "level budget", ""},
		{"gemini", "gemini-4-neon", "level", "presence_penalty frequency_penalty prefill temperature top_p top_k"},
	} {
		q := seatOf(t, "name: '*', provider: "+c.provider).Wire(c.model, Messages, false).Quirks
		same(t, c.model, []string{strings.Join(q.Thinking, " "), strings.Join(q.Refuses, " ")}, []string{c.thinking, c.refuses})
	}
}

func TestOpenAISpeaksChatToChatClientsWhereItCan(t *testing.T) {
	for model, want := range map[string][]string{
		"gpt-5.5": {Chat, Chat, Responses}, "gpt-6-astra": {Chat, Responses, Responses}, "gpt-5-codex": {Responses, Responses, Responses},
	} {
		for _, name := range []string{"'*'", model} {
			s := seatOf(t, "provider: openai, name: "+name)
			same(t, name+" "+model, []string{s.Wire(model, Chat, false).Dialect, s.Wire(model, Chat, true).Dialect, s.Wire(model, Messages, false).Dialect}, want)
		}
	}
}

func TestKeyHeaders(t *testing.T) {
	for keys, want := range map[string]string{
		"anthropic": "X-Api-Key: ", "gemini": "X-Goog-Api-Key: ", "openrouter, dialect: messages": "Authorization: Bearer ",
		"azure, api_base: x": "Api-Key: ", "azure, api_base: x, quirks: {key_header: authorization}": "Authorization: Bearer ",
		"vertex, api_base: x": "Authorization: Bearer ",
	} {
		w := seatOf(t, "name: a, provider: "+keys).Wire("a", Messages, false)
		same(t, keys, w.KeyHeader+": "+w.KeyPrefix, want)
	}
}

func TestTheOrderOfQuirks(t *testing.T) {
	const local = "provider: local, api_base: x, "
	for keys, want := range map[string]string{
		local + "dialect: messages":                                                    "32000 [billing_line] [adaptive enabled disabled] true",
		"provider: deepseek":                                                           "0 [top_k] [toggle] false",
		"provider: deepseek, api_model: grok-4":                                        "0 [top_k presence_penalty frequency_penalty stop] [] false",
		"provider: openrouter, api_model: x-ai/grok-4":                                 "0 [] [object] false",
		"provider: openrouter, dialect: messages, api_model: anthropic/claude-3-haiku": "4096 [billing_line] [disabled] false",
		"provider: anthropic, api_model: claude-3-haiku, quirks: {server: mlx}":        "32000 [named_tool] [] true",
		"provider: xai, quirks: {server: llama.cpp}":                                   "0 [top_k named_tool] [effort] false",
		"provider: xai, quirks: {refuses: SEED, default_max_tokens: 7, server: mlx}":   "7 [seed] [] false",
		"provider: anthropic, quirks: {counts_tokens: no, thinking: []}":               "32000 [] [] false",
	} {
		s := seatOf(t, "name: m, "+keys)
		q := s.Wire(s.Model, Messages, false).Quirks
		same(t, keys, fmt.Sprint(q.DefaultMaxTokens, q.Refuses, q.Thinking, q.CountsTokens), want)
	}
}

func TestEvenEmptyQuirksCountAsTheSeatsOwn(t *testing.T) {
	for keys, want := range map[string]bool{"": false, ", quirks: {}": true} {
		same(t, keys, seatOf(t, "name: m, provider: xai"+keys).Wire("m", Chat, false).Overridden, want)
	}
}

func TestNoneClearsAQuirk(t *testing.T) {
	q := seatOf(t, "name: m, provider: deepseek, quirks: {reasoning_replay: None}").Wire("m", Chat, false).Quirks
	same(t, "reasoning_replay", q.ReasoningReplay, "")
	q = seatOf(t, "name: claude-opus-5, provider: vertex, api_base: x, quirks: {body_version: none}").Wire("claude-opus-5", Chat, false).Quirks
	same(t, "body_version", q.BodyVersion, "")
}

func BenchmarkWireOfAStarSeat(b *testing.B) {
	s := mustParse(b, builtIn).Seat("claude-*")
	for b.Loop() {
		s.Wire("claude-opus-5-5", Messages, true)
	}
}
