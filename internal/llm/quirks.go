package llm

import "slices"

// Quirks is what one model on one server needs, as data: dialects read it and never ask who the provider is.
// The tags of a field make it a key of the catalogue, of a seat's quirks and of the config's schema.
type Quirks struct {
	KeyHeader        string      `yaml:"key_header" doc:"The header that carries the key"`
	MaxTokensField   string      `yaml:"max_tokens_field" choices:"max_tokens max_completion_tokens" doc:"Chat's name for the output limit"`
	DefaultMaxTokens int64       `yaml:"default_max_tokens" doc:"The output limit of a translated request that has none"`
	Refuses          []string    `yaml:"refuses" doc:"What the model rejects" choices:"temperature top_p top_k seed presence_penalty frequency_penalty stop parallel_tool_calls stream_options n top_p_with_temperature prefill forced_tool named_tool tool_effort billing_line"`
	Thinking         []string    `yaml:"thinking" doc:"The ways of asking for reasoning that the model takes" choices:"adaptive enabled disabled between_tools effort object toggle level budget"` // best first
	Efforts          []string    `yaml:"efforts" doc:"The levels of effort that the model takes" choices:"none minimal low medium high xhigh max"`
	ReasoningReplay  string      `yaml:"reasoning_replay" choices:"reasoning_content reasoning none" doc:"The Chat field in which past reasoning must return"` // when empty, only signed reasoning returns
	Media            []MediaKind `yaml:"media" doc:"The kinds of file that the seat takes" choices:"image image_url document document_url audio video file"`
	SchemaField      string      `yaml:"schema_field" choices:"parametersJsonSchema parameters" doc:"Gemini's field for a tool's schema"`
	BodyVersion      string      `yaml:"body_version" doc:"Sent as anthropic_version in the body; none clears it"` // the model is then named only in the URL

	SystemAnywhere          bool `yaml:"system_anywhere" doc:"Takes system messages after the first turn"`
	FunctionToolsOnly       bool `yaml:"function_tools_only" doc:"Lacks the custom and namespaced tools of Responses"`
	OutputExcludesReasoning bool `yaml:"output_excludes_reasoning" doc:"Chat's completion_tokens leaves reasoning out"`
	Stateless               bool `yaml:"stateless" doc:"Keeps no history to refer to"`
	CacheMarkers            bool `yaml:"cache_markers" doc:"Add cache markers to translated Messages requests"`
	UnsignedThinking        bool `yaml:"unsigned_thinking" doc:"Issues and takes thinking blocks with no signature"`
	CountsTokens            bool `yaml:"counts_tokens" doc:"Has its dialect's route for counting tokens"`
}

// What Quirks.Refuses may list beside the names of Params.
const (
	RefusesStop         = "stop"
	RefusesSerialCalls  = "parallel_tool_calls"
	RefusesUsageRequest = "stream_options"
	RefusesChoiceCount  = "n" // in Chat, even when it asks for one choice
	RefusesBothSamplers = "top_p_with_temperature"
	RefusesPrefill      = "prefill"      // a history that ends on the assistant's turn
	RefusesForcedTool   = "forced_tool"  // any tool choice that demands a call
	RefusesNamedTool    = "named_tool"   // a named choice, which becomes a required call of the only tool offered
	RefusesToolEffort   = "tool_effort"  // in Chat, any effort but none beside tools
	RefusesBillingLine  = "billing_line" // in Messages, the line that Claude Code changes in each request, which defeats a prefix cache
)

// What Quirks.Thinking may list.
const (
	ThinkingAdaptive     = "adaptive"      // Messages
	ThinkingEnabled      = "enabled"       // Messages, with budget_tokens
	ThinkingDisabled     = "disabled"      // Messages
	ThinkingBetweenTools = "between_tools" // Messages, the nearest to off on some models
	ThinkingEffort       = "effort"        // Chat's reasoning_effort, Responses' reasoning.effort
	ThinkingObject       = "object"        // Chat's reasoning object, as OpenRouter has it
	ThinkingToggle       = "toggle"        // Chat's thinking.type, as DeepSeek has it
	ThinkingLevel        = "level"         // Gemini's thinkingLevel
	ThinkingBudget       = "budget"        // Gemini's thinkingBudget
)

// Refused reports whether Refuses lists the name.
func (q *Quirks) Refused(name string) bool { return slices.Contains(q.Refuses, name) }

// Thinks reports whether Thinking lists the way.
func (q *Quirks) Thinks(way string) bool { return slices.Contains(q.Thinking, way) }

// Effort returns the level nearest to want that the target takes, or "" if it takes none, and notes any change.
func (t *Fit) Effort(want string) string {
	if want == "" || slices.Contains(t.Quirks.Efforts, want) {
		return want
	}
	levels := Efforts()
	at := slices.Index(levels, want)
	for distance := 1; at >= 0 && distance < len(levels); distance++ {
		for _, i := range []int{at + distance, at - distance} {
			if i >= 0 && i < len(levels) && slices.Contains(t.Quirks.Efforts, levels[i]) {
				t.Dropped.Add("effort(" + want + "->" + levels[i] + ")")
				return levels[i]
			}
		}
	}
	t.Dropped.Add("effort")
	return ""
}
