package chat

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// writeReasoning writes the members that ask the seat for as much reasoning as the client wants.
func writeReasoning(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	want, q := r.Reasoning, t.Quirks
	level := want.Level()
	switch {
	case toolsForbidEffort(r, q):
		writeNoEffort(w, want, t)
	case want.Mode == llm.ReasoningUnset && level == "":
	case prefersObject(q):
		writeReasoningObject(w, want, t)
	case q.Thinks(llm.ThinkingToggle) && level == "none":
		w.Lit(`"thinking":{"type":"disabled"}`)
	case q.Thinks(llm.ThinkingToggle):
		w.Lit(`"thinking":{"type":"enabled"}`)
		writeEffort(w, want, t)
	case q.Thinks(llm.ThinkingEffort):
		writeEffort(w, want, t)
	case level != "none":
		t.Dropped.Add("thinking")
	}
}

func toolsForbidEffort(r *llm.Request, q *llm.Quirks) bool {
	return len(r.Tools) > 0 && q.Refused(llm.RefusesToolEffort)
}

func prefersObject(q *llm.Quirks) bool {
	return len(q.Thinking) > 0 && q.Thinking[0] == llm.ThinkingObject
}

// writeNoEffort says none even when the client said nothing, since such a model may reason by default.
func writeNoEffort(w *rawjson.Writer, want llm.ReasoningRequest, t *llm.Fit) {
	if slices.Contains(t.Quirks.Efforts, "none") {
		w.Lit(`"reasoning_effort":"none"`)
	}
	if want.Wanted() {
		t.Dropped.Add("thinking(with tools)")
	}
}

func writeEffort(w *rawjson.Writer, want llm.ReasoningRequest, t *llm.Fit) {
	switch level := want.Level(); {
	case level == "":
	case !t.Quirks.Thinks(llm.ThinkingEffort):
		t.Dropped.Add("effort")
	default:
		if level = t.Effort(level); level == "" {
			return
		}
		w.Lit(`"reasoning_effort":`).String(level)
		if want.Budget > 0 {
			t.Dropped.Add("thinking_budget")
		}
	}
}

func writeReasoningObject(w *rawjson.Writer, want llm.ReasoningRequest, t *llm.Fit) {
	w.Lit(`"reasoning":{`)
	if want.Level() == "none" {
		want = llm.ReasoningRequest{Effort: "none"}
	}
	if want.Effort == "none" && t.Quirks.AllowsEffort("none") {
		w.Lit(`"enabled":false`)
	} else if effort := t.Effort(want.Effort); effort != "" {
		w.Lit(`"effort":`).String(effort)
		if want.Budget > 0 {
			t.Dropped.Add("thinking_budget") // OpenRouter takes one or the other
		}
	} else if want.Budget > 0 {
		w.Lit(`"max_tokens":`).Int(want.Budget)
	} else {
		w.Lit(`"enabled":true`)
	}
	w.Lit(`}`)
}
