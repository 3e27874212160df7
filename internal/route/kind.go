package route

import (
	"bytes"
	"net/http"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Kind is what a client makes a request for.
type Kind string

// The kinds.
const (
	Main       Kind = "main"
	Planning   Kind = "plan"
	Subagent   Kind = "subagent"
	Compaction Kind = "compaction"
	Search     Kind = "search"
	Safety     Kind = "safety" // a check of whether an action may run
	Background Kind = "background"
)

// IsSide reports whether the client makes the request for its own purposes, so that no person reads the answer as it stands.
func (k Kind) IsSide() bool { return k != Main && k != Planning }

// KindOf tells a request's kind by the client's headers, else by its shape. AlwaysHasTools is for a client
// that sends its tools with every turn that a person starts.
func KindOf(r *llm.Request, h http.Header, alwaysHasTools bool) Kind {
	switch kind := statedKind(h); {
	case kind == Compaction || kind == Safety:
		return kind
	case kind != Main && ordersCompaction(r):
		return Compaction
	case kind != Main && len(r.Tools) == 1 && r.Tools[0].Kind == llm.Vendor && bytes.Contains(bytes.ToLower(r.Tools[0].Type), []byte("search")):
		return Search
	case kind == Background, kind != Main && alwaysHasTools && len(r.Tools) == 0:
		return choreKind(r)
	case kind == Subagent, len(r.System) > 0 && bytes.Contains(r.System[0].Text[:min(len(r.System[0].Text), 512)], []byte("cc_is_subagent=true")):
		return Subagent
	case isPlanning(r):
		return Planning
	}
	return Main
}

// statedKind is what the headers of Claude Code or Codex say, or "".
func statedKind(h http.Header) Kind {
	turn := codexTurn(h)
	for _, stated := range [...]string{
		h.Get("X-Claude-Code-Request-Class"), h.Get("X-Openai-Subagent"), turn.Get("request_kind").Text(), turn.Get("thread_source").Text(),
	} {
		switch stated {
		case "main":
			return Main
		case "compaction", "compact":
			return Compaction
		case "guardian", "guardian_review":
			return Safety
		case "auxiliary", "prewarm", "memory", "memory_consolidation", "thread_title":
			return Background
		case "subagent", "workflow":
			return Subagent
		}
	}
	switch kind := turn.Get("request_kind"); {
	case h.Get("X-Claude-Code-Agent-Id") != "", h.Get("X-Openai-Subagent") != "":
		return Subagent
	case kind.IsSet() && !kind.Is("turn"):
		return Background
	}
	return ""
}

// codexTurn is Codex's account of a request. It is absent for other clients.
func codexTurn(h http.Header) (turn rawjson.Value) {
	if text := h.Get("X-Codex-Turn-Metadata"); text != "" {
		turn, _ = new(rawjson.Doc).Parse([]byte(text))
	}
	return turn
}

// PromptOf returns the client's name for the prompt that a request follows from, if it gives one.
func PromptOf(h http.Header) string {
	if id := h.Get("X-Claude-Code-Prompt-Id"); id != "" {
		return id
	}
	return codexTurn(h).Get("root_turn_id").Text()
}

// ordersCompaction reads Claude Code's order, which may follow a tool's result, and Gemini CLI's system prompt.
func ordersCompaction(r *llm.Request) bool {
	if last := lastTurn(r); last != nil && last.Role == llm.User && len(last.Parts) > 0 {
		if _, found := last.Parts[len(last.Parts)-1].Text.CutPrefix(compactionOrder); found {
			return true
		}
	}
	return len(r.Tools) == 0 && slices.ContainsFunc(r.System, func(p llm.Part) bool { return bytes.Contains(p.Text, []byte("<state_snapshot>")) })
}

// choreKind tells a check of an action from a chore such as a title. A weak seat must never be given the check by
// mistake, so it goes by shape and errs towards Safety: a verdict is not streamed, and comes of a long policy or ends at a mark.
func choreKind(r *llm.Request) Kind {
	const longPolicy = 16 << 10
	size := 0
	for _, part := range r.System {
		size += len(part.Text)
	}
	if !r.Stream && r.MaxTokens != 1 && (size > longPolicy || len(r.Stop) > 0) {
		return Safety
	}
	return Background
}

// isPlanning reports whether the latest mark of a mode, in the client's own system text, is that of plan mode.
func isPlanning(r *llm.Request) bool {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role != llm.System {
			continue
		}
		for _, part := range slices.Backward(message.Parts) {
			if _, mode, found := bytes.Cut(part.Text, []byte("<collaboration_mode>")); found { // Codex
				return bytes.Contains(mode[:min(len(mode), 64)], []byte("# Plan Mode"))
			}
			entered, exited := bytes.Index(part.Text, []byte("Plan mode is active")), bytes.Index(part.Text, []byte("## Exited Plan Mode"))
			if entered != exited {
				return entered > exited
			}
		}
	}
	return false
}
