package llm

import (
	"slices"
	"strings"
)

// Quirks is what one model on one server needs, as data: dialects read it and never ask who the provider is.
// The tags of a field make it a key of the catalogue, of a seat's quirks and of the config's schema.
type Quirks struct {
	KeyHeader        string      `yaml:"key_header" doc:"The header that carries the key"`
	MaxTokensField   string      `yaml:"max_tokens_field" choices:"max_tokens max_completion_tokens" doc:"Chat's name for the output limit"`
	DefaultMaxTokens int64       `yaml:"default_max_tokens" doc:"The output limit of a translated request that has none"`
	MaxOutput        int64       `yaml:"max_output" doc:"The output ceiling of the model's family, for a seat with no other"`
	SessionField     string      `yaml:"session_field" doc:"The field of Chat or Responses that names the conversation; none clears it"`
	RefusedBetas     []string    `yaml:"refused_betas" doc:"The starts of the anthropic-beta flags that it rejects"`
	RenamedBetas     []string    `yaml:"renamed_betas" doc:"START=FLAG: the anthropic-beta flag to send in place of one with that start"`
	Refuses          []string    `yaml:"refuses" doc:"What the model rejects" choices:"temperature top_p top_k seed presence_penalty frequency_penalty stop parallel_tool_calls stream_options n top_p_with_temperature prefill forced_tool named_tool tool_effort billing_line cache_control system_message user_after_tool text_after_result thinking_with_forced_tool json_schema root_union unsigned_call free_call_id"`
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
	CacheMarkers            bool `yaml:"cache_markers" doc:"Caches a prompt only when the request asks, so proxyd asks"`
	WebSearch               bool `yaml:"web_search" doc:"Has a web search of its own"`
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

	RefusesCacheMarkers    = "cache_control"
	RefusesSystemMessage   = "system_message"    // in Messages, one within the history
	RefusesUserAfterTool   = "user_after_tool"   // anything but the assistant's turn straight after a tool's result
	RefusesTextAfterResult = "text_after_result" // in Gemini, a turn that goes on after its results
	RefusesForcedThinking  = "thinking_with_forced_tool"
	RefusesAnswerSchema    = "json_schema"   // it still has a JSON mode
	RefusesRootUnion       = "root_union"    // in Messages, anyOf, oneOf or allOf at the root of a tool's schema
	RefusesUnsignedCall    = "unsigned_call" // in Chat, a past call without Google's signature
	RefusesFreeCallID      = "free_call_id"  // one that is not nine letters and digits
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

// AllowsEffort reports whether Efforts lists the level, or lists none. A model that does not allow "none" must reason.
func (q *Quirks) AllowsEffort(level string) bool {
	return len(q.Efforts) == 0 || slices.Contains(q.Efforts, level)
}

// Caches reports whether proxyd should ask the seat to cache the prompt.
func (q *Quirks) Caches() bool { return q.CacheMarkers && !q.Refused(RefusesCacheMarkers) }

// Beta returns the anthropic-beta flag to send in place of the caller's, or "" for none.
func (q *Quirks) Beta(flag string) string {
	for _, pair := range q.RenamedBetas {
		if start, renamed, ok := strings.Cut(pair, "="); ok && strings.HasPrefix(flag, start) {
			flag = renamed
		}
	}
	if q.RefusedBeta(flag) {
		return ""
	}
	return flag
}

// RefusedBeta reports whether RefusedBetas lists the start of the flag.
func (q *Quirks) RefusedBeta(flag string) bool {
	return slices.ContainsFunc(q.RefusedBetas, func(start string) bool { return strings.HasPrefix(flag, start) })
}

// LacksBeta reports whether a feature's flag is refused, of whatever date. The body may then not use the feature.
func (q *Quirks) LacksBeta(feature string) bool {
	return slices.ContainsFunc(q.RefusedBetas, func(start string) bool { return strings.HasPrefix(feature, start) || strings.HasPrefix(start, feature) })
}
