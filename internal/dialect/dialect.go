// Package dialect lists the wire formats. Each has a package of its own below this one.
package dialect

import (
	"proxyd/internal/dialect/chat"
	"proxyd/internal/dialect/gemini"
	"proxyd/internal/dialect/messages"
	"proxyd/internal/dialect/responses"
	"proxyd/internal/llm"
)

// All returns every dialect.
func All() []llm.Dialect {
	return []llm.Dialect{messages.Dialect{}, chat.Dialect{}, responses.Dialect{}, gemini.Dialect{}}
}

// Named returns the dialect that the config calls by the name, or nil.
func Named(name string) llm.Dialect {
	for _, d := range All() {
		if d.Name() == name {
			return d
		}
	}
	return nil
}
