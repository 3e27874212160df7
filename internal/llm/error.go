package llm

import (
	"fmt"
	"net/http"
)

// Error is an error for the client, which each dialect writes in its own shape.
type Error struct {
	Status  int // the HTTP status that it has, or would have had before the stream began
	Message string
	// Code is a seat's own name for a refusal, by which a client knows not to retry. A dialect may have no place for it.
	Code string
	// Overflow is set when the prompt fits no seat. Clients compact their history only on their own
	// vendor's wording and code, so the dialect puts those first and Message after.
	Overflow *Overflow
}

// Overflow gives the sizes of a prompt that is too long, in tokens. Tokens exceeds Limit.
type Overflow struct{ Tokens, Limit int64 }

func (e *Error) Error() string { return e.Message }

// Invalid is the error for a request that is the caller's mistake.
func Invalid(format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)}
}
