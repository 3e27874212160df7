package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachFormOfAnAddress(t *testing.T) {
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
		"https://api.groq.com/openai/v1/chat/completions":      {"provider: groq", "provider: groq, api_base: api.groq.com/openai/v1"},
		"https://api.deepinfra.com/v1/openai/chat/completions": {"provider: deepinfra"},
		"https://api.z.ai/api/coding/paas/v4/chat/completions": {"provider: zai-coding"},
		"https://api.z.ai/api/anthropic/v1/messages":           {"provider: zai, dialect: messages"},
		"https://api.minimax.io/anthropic/v1/messages":         {"provider: minimax"},
		"https://r.openai.azure.com/anthropic/v1/messages":     {"provider: azure, api_base: r.openai.azure.com, api_model: claude-opus-5"},
		"http://127.0.0.1:11434/v1/chat/completions":           {"provider: ollama, context_window: 9"},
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
		"https://bedrock-mantle.r.api.aws/v1/chat/completions":   {"provider: bedrock, api_base: bedrock-mantle.r.api.aws"},
		"https://bedrock-mantle.r.api.aws/anthropic/v1/messages": {"provider: bedrock, api_base: bedrock-mantle.r.api.aws, api_model: anthropic.claude-opus-5"},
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

func TestEachModelsQuirks(t *testing.T) {
	const older, sampling = "root_union system_message", " top_p_with_temperature prefill temperature top_p top_k"
	const reasoner = "temperature top_p top_k presence_penalty frequency_penalty stop n"
	for _, c := range []struct{ provider, model, thinking, refuses string }{
		{"anthropic", "claude-3-5-haiku-20241022", "disabled", older},
		{"anthropic", "claude-opus-4-20250514", "enabled disabled", older},
		{"anthropic", "claude-sonnet-4-6", "adaptive enabled disabled", older + " top_p_with_temperature prefill"},
		{"anthropic", "us.anthropic.claude-opus-4-7-v1:0", "adaptive disabled", older + sampling},
		{"anthropic", "claude-fable-5", "adaptive", "root_union" + sampling},
		{"anthropic", "claude-fable-5-1", "adaptive", "root_union" + sampling + " forced_tool"},
		{"anthropic", "claude-opus-5-5", "adaptive", "root_union" + sampling + " forced_tool"},
		{"anthropic", "claude-sonnet-5-5", "adaptive between_tools", "root_union" + sampling + " forced_tool"},
		{"anthropic", "claude-mythos-5-1", "adaptive", "root_union" + sampling + " forced_tool"},
		{"anthropic", "claude-sonnet-7", "adaptive", "root_union" + sampling + " forced_tool"},
		{"openai", "gpt-4o", "", ""},
		{"openai", "o3-mini", "effort", reasoner},
		{"openai", "gpt-5.4", "effort", reasoner + " tool_effort"},
		{"openrouter", "openai/gpt-5.4", "object", ""},
		{"xai", "grok-4-0709", "", "top_k presence_penalty frequency_penalty stop"},
		{"deepseek", "deepseek-v4", "toggle effort", "top_k thinking_with_forced_tool json_schema"},
		{"gemini", "gemini-2.5-pro", "budget", ""},
		{"gemini", "gemini-3.5-flash", "level budget", ""},
		{"gemini", "gemini-4-neon", "level", "prefill presence_penalty frequency_penalty temperature top_p top_k"},
	} {
		q := seatOf(t, "name: '*', provider: "+c.provider).Wire(c.model, Messages, false).Quirks
		same(t, c.model, []string{strings.Join(q.Thinking, " "), strings.Join(q.Refuses, " ")}, []string{c.thinking, c.refuses})
	}
}

func TestQuirksLieInOrder(t *testing.T) {
	const local = "provider: local, api_base: x, "
	for keys, want := range map[string]string{
		local + "dialect: messages":                    "32000 [billing_line] [adaptive enabled disabled] true",
		"provider: deepseek":                           "0 [top_k thinking_with_forced_tool json_schema] [toggle effort] false",
		"provider: groq, api_model: grok-4":            "0 [top_k presence_penalty frequency_penalty stop] [] false",
		"provider: openrouter, api_model: x-ai/grok-4": "0 [] [object] false",
		"provider: openrouter, dialect: messages, api_model: anthropic/claude-3-haiku": "4096 [root_union system_message billing_line] [disabled] false",
		"provider: anthropic, api_model: claude-3-haiku, quirks: {server: mlx}":        "32000 [root_union system_message named_tool] [] true",
		"provider: xai, quirks: {server: llama.cpp}":                                   "0 [top_k named_tool] [effort] false",
		"provider: xai, quirks: {refuses: SEED, default_max_tokens: 7, server: mlx}":   "7 [seed] [] false",
		"provider: anthropic, quirks: {counts_tokens: no, thinking: []}":               "32000 [] [] false",
	} {
		s := seatOf(t, "name: m, "+keys)
		q := s.Wire(s.Model, Messages, false).Quirks
		same(t, keys, fmt.Sprint(q.DefaultMaxTokens, q.Refuses, q.Thinking, q.CountsTokens), want)
	}
}

func TestTheLevelsOfEffort(t *testing.T) {
	for keys, want := range map[string]string{
		"openai, api_model: gpt-5.6": "none low medium high xhigh max",
		"xai, api_model: grok-4.3":   "none low medium high", "xai, api_model: grok-9": "low medium high",
		"xai, api_model: grok-build-0.1": "", "xai, api_model: grok-4.20": "",
		"bedrock, api_base: x, api_model: xai.grok-4-0709": "",
		"gemini, api_model: gemini-3.5-flash":              "minimal low medium high", "gemini, api_model: gemini-3.8-flash": "low medium high",
		"vllm, api_model: Qwen/Qwen3.8-27B":                   "low medium xhigh",
		"ollama, context_window: 9, api_model: 'qwen3.8:27b'": "low medium xhigh none",
		"vllm, effort: max":                                   "low medium high max",
		"openai, api_model: gpt-5, effort: max":               "minimal low medium high",
	} {
		s := seatOf(t, "name: m, provider: "+keys)
		same(t, keys, strings.Join(s.Wire(s.Model, Messages, false).Quirks.Efforts, " "), want)
	}
}

func TestAStarSeatFindsEachModelsRoute(t *testing.T) {
	s := seatOf(t, "name: '*', provider: bedrock, api_base: bedrock-mantle.r.api.aws")
	for model, want := range map[string]string{
		"openai.gpt-oss-120b-1:0": "/v1/chat/completions", "new.unheard-of-9": "/v1/chat/completions", "google.gemma-3-27b-it": "/v1/chat/completions",
		"google.gemma-4-31b": "/openai/v1/chat/completions", "xai.grok-4.3": "/openai/v1/chat/completions",
		"openai.gpt-5.5": "/openai/v1/responses", "anthropic.claude-opus-5-6": "/anthropic/v1/messages",
	} {
		same(t, model, s.URL(s.Wire(model, Chat, true).Dialect, Generate, model).Path, want)
	}
}

func TestFurtherRoutes(t *testing.T) {
	s := seatOf(t, "name: m, provider: openai")
	same(t, "paths", []string{s.URL(Chat, Completions, "m").Path, s.URL(Responses, Compact, "m").Path, s.URL(Responses, CountTokens, "m").Path},
		[]string{"/v1/completions", "/v1/responses/compact", "/v1/responses/input_tokens"})
	same(t, "in other dialects", s.URL(Gemini, Compact, "m") == nil && s.URL(Chat, CountTokens, "m") == nil, true)
}
