package llm

import (
	"slices"

	"proxyd/internal/rawjson"
)

// ChoiceMode says whether the model must call a tool.
type ChoiceMode uint8

// The modes.
const (
	ChoiceUnset ChoiceMode = iota
	ChoiceAuto
	ChoiceNone
	ChoiceRequired
	ChoiceNamed
)

// Choice is the request's tool choice.
type Choice struct {
	Mode      ChoiceMode
	Name      rawjson.Str // for ChoiceNamed: the tool's Label
	Namespace rawjson.Str
	// Allowed narrows the tools to those with these Labels. It is empty in the plain form.
	Allowed []rawjson.Str
}

// NamedChoiceNote names, among the changes, what RefusesNamedTool does to a choice.
const NamedChoiceNote = "tool_choice(named->required)"

// Forced reports whether an answer without a call breaks the request.
func (c *Choice) Forced() bool { return c.Mode >= ChoiceRequired }

// Param indexes the sampling parameters that more than one dialect has.
type Param uint8

// The parameters.
const (
	Temperature Param = iota
	TopP
	TopK
	Seed
	PresencePenalty
	FrequencyPenalty
	NumParams
)

// String is the parameter's name in Quirks.Refuses and in notes.
func (p Param) String() string {
	return [...]string{"temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty"}[p]
}

// ReasoningMode says whether the client wants the model to reason.
type ReasoningMode uint8

// The modes.
const (
	ReasoningUnset ReasoningMode = iota
	ReasoningOff
	ReasoningOn
)

// ReasoningRequest is how much reasoning the client asked for. Any of it may be unset.
type ReasoningRequest struct {
	Mode    ReasoningMode
	Effort  string // one of Efforts
	Budget  int64  // tokens
	Visible bool   // the client asked to see the reasoning or its summary
	Imposed bool   // it stands in for what the client wrote, which Patch must replace
}

// Efforts lists the levels of effort, least first.
func Efforts() []string { return []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} }

// effortBudgets pairs each of Efforts with a token budget, for seats that take only the other form.
func effortBudgets() []int64 { return []int64{0, 1024, 2048, 8192, 16384, 24576, 32768} }

// Level returns the effort that stands for the request, or "" if it leaves that to the model.
func (r ReasoningRequest) Level() string {
	switch {
	case r.Mode == ReasoningOff:
		return "none"
	case r.Effort != "" || r.Budget <= 0:
		return r.Effort
	case r.Budget <= 4096:
		return "low"
	case r.Budget < 16384:
		return "medium"
	}
	return "high"
}

// Wanted reports whether the request asks for some reasoning, of a stated amount or not.
func (r ReasoningRequest) Wanted() bool {
	level := r.Level()
	return level != "none" && (level != "" || r.Mode == ReasoningOn)
}

// Tokens returns the budget that stands for the request, or 0 if it leaves that to the model.
func (r ReasoningRequest) Tokens() int64 {
	if i := slices.Index(Efforts(), r.Effort); r.Budget <= 0 && i >= 0 {
		return effortBudgets()[i]
	}
	return max(r.Budget, 0)
}
