package lesson

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
)

// level is the effort that the request or the seat asks for, "on" for reasoning at no stated effort, or "".
func (s *Sent) level() string {
	level := cmp.Or(s.Fit.SeatEffort, s.Request.Reasoning.Level())
	if level == "" && s.Request.Reasoning.Mode == llm.ReasoningOn {
		return "on"
	}
	return level
}

// effort goes by steps: to the levels that the error offers, to no stated effort, and to no word of reasoning at all.
func effort(c *llm.Complaint, s *Sent) (*Lesson, bool) {
	aboutEffort := c.Names("effort", "reasoning_effort", "reasoningeffort", "thinking_level", "thinkinglevel") ||
		c.Names("output_config") && !c.Names("format", "schema") // Messages keeps both there
	aboutThinking := c.Names("thinking", "think", "reasoning", "thinkingconfig", "thinking_config", "thinking_budget", "thinkingbudget", "budget_tokens") ||
		c.Names("encrypted") && c.Names("include", "supported") // a request to reason also asks for the reasoning in that form
	level, q := s.level(), s.Fit.Quirks
	if !aboutEffort && !aboutThinking || level == "" || !s.Fit.Verbatim && len(q.Thinking)+len(q.Efforts) == 0 {
		return nil, false
	}
	// A refusal to reason says nothing of a request not to, and the reverse.
	covers := func(other string) bool { return other != "" && (other == "none") == (level == "none") }
	sent := (&llm.Fit{Quirks: q}).Effort(level)
	offered := slices.DeleteFunc(llm.Efforts(), func(other string) bool { return other == sent || other == "none" || !c.Names(other) })
	if c.Names(sent) || len(offered) > 0 {
		covers = func(other string) bool { return other == level }
	}
	if lower := slices.IndexFunc(offered, func(other string) bool { return rank(other) > rank(sent) }); lower > 0 {
		offered = offered[:lower] // a request is lowered, and raised only if it must be
	}
	l := &Lesson{What: "effort"}
	var change func(*llm.Quirks)
	switch {
	case sent != "" && len(offered) > 0 && !slices.Equal(offered, q.Efforts):
		l.Config, change = quirksLine("efforts", offered), func(q *llm.Quirks) { q.Efforts = offered }
	case sent != "" && aboutEffort:
		l.Config, change = quirksLine("efforts", nil), func(q *llm.Quirks) { q.Efforts = nil }
	default:
		l.What, l.Config, change = "thinking", "quirks: {thinking: [], efforts: []}", func(q *llm.Quirks) { q.Thinking, q.Efforts = nil, nil }
	}
	l.apply = func(s *Sent) bool { return covers(s.level()) && s.changeQuirks(change) }
	return l, s.Fit.SeatEffort == ""
}

func rank(level string) int { return slices.Index(llm.Efforts(), level) }
