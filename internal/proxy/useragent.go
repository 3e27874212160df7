package proxy

import (
	"net/http"
	"strings"

	"proxyd/internal/rawjson"
)

// The coding agents that proxyd knows by their User-Agent.
const (
	claudeCode = "claude-code"
	codex      = "codex"
	geminiCLI  = "gemini-cli"
	opencode   = "opencode"
)

func clientName(userAgent string) string {
	userAgent = strings.ToLower(userAgent)
	for _, known := range [...]struct{ mark, name string }{
		{"claude-cli", claudeCode}, {"claude-code", claudeCode}, {"codex", codex},
		{"geminicli", geminiCLI}, {"gemini-cli", geminiCLI}, {"opencode", opencode},
	} {
		if strings.Contains(userAgent, known.mark) {
			return known.name
		}
	}
	return "unknown"
}

// sessionOf returns the client's name for its conversation, if it gives one.
func sessionOf(h http.Header) string {
	for _, name := range [...]string{"X-Claude-Code-Session-Id", "Session-Id", "X-Session-Id", "Session_id"} {
		if values := h[name]; len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// isSideRequest reports whether the headers show a request that a client makes for its own purposes,
// such as a subagent's, a compaction or a title.
func isSideRequest(h http.Header, hasTools bool) bool {
	var doc rawjson.Doc
	turn, _ := doc.Parse([]byte(h.Get("X-Codex-Turn-Metadata"))) // absent from other clients
	kind := turn.Get("request_kind")
	if h.Get("X-Claude-Code-Agent-Id") != "" || kind.IsSet() && !kind.Is("turn") || turn.Get("thread_source").Is("subagent") {
		return true
	}
	// These clients send their tools with every turn that a person starts.
	client := clientName(h.Get("User-Agent"))
	return !hasTools && (client == opencode || client == geminiCLI || client == claudeCode && sessionOf(h) != "")
}
