// Package responses speaks OpenAI's Responses API, to clients such as Codex and to seats.
package responses

import "proxyd/internal/llm"

// Dialect is the Responses API.
type Dialect struct{}

var _ llm.Dialect = Dialect{}

// Name returns the dialect's name in the config.
func (Dialect) Name() string { return "responses" }

// Naming returns OpenAI's limits.
func (Dialect) Naming() llm.Naming { return llm.Naming{MaxToolName: 64, MaxCallID: 64} }

// The item ids that proxyd makes carry a mark after their prefix, since no vendor will know them
// when the client sends them back.
const (
	idMark         = "_proxyd_"
	bannerIDPrefix = "msg" + idMark + "banner_"
)

// searchTool is the type of the tool that finds further tools, which has no name of its own.
const searchTool = "tool_search"

const webSearchTool = "web_search"
