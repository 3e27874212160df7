// Package messages speaks Anthropic's Messages API, to clients and to seats.
package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Dialect is the Messages API. It is also an llm.TokenCounter.
type Dialect struct{}

// Name implements llm.Dialect.
func (Dialect) Name() string { return "messages" }

// Naming implements llm.SeatSide.
func (Dialect) Naming() llm.Naming {
	return llm.Naming{MaxToolName: 128, MaxCallID: 256, PlainIDs: true}
}

// ParseCount implements llm.TokenCounter. The route takes an ordinary request.
func (d Dialect) ParseCount(r *llm.Request) error { return d.ParseRequest(r) }

// WriteCount implements llm.TokenCounter.
func (Dialect) WriteCount(w *rawjson.Writer, tokens int64) {
	w.Lit(`{"input_tokens":`).Int(tokens).Lit(`}`)
}

// sampling lists the parameters that the API has, under their neutral names.
func sampling() []llm.Param { return []llm.Param{llm.Temperature, llm.TopP, llm.TopK} }
