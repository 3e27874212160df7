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
	Kind    Kind
	// Fresh is set when the request ends on a prompt, rather than on a tool's result or a client's notice.
	Fresh bool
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
	// CommitAtEnd holds a stream until it has ended and passed every check.
	CommitAtEnd bool
}
