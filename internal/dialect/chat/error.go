package chat

import (
	"fmt"
	"net/http"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteError implements llm.ClientSide.
func (Dialect) WriteError(w *rawjson.Writer, e *llm.Error) {
	w.Lit(`{"error":{"message":`)
	if o := e.Overflow; o != nil {
		w.String(strings.TrimSpace(fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens. "+
			"Please reduce the length of the messages. %s", o.Limit, o.Tokens, e.Message)))
		w.Lit(`"type":"invalid_request_error","param":"messages","code":"context_length_exceeded"}}`)
		return
	}
	w.String(e.Message)
	switch {
	case e.Code != "":
		w.Lit(`"type":"invalid_request_error","param":null,"code":`).String(e.Code).Lit(`}}`)
	case e.Status == http.StatusUnauthorized:
		w.Lit(`"type":"authentication_error","param":null,"code":"invalid_api_key"}}`)
	case e.Status == http.StatusForbidden:
		w.Lit(`"type":"permission_error","param":null,"code":null}}`)
	case e.Status == http.StatusNotFound:
		w.Lit(`"type":"invalid_request_error","param":null,"code":"model_not_found"}}`)
	case e.Status == http.StatusTooManyRequests:
		w.Lit(`"type":"rate_limit_error","param":null,"code":"rate_limit_exceeded"}}`)
	case e.Status >= http.StatusBadRequest && e.Status < http.StatusInternalServerError:
		w.Lit(`"type":"invalid_request_error","param":null,"code":null}}`)
	default:
		w.Lit(`"type":"server_error","param":null,"code":null}}`)
	}
}
