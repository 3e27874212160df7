package config

import (
	"strconv"
	"strings"

	"proxyd/internal/llm"
)

// modelRule is what a family of models needs from some version on. Later rules lie over earlier ones,
// and a model newer than the table gets the rules of the newest that it knows.
type modelRule struct {
	names []Glob
	since int // 100 × major + minor
	layer
	needs responsesNeed
}

// responsesNeed says when a provider that has both of OpenAI's dialects serves a model only in Responses.
type responsesNeed int

const (
	chatServesAll responsesNeed = iota
	responsesForTools
	responsesAlways
)

func (r *modelRule) covers(id modelID) bool {
	return id.version >= r.since && matchesAny(r.names, id.name)
}

func modelRules() []modelRule {
	const (
		adaptive, enabled, disabled = llm.ThinkingAdaptive, llm.ThinkingEnabled, llm.ThinkingDisabled
		maxCompletionTokens         = "max_completion_tokens"
	)
	type q = llm.Quirks
	words := func(words ...string) []string { return append([]string{}, words...) }
	rule := func(dialects []string) func(Glob, int, q) modelRule {
		return func(name Glob, since int, set q) modelRule {
			return modelRule{names: []Glob{name}, since: since, layer: layer{in: dialects, set: set}}
		}
	}
	claude, openAI, gemini := rule(in(Messages)), rule(in(Chat, Responses)), rule(in(Gemini))
	reasoner := q{
		MaxTokensField: maxCompletionTokens, Thinking: words(llm.ThinkingEffort),
		Refuses: words("temperature", "top_p", "top_k", "presence_penalty", "frequency_penalty", llm.RefusesStop, llm.RefusesChoiceCount),
	}
	return []modelRule{
		claude("claude-3*", 300, q{DefaultMaxTokens: 4096}),
		claude("claude-*", 300, q{Thinking: words(disabled), Efforts: words()}),
		claude("claude-3*", 305, q{DefaultMaxTokens: 8192}),
		claude("claude-*", 307, q{DefaultMaxTokens: defaultOutputLimit, Thinking: words(enabled, disabled)}),
		claude("claude-*", 401, q{Refuses: words(llm.RefusesBothSamplers)}),
		claude("claude-opus-*", 405, q{Efforts: efforts("low", "high")}),
		claude("claude-*", 406, q{Thinking: words(adaptive, enabled, disabled), Efforts: words("low", "medium", "high", "max"), Refuses: words(llm.RefusesPrefill)}),
		claude("claude-*", 407, q{Thinking: words(adaptive, disabled), Efforts: efforts("low", "max"), Refuses: words("temperature", "top_p", "top_k")}),
		claude("claude-fable-*", 500, q{Thinking: words(adaptive)}),
		claude("claude-fable-*", 501, q{Refuses: words(llm.RefusesForcedTool)}),
		claude("claude-opus-*", 505, q{Thinking: words(adaptive), Refuses: words(llm.RefusesForcedTool)}),
		claude("claude-sonnet-*", 505, q{Thinking: words(adaptive, llm.ThinkingBetweenTools), Refuses: words(llm.RefusesForcedTool)}),

		openAI("gpt-3*", 0, q{Thinking: words(), Efforts: words()}),
		openAI("gpt-4*", 0, q{Thinking: words(), Efforts: words()}),
		{names: []Glob{"o1*", "o3*", "o4*"}, layer: layer{in: in(Chat, Responses), set: reasoner}},
		openAI("gpt-*", 500, reasoner),
		openAI("gpt-*", 500, q{Efforts: efforts("minimal", "high")}),
		openAI("gpt-*", 501, q{Efforts: words("none", "low", "medium", "high")}),
		openAI("gpt-*", 502, q{Efforts: words("none", "low", "medium", "high", "xhigh")}),
		openAI("gpt-*", 504, q{Refuses: words(llm.RefusesToolEffort)}),
		openAI("gpt-*", 600, q{Efforts: efforts("low", "max")}),
		{names: []Glob{"gpt-*"}, since: 506, needs: responsesForTools}, // in Chat, tools would cost it the reasoning that it does by default
		{names: []Glob{"gpt-*-codex*", "gpt-*-pro*", "o1-pro*", "o3-pro*"}, needs: responsesAlways},
		openAI("grok-*", 400, q{Thinking: words(), Efforts: words(), Refuses: words("presence_penalty", "frequency_penalty", llm.RefusesStop)}),

		gemini("gemini-*", 100, q{Thinking: words()}),
		gemini("gemini-*", 205, q{Thinking: words(llm.ThinkingBudget)}),
		gemini("gemini-*flash*", 205, q{Efforts: efforts("none", "high")}),
		gemini("gemini-*", 300, q{Thinking: words(llm.ThinkingLevel, llm.ThinkingBudget), Efforts: words("low", "high")}),
		gemini("gemini-*", 301, q{Efforts: efforts("low", "high")}),
		gemini("gemini-*flash*", 300, q{Efforts: efforts("minimal", "high")}),
		gemini("gemini-*", 400, q{Thinking: words(llm.ThinkingLevel), Efforts: efforts("low", "high")}),
		gemini("gemini-*neon*", 400, q{Refuses: words("presence_penalty", "frequency_penalty", llm.RefusesPrefill)}),
		gemini("gemini-*neon*", 400, q{Refuses: words("temperature", "top_p", "top_k")}), // it ignores them, and the caller should know
	}
}

// modelID is an upstream id as the rules see it: us.anthropic.claude-opus-4-7-v1 is claude-opus-4-7-v1, version 407.
type modelID struct {
	name    string
	version int // 0 if it has none
}

func parseModelID(model string) modelID {
	name := strings.ToLower(model[strings.LastIndexByte(model, '/')+1:])
	for _, vendor := range []string{"anthropic.", "openai."} {
		if _, rest, ok := strings.Cut(name, vendor); ok {
			name = rest
		}
	}
	// A version is one digit, and perhaps one or two more after a . or a -. Longer numbers are dates and sizes.
	id := modelID{name: name}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-.@:", r) }) {
		n, err := strconv.Atoi(word)
		switch {
		case id.version > 0:
			if err == nil && len(word) <= 2 {
				id.version += n
			}
			return id
		case err == nil && len(word) == 1:
			id.version = 100 * n
		}
	}
	return id
}
