package messages

import (
	"fmt"
	"net/http"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteError implements llm.ClientSide.
func (Dialect) WriteError(w *rawjson.Writer, e *llm.Error) {
	message := e.Message
	if e.Overflow != nil {
		message = fmt.Sprintf("prompt is too long: %d tokens > %d maximum. %s", e.Overflow.Tokens, e.Overflow.Limit, message)
	}
	w.Lit(`{"type":"error","error":{"type":`).String(errorType(e.Status)).Lit(`"message":`).String(message).Lit(`}}`)
}

func errorType(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "authentication_error"
	case http.StatusPaymentRequired:
		return "billing_error"
	case http.StatusForbidden:
		return "permission_error"
	case http.StatusNotFound:
		return "not_found_error"
	case http.StatusRequestEntityTooLarge:
		return "request_too_large"
	case http.StatusTooManyRequests:
		return "rate_limit_error"
	case http.StatusGatewayTimeout:
		return "timeout_error"
	case llm.StatusOverloaded:
		return "overloaded_error"
	}
	if status < http.StatusInternalServerError {
		return "invalid_request_error"
	}
	return "api_error"
}
