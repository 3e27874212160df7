package gemini

import (
	"fmt"
	"net/http"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteError writes an error in Google's shape.
func (Dialect) WriteError(w *rawjson.Writer, e *llm.Error) {
	message := e.Message
	if o := e.Overflow; o != nil {
		message = fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d). %s", o.Tokens, o.Limit, message)
	}
	w.Lit(`{"error":{"code":`).Int(int64(e.Status)).Lit(`"message":`).String(message).Lit(`"status":`).String(statusName(e.Status)).Lit(`}}`)
}

func statusName(status int) string {
	switch status {
	case http.StatusUnauthorized:
		return "UNAUTHENTICATED"
	case http.StatusForbidden:
		return "PERMISSION_DENIED"
	case http.StatusNotFound:
		return "NOT_FOUND"
	case http.StatusPaymentRequired, http.StatusTooManyRequests:
		return "RESOURCE_EXHAUSTED"
	case http.StatusInternalServerError:
		return "INTERNAL"
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return "DEADLINE_EXCEEDED"
	}
	if status < http.StatusInternalServerError {
		return "INVALID_ARGUMENT"
	}
	return "UNAVAILABLE"
}
