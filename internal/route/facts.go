package route

import (
	"net/http"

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
	// OAuth is set when the request says that its login is a subscription's.
	OAuth bool
	// Project is the directory that the client works in, if known.
	Project string
	Header  http.Header
	Task    Task
}

// Task is what is known of the prompt that a request follows from. It is zero outside a session.
type Task struct {
	ID    string
	Spent llm.Micros
	// Diverts has an entry for each ladder on which a failure has moved the task.
	Diverts []Divert
}

// Divert is a task's move from the resolved seat or pool to another candidate.
type Divert struct {
	From string
	To   Seating
}

// Seating names a candidate across requests and reloads.
type Seating struct {
	Seat, Model string
	Key         int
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
