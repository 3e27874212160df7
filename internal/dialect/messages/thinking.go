package messages

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// thinkingFor returns the "thinking" value that suits the target, if any, and whether it turns thinking on.
func thinkingFor(r *llm.Request, t *llm.Fit, limit int64) (value []byte, on bool) {
	want, q := r.Reasoning, t.Quirks
	switch {
	case want.Level() == "none":
		for _, way := range []string{llm.ThinkingDisabled, llm.ThinkingBetweenTools} {
			if q.Thinks(way) {
				return []byte(`{"type":"` + way + `"}`), false
			}
		}
	case want.Mode != llm.ReasoningOn && want.Effort == "":
		return nil, false
	case q.Thinks(llm.ThinkingAdaptive) && !r.Choice.Forced() && want.Visible:
		return []byte(`{"type":"adaptive","display":"summarized"}`), true
	case q.Thinks(llm.ThinkingAdaptive) && !r.Choice.Forced():
		return []byte(`{"type":"adaptive"}`), true
	case q.Thinks(llm.ThinkingEnabled):
		const leastBudget, usualBudget = 1024, 8192
		budget := max(min(cmp.Or(want.Tokens(), usualBudget), limit*3/4), leastBudget)
		if budget < limit && !r.Choice.Forced() && !inUnsignedLoop(r, t) {
			var w rawjson.Writer
			return w.Lit(`{"type":"enabled","budget_tokens":`).Int(budget).Lit(`}`).Buf, true
		}
	}
	t.Dropped.Add("thinking")
	return nil, false
}

// inUnsignedLoop reports whether the request continues a tool loop that did not start with this seat's
// reasoning. Thinking on a budget cannot be turned on in the middle of one.
func inUnsignedLoop(r *llm.Request, t *llm.Fit) bool {
	var first *llm.Message
	for i, message := range slices.Backward(r.Messages) {
		if message.Role == llm.User && !llm.Has(message.Parts, llm.Result) {
			break
		}
		if message.Role == llm.Assistant {
			first = &r.Messages[i]
		}
	}
	return first != nil && !slices.ContainsFunc(first.Parts, func(p llm.Part) bool {
		return p.Kind == llm.Reasoning && (p.Proof != nil || !t.Disowns(&p))
	})
}

// effortFor returns the level of effort to send, if any. A model that thinks only on a budget has none.
func effortFor(r *llm.Request, t *llm.Fit) string {
	level := r.Reasoning.Level()
	if level == "none" && !alwaysThinks(t.Quirks) || len(t.Quirks.Efforts) == 0 && t.Quirks.Thinks(llm.ThinkingEnabled) {
		return ""
	}
	return t.Effort(level)
}

// alwaysThinks is true of a model whose nearest to no thinking is its least effort.
func alwaysThinks(q *llm.Quirks) bool {
	return len(q.Efforts) > 0 && q.Thinks(llm.ThinkingAdaptive) && !q.Thinks(llm.ThinkingDisabled) && !q.Thinks(llm.ThinkingBetweenTools)
}

// proofOf keeps the text beside the signature, since the signature covers it and other dialects' clients alter it.
func proofOf(thinking, signature rawjson.Str) []byte {
	if len(signature) == 0 {
		return nil
	}
	var w rawjson.Writer
	return w.Lit(`{"thinking":`).Str(thinking).Lit(`"signature":`).Str(signature).Lit(`}`).Buf
}

func proofOfRedacted(data rawjson.Str) []byte {
	var w rawjson.Writer
	return w.Lit(`{"data":`).Str(data).Lit(`}`).Buf
}

// writeReasoning rebuilds the block that a proof was made from.
func writeReasoning(w *rawjson.Writer, part *llm.Part) {
	var doc rawjson.Doc
	proof, _ := doc.Parse(part.Proof) // without one, the seat takes unsigned thinking
	switch {
	case proof.Get("data").IsSet():
		w.Lit(`{"type":"redacted_thinking","data":`).Str(proof.Get("data").Str()).Lit(`}`)
	case proof.IsSet():
		w.Lit(`{"type":"thinking","thinking":`).Str(proof.Get("thinking").Str()).Lit(`"signature":`).Str(proof.Get("signature").Str()).Lit(`}`)
	default:
		w.Lit(`{"type":"thinking","thinking":`).Str(part.Text).Lit(`"signature":""}`)
	}
}
