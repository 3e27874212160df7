package responses

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// ParseCount implements llm.TokenCounter. The route takes an ordinary request.
func (d Dialect) ParseCount(r *llm.Request) error { return d.ParseRequest(r) }

// WriteCount implements llm.TokenCounter.
func (Dialect) WriteCount(w *rawjson.Writer, tokens int64) {
	w.Lit(`{"object":"response.input_tokens","input_tokens":`).Int(tokens).Lit(`}`)
}
