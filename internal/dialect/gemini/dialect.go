// Package gemini speaks Google's generateContent API, to clients and to seats.
//
// The model and the streaming are named by the URL, so no body here carries them.
package gemini

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Dialect implements llm.Dialect and llm.TokenCounter.
type Dialect struct{}

var (
	_ llm.Dialect      = Dialect{}
	_ llm.TokenCounter = Dialect{}
)

// Name is the dialect's name in the config.
func (Dialect) Name() string { return "gemini" }

// Naming gives Google's rules for tool names. It has none for call ids.
func (Dialect) Naming() llm.Naming {
	return llm.Naming{MaxToolName: 128, NameExtras: ".:", LetterFirst: true, MaxCallID: 1 << 30}
}

// WriteCount writes the answer of countTokens.
func (Dialect) WriteCount(w *rawjson.Writer, tokens int64) {
	w.Lit(`{"totalTokens":`).Int(tokens).Lit(`}`)
}
