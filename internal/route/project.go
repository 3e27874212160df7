package route

import (
	"bytes"
	"cmp"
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
		path = workingDirectory(r.System)
	}
	if path == "" {
		path = statedInHistory(r.Messages)
	}
	for workspace := range codexTurn(h).Get("workspaces").Members() {
		if path == "" {
			path = workspace.String()
		}
	}
	return strings.Clone(Clip(strings.ReplaceAll(strings.TrimSpace(path), `\`, "/"), longestProject))
}

// statedInHistory takes the first directory in system text, since later system messages may quote files.
// Of contexts it takes the last, since Codex writes another when its directory changes.
func statedInHistory(messages []llm.Message) (path string) {
	for i := range messages {
		switch m := &messages[i]; {
		case m.Role == llm.User:
			path = cmp.Or(contextDirectory(m.Parts), path)
		case m.Role == llm.System && path == "":
			if path = workingDirectory(m.Parts); path != "" {
				return path
			}
		}
	}
	return path
}

// workingDirectory reads the system text of Claude Code and opencode.
func workingDirectory(parts []llm.Part) (path string) {
	for i := 0; i < len(parts) && path == ""; i++ {
		if parts[i].Kind == llm.Text {
			path = textBetween(parts[i].Text, "orking directory: ", "\n")
		}
	}
	return path
}

// contextDirectory reads the latest context that Codex or Gemini CLI has written in the user's name.
func contextDirectory(parts []llm.Part) (path string) {
	for i := len(parts) - 1; i >= 0 && path == ""; i-- {
		text := parts[i].Text
		_, isCodex := text.CutPrefix("<environment_context>")
		_, isGemini := text.CutPrefix("<session_context>")
		switch {
		case parts[i].Kind != llm.Text:
		case isCodex:
			path = textBetween(text, "<cwd>", "</cwd>")
		case isGemini:
			path = textBetween(text, "**Workspace Directories:**\n  - ", "\n")
		}
	}
	return path
}

func textBetween(text rawjson.Str, start, end string) string {
	_, rest, _ := bytes.Cut(text.Bytes(), []byte(start))
	rest, _, _ = bytes.Cut(rest, []byte(end))
	return string(rest)
}
