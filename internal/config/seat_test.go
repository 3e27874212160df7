package config

import (
	"slices"
	"strings"
	"testing"

	"proxyd/internal/llm"
)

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
		same(t, c.keys+" with "+c.env, []string{s.Keys[0].Value.Reveal(), strings.Join(forwards, " ")}, []string{c.key, c.forwards})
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
