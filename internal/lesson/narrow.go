package lesson

import (
	"slices"

	"proxyd/internal/llm"
)

// circumstance is something else in a request that a refusal may hang on, as in "thinking may not be enabled when
// tool_choice forces tool use".
type circumstance struct {
	words []string
	holds func(*llm.Request) bool
}

func circumstances() []circumstance {
	return []circumstance{
		{[]string{"tool_choice", "toolchoice", "forced", "forces"}, func(r *llm.Request) bool { return r.Choice.Forced() }},
		{[]string{"tools", "tool", "function", "functions"}, func(r *llm.Request) bool { return len(r.Tools) > 0 }},
		{[]string{"response_format", "json_schema", "structured", "json"}, func(r *llm.Request) bool { return r.Format.Kind != llm.FormatText }},
		{[]string{"thinking", "reasoning", "reasoning_effort"}, func(r *llm.Request) bool {
			return r.Reasoning.Mode == llm.ReasoningOn && r.Reasoning.Level() != "none"
		}},
		{[]string{"stream", "streaming"}, func(r *llm.Request) bool { return r.Stream }},
		{[]string{"budget_tokens", "thinking_budget"}, func(r *llm.Request) bool { return r.MaxTokens <= r.Reasoning.Tokens() }},
	}
}

// narrow keeps the lesson to requests that are like the refused one in each circumstance that the error names.
func (l *Lesson) narrow(c *llm.Complaint, refused *llm.Request) {
	for _, named := range slices.DeleteFunc(circumstances(), func(other circumstance) bool { return !c.Names(other.words...) }) {
		held, apply := named.holds(refused), l.apply
		l.apply = func(s *Sent) bool { return named.holds(s.Request) == held && apply(s) }
	}
}
