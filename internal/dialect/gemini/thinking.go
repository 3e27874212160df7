package gemini

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// thinkingConfig returns the object that asks the target for this reasoning, or nil if there is nothing to say.
func thinkingConfig(want llm.ReasoningRequest, t *llm.Fit) []byte {
	if want == (llm.ReasoningRequest{}) {
		return nil
	}
	q := t.Quirks
	at := slices.IndexFunc(q.Thinking, func(way string) bool { return way == llm.ThinkingLevel || way == llm.ThinkingBudget })
	if at < 0 {
		if want.Mode != llm.ReasoningOff {
			t.Dropped.Add("thinking")
		}
		return nil
	}
	var w rawjson.Writer
	w.Lit(`{`)
	// Only a budget can say "off", and only it keeps a number of tokens exact.
	needsBudget := want.Level() == "none" && slices.Contains(q.Efforts, "none") || want.Budget > 0 && want.Effort == ""
	if q.Thinking[at] == llm.ThinkingBudget || needsBudget && q.Thinks(llm.ThinkingBudget) {
		writeBudget(&w, want, t)
	} else {
		writeLevel(&w, want, t)
	}
	if want.Visible && want.Level() != "none" {
		w.Lit(`"includeThoughts":true`)
	}
	if len(w.Buf) == len(`{`) {
		return nil
	}
	return w.Lit(`}`).Buf
}

func writeLevel(w *rawjson.Writer, want llm.ReasoningRequest, t *llm.Fit) {
	level := t.Effort(want.Level())
	if level == "none" {
		level = "minimal"
		t.Dropped.Add("effort(none->minimal)")
	}
	if level == "" {
		return
	}
	if want.Budget > 0 && want.Effort == "" {
		t.Dropped.Add("budget(" + strconv.FormatInt(want.Budget, 10) + "->" + level + ")")
	}
	w.Lit(`"thinkingLevel":`).String(strings.ToUpper(level))
}

func writeBudget(w *rawjson.Writer, want llm.ReasoningRequest, t *llm.Fit) {
	const automatic, most = -1, 24576 // the most that every model with a budget takes
	tokens := cmp.Or(want.Tokens(), automatic)
	switch {
	case want.Level() == "none" && len(t.Quirks.Efforts) > 0: // some models cannot stop thinking
		tokens = llm.ReasoningRequest{Effort: t.Effort("none")}.Tokens()
	case want.Level() == "none":
		tokens = 0
	case tokens > most:
		t.Dropped.Add("budget(" + strconv.FormatInt(tokens, 10) + "->" + strconv.Itoa(most) + ")")
		tokens = most
	case tokens == automatic && want.Mode != llm.ReasoningOn:
		return
	}
	w.Lit(`"thinkingBudget":`).Int(tokens)
}
