package route

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// longestProject bounds a directory, in bytes.
const longestProject = 1024

// ProjectOf returns the directory that the client works in, with forward slashes, or "" if this request does not say.
// It reads only what the client itself writes, never a tool's result.
func ProjectOf(r *llm.Request, h http.Header) string {
	path := h.Get("X-Sanctum-Project")
	if decoded, err := url.PathUnescape(path); err == nil {
		path = decoded
	}
	if path == "" {
		path = statedDirectory(r.System, llm.System)
	}
	for i := 0; i < len(r.Messages) && path == ""; i++ {
		path = statedDirectory(r.Messages[i].Parts, r.Messages[i].Role)
	}
	for workspace := range codexTurn(h).Get("workspaces").Members() {
		if path == "" {
			path = workspace.String()
		}
	}
	return strings.Clone(Clip(strings.ReplaceAll(strings.TrimSpace(path), `\`, "/"), longestProject))
}

func statedDirectory(parts []llm.Part, role llm.Role) string {
	for _, part := range parts {
		_, isCodex := part.Text.CutPrefix("<environment_context>")
		_, isGemini := part.Text.CutPrefix("<session_context>")
		switch {
		case part.Kind != llm.Text:
		case role == llm.System:
			if path := textBetween(part.Text, "orking directory: ", "\n"); path != "" { // Claude Code's and opencode's
				return path
			}
		case role == llm.User && isCodex:
			return textBetween(part.Text, "<cwd>", "</cwd>")
		case role == llm.User && isGemini:
			return textBetween(part.Text, "**Workspace Directories:**\n  - ", "\n")
		}
	}
	return ""
}

func textBetween(text rawjson.Str, start, end string) string {
	_, rest, _ := bytes.Cut(text.Bytes(), []byte(start))
	rest, _, _ = bytes.Cut(rest, []byte(end))
	return string(rest)
}
