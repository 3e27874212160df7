package llm

import "slices"

// Quirks is what one model on one server needs, as data. Package config fills it from its tables and
// the seat's own overrides; dialects read it and never ask who the provider is.
type Quirks struct {
	// MaxTokensField names Chat's output limit: max_tokens or max_completion_tokens.
	MaxTokensField string
	// DefaultMaxTokens is sent when a translated request has no limit, to a seat that requires one or has a tiny default.
	DefaultMaxTokens int64
	// Refuses lists what the model rejects: a Param's name, or one of the Refuses constants.
	Refuses []string
	// Thinking lists the ways of asking for reasoning that the model takes, best first: the Thinking constants.
	Thinking []string
	// Efforts lists the levels of effort that the model takes.
	Efforts []string
	// ReasoningReplay names the Chat field in which assistant turns must return their reasoning text,
	// reasoning_content or reasoning. When empty, only signed reasoning returns.
	ReasoningReplay string
	// Media lists the kinds of file that the seat takes.
	Media []MediaKind
	// SchemaField names Gemini's field for a tool's schema: parametersJsonSchema, or the narrower parameters.
	SchemaField string
	// BodyVersion, when set, is sent as anthropic_version in the body, and the model is named only in the URL.
	BodyVersion string

	SystemAnywhere          bool // takes system messages after the first turn
	FunctionToolsOnly       bool // speaks Responses but lacks custom and namespaced tools
	OutputExcludesReasoning bool // Chat's completion_tokens leaves reasoning out
	Stateless               bool // keeps no history to refer to
	CacheMarkers            bool // translated Messages requests get cache_control markers
	UnsignedThinking        bool // issues and takes thinking blocks without a signature
	CountsTokens            bool // has its dialect's route for counting tokens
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
func (t *Target) Effort(want string) string {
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
