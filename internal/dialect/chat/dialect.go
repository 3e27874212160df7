// Package chat speaks OpenAI's Chat Completions, as clients send it and as the many servers that
// imitate it answer.
package chat

import "proxyd/internal/llm"

// Dialect is Chat Completions.
type Dialect struct{}

var _ llm.Dialect = Dialect{}

// Name implements llm.Dialect.
func (Dialect) Name() string { return "chat" }

// Naming implements llm.SeatSide.
func (Dialect) Naming() llm.Naming { return llm.Naming{MaxToolName: 64, MaxCallID: 40} }
