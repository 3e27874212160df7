package route

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// Facts is what the gates know of a request.
type Facts struct {
	Request   *llm.Request
	Operation llm.Operation
	Dialect   string // the client's
	Survey    translate.Survey
	// Session is the client's own name for the conversation, if it gives one.
	Session string
	// Side is set for a request that the client makes for its own purposes, whose answer no person reads as it stands.
	Side bool
}

// Caller is who asks, and on what terms. Each term comes from the agent's entry or from a header.
type Caller struct {
	Name  string
	Agent *config.Agent
	// HasLogin is set when it brought a credential of its own, which a seat may be sent.
	HasLogin bool

	OwnsTools  bool
	Private    bool
	NoFallback bool
	NoBanner   bool
}
