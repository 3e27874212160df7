package config

import (
	"strings"

	"proxyd/internal/llm"
)

// provider is one value of a seat's provider key.
type provider struct {
	name string
	// dialect is the default. A provider that defaults to Responses also speaks Chat, to Chat clients.
	dialect string
	// origin is the default api_base. A provider without one has an example of it.
	origin, example string
	// family matches the ids of its models, for a first config.
	family string
	// hosts are the provider's own, which get its key variable.
	hosts []Glob
	// paths gives the path of a dialect's API, for an api_base that has none.
	paths map[string]string
	// ownDialects are those of the vendor's own clients, whose credentials are for this provider.
	ownDialects []string
	quirks      []layer

	bills            bool
	truncates        bool // drops history silently, so the seat must state its window
	claudeAsMessages bool // serves claude-* models in Messages
	adaptsRequests   bool // fits Chat and Responses requests to the model itself
	publishers       bool // has Vertex AI's URLs
}

func providers() []provider {
	const topK = "top_k"
	inline := []llm.MediaKind{llm.Image, llm.Document}
	cloudPaths := map[string]string{Messages: "/anthropic", Chat: "/openai", Responses: "/openai"}
	openAIChat := layer{in: in(Chat), set: llm.Quirks{
		MaxTokensField: "max_completion_tokens", SystemAnywhere: true, Refuses: []string{topK},
		Media: []llm.MediaKind{llm.Image, llm.ImageURL, llm.Document, llm.Audio},
	}}
	return []provider{
		{
			name: "anthropic", family: "claude-*", dialect: Messages, origin: "https://api.anthropic.com", hosts: []Glob{"api.anthropic.com"},
			ownDialects: in(Messages), bills: true,
		},
		{
			name: "openai", family: "gpt-*", dialect: Responses, origin: "https://api.openai.com", hosts: []Glob{"api.openai.com", "*.api.openai.com"},
			ownDialects: in(Chat, Responses), bills: true, quirks: []layer{openAIChat},
		},
		{
			name: "gemini", family: "gemini-*", dialect: Gemini, origin: "https://generativelanguage.googleapis.com", hosts: []Glob{"generativelanguage.googleapis.com"},
			paths: map[string]string{Chat: "/v1beta/openai"}, ownDialects: in(Gemini), bills: true,
			quirks: []layer{{in: in(Chat), set: llm.Quirks{Refuses: []string{topK}}}},
		},
		{
			name: "openrouter", family: "*/*", dialect: Chat, origin: "https://openrouter.ai", hosts: []Glob{"openrouter.ai", "*.openrouter.ai"},
			paths: map[string]string{Messages: "/api", Chat: "/api", Responses: "/api"}, bills: true, adaptsRequests: true,
			quirks: []layer{
				{keyHeader: bearerHeader, noCounting: true, set: llm.Quirks{Stateless: true}},
				{in: in(Chat), set: llm.Quirks{
					SystemAnywhere: true, Thinking: []string{llm.ThinkingObject}, Efforts: efforts("none", "xhigh"),
					Media: []llm.MediaKind{llm.Image, llm.ImageURL, llm.Document, llm.DocumentURL, llm.Audio},
				}},
			},
		},
		{
			name: "xai", family: "grok-*", dialect: Chat, origin: "https://api.x.ai", hosts: []Glob{"api.x.ai", "*.api.x.ai"}, bills: true,
			quirks: []layer{
				{keyHeader: bearerHeader, noCounting: true, set: llm.Quirks{FunctionToolsOnly: true, Refuses: []string{topK}}},
				{in: in(Chat), set: llm.Quirks{SystemAnywhere: true, OutputExcludesReasoning: true}},
			},
		},
		{
			name: "deepseek", family: "deepseek-*", dialect: Chat, origin: "https://api.deepseek.com", hosts: []Glob{"api.deepseek.com"},
			paths: map[string]string{Messages: "/anthropic"}, bills: true,
			quirks: []layer{
				{noCounting: true, set: llm.Quirks{FunctionToolsOnly: true, Stateless: true, UnsignedThinking: true, Refuses: []string{topK}}},
				{in: in(Chat), set: llm.Quirks{ReasoningReplay: "reasoning_content", Thinking: []string{llm.ThinkingToggle}}},
			},
		},
		{
			name: "ollama", dialect: Chat, origin: "http://127.0.0.1:11434", hosts: []Glob{"ollama.com"}, truncates: true,
			quirks: []layer{{keyHeader: bearerHeader, noCounting: true, set: llm.Quirks{
				FunctionToolsOnly: true, Stateless: true, UnsignedThinking: true,
				Refuses: []string{llm.RefusesNamedTool}, Media: []llm.MediaKind{llm.Image},
			}}},
		},
		{
			name: "azure", dialect: Responses, example: "https://RESOURCE.openai.azure.com",
			hosts: []Glob{"*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"}, paths: cloudPaths, bills: true,
			quirks: []layer{openAIChat, {in: in(Chat, Responses), keyHeader: "Api-Key"}},
		},
		{
			name: "bedrock", dialect: Chat, example: "https://bedrock-mantle.us-east-1.api.aws",
			hosts: []Glob{"bedrock-mantle.*.api.aws"}, paths: cloudPaths, bills: true, claudeAsMessages: true,
			quirks: []layer{
				{keyHeader: bearerHeader, noCounting: true},
				{in: in(Messages), set: llm.Quirks{Media: inline}},
				{in: in(Chat), set: llm.Quirks{MaxTokensField: "max_completion_tokens", Refuses: []string{topK}}},
			},
		},
		{
			name: "vertex", dialect: Gemini, example: "https://aiplatform.googleapis.com/v1/projects/PROJECT/locations/global",
			hosts: []Glob{"aiplatform.googleapis.com", "*-aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com"},
			bills: true, claudeAsMessages: true, publishers: true,
			quirks: []layer{
				{keyHeader: bearerHeader},
				{in: in(Messages), noCounting: true, set: llm.Quirks{BodyVersion: "vertex-2023-10-16", Media: inline}},
			},
		},
		{name: "local", dialect: Chat, example: "http://127.0.0.1:8080"},
	}
}

func providerNames(presets []provider) []string {
	names := make([]string, len(presets))
	for i := range presets {
		names[i] = presets[i].name
	}
	return names
}

// servers are the profiles that quirks.server names.
func servers() map[string][]layer {
	images := []llm.MediaKind{llm.Image, llm.ImageURL}
	return map[string][]layer{
		"llama.cpp": {{set: llm.Quirks{
			FunctionToolsOnly: true, Stateless: true, UnsignedThinking: true, Refuses: []string{llm.RefusesNamedTool}, Media: images,
		}}},
		"vllm": {{keyHeader: bearerHeader, set: llm.Quirks{FunctionToolsOnly: true, Stateless: true, UnsignedThinking: true, Media: images}}},
		"mlx": {{set: llm.Quirks{
			DefaultMaxTokens: defaultOutputLimit, Refuses: []string{llm.RefusesNamedTool}, Thinking: []string{}, Media: []llm.MediaKind{},
		}}},
	}
}

// KeyVariable returns the environment variable in which a provider's key is looked for.
func KeyVariable(provider string) string { return strings.ToUpper(provider) + "_API_KEY" }
