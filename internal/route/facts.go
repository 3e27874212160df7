package route

import (
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// Embeddings is the Facts.Dialect of a request for vectors.
const Embeddings = "embeddings"

// Facts is what the gates know of a request.
type Facts struct {
	Request *llm.Request
	Dialect string // the client's
	Survey  translate.Survey
	// Session is the client's own name for the conversation, if it gives one.
	Session string
}

// FactsOf surveys a request.
func FactsOf(r *llm.Request, dialect, session string) Facts {
	return Facts{Request: r, Dialect: dialect, Survey: translate.SurveyOf(r), Session: session}
}

// Caller is who asks, and on what terms. Each term comes from the agent's entry or from a header.
type Caller struct {
	Name  string
	Agent *config.Agent

	OwnsTools  bool
	Private    bool
	NoFallback bool
	NoBanner   bool
}

// State gives a snapshot of a seat as it stands for this caller.
type State func(config.Target) SeatState

// SeatState is what can change about a seat between requests. The zero value is a seat that is ready.
type SeatState struct {
	KeyProblem   string
	CoolingUntil time.Time // zero unless it is cooling now
	CoolingCause llm.Cause
	Full         bool
}
