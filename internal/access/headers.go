package access

import (
	"net/http"
	"strings"
)

// says reports whether any of a header's values is one of the words, in any letter case.
func says(h http.Header, name string, words ...string) bool {
	for _, line := range h[name] {
		for value := range strings.SplitSeq(line, ",") {
			for _, word := range words {
				if strings.EqualFold(strings.TrimSpace(value), word) {
					return true
				}
			}
		}
	}
	return false
}

// IsOn reads a switch. Any value but a plain no turns it on, so that a misspelt yes cannot let a private prompt out.
func IsOn(h http.Header, name string) bool {
	for _, value := range h[name] {
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "", "0", "false", "no", "off":
		default:
			return true
		}
	}
	return false
}

// SpeaksGemini tells by the route, or by the key's header on one that OpenAI's and Anthropic's clients use too.
func SpeaksGemini(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/v1beta/") ||
		strings.HasPrefix(r.URL.Path, "/v1/models") && (r.Method == http.MethodPost || r.Header.Get("X-Goog-Api-Key") != "")
}

// The coding agents that proxyd knows by their User-Agent.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	GeminiCLI  = "gemini-cli"
	Opencode   = "opencode"
)

// ClientName names the coding agent that sends a User-Agent, or returns "unknown".
func ClientName(userAgent string) string {
	userAgent = strings.ToLower(userAgent)
	for _, known := range [...]struct{ mark, name string }{
		{"claude-cli", ClaudeCode}, {"claude-code", ClaudeCode}, {"codex", Codex},
		{"geminicli", GeminiCLI}, {"gemini-cli", GeminiCLI}, {"opencode", Opencode},
	} {
		if strings.Contains(userAgent, known.mark) {
			return known.name
		}
	}
	return "unknown"
}
