package responses

import (
	"cmp"
	"fmt"
	"net/http"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteError writes OpenAI's error body.
func (Dialect) WriteError(w *rawjson.Writer, e *llm.Error) {
	writeErrorObject(w.Lit(`{"error":`), e, errorCode(e))
	w.Lit(`}`)
}

func writeErrorObject(w *rawjson.Writer, e *llm.Error, code string) {
	w.Lit(`{"message":`).String(errorMessage(e)).Lit(`"type":`).String(errorType(e.Status)).Lit(`"param":null,"code":`)
	if code == "" {
		w.Lit(`null}`)
	} else {
		w.String(code).Lit(`}`)
	}
}

func errorMessage(e *llm.Error) string {
	if e.Overflow == nil {
		return e.Message
	}
	return fmt.Sprintf("Your input exceeds the context window of this model: %d tokens, and the maximum context length is %d tokens. %s",
		e.Overflow.Tokens, e.Overflow.Limit, e.Message)
}

func errorType(status int) string {
	switch {
	case status == http.StatusTooManyRequests:
		return "rate_limit_error"
	case status >= http.StatusInternalServerError:
		return "server_error"
	}
	return "invalid_request_error"
}

func errorCode(e *llm.Error) string {
	switch {
	case e.Code != "":
		return e.Code
	case e.Overflow != nil:
		return "context_length_exceeded"
	case e.Status == http.StatusUnauthorized:
		return "invalid_api_key"
	case e.Status == http.StatusTooManyRequests:
		return "rate_limit_exceeded"
	case e.Status >= http.StatusInternalServerError:
		return "server_error"
	}
	return ""
}

// streamCode is the code of a failed response, which must have one. It stands in for the status:
// Codex stops at invalid_prompt as it does at a 400, and retries after server_error.
func streamCode(e *llm.Error) string { return cmp.Or(errorCode(e), "invalid_prompt") }
