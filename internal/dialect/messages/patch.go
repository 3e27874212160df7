package messages

import (
	"cmp"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Patch implements llm.SeatSide.
func (Dialect) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	root := r.Root
	switch {
	case t.Quirks.BodyVersion != "":
		edit.Remove(root.Get("model"))
		edit.Set(root, "anthropic_version", rawjson.Quoted(t.Quirks.BodyVersion))
	case t.Model != r.Model:
		edit.Replace(root.Get("model"), rawjson.Quoted(t.Model))
	}
	lowered := t.MaxTokens > 0 && t.MaxTokens < r.MaxTokens
	if lowered {
		edit.ReplaceInt(root.Get("max_tokens"), t.MaxTokens)
	}
	way := root.Get("thinking").Get("type").Text()
	if lowered && r.Reasoning.Budget >= t.MaxTokens || !t.Verbatim && way != "" && !t.Quirks.Thinks(way) {
		patchThinking(edit, r, t)
	}
	if !t.Verbatim {
		patchRefused(edit, r, t)
	}
	removeDisowned(edit, r, t)
}

func patchThinking(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	thinking, on := thinkingFor(r, t, cmp.Or(t.MaxTokens, r.MaxTokens))
	if thinking == nil {
		edit.Remove(r.Root.Get("thinking"))
	} else {
		edit.Replace(r.Root.Get("thinking"), thinking)
		t.Dropped.Add("thinking(changed)")
	}
	// The edit that clears old thinking is refused when there is none.
	for item := range r.Root.Get("context_management").Get("edits").Items() {
		if _, clears := item.Get("type").Str().CutPrefix("clear_thinking"); clears && !on {
			edit.Remove(item)
		}
	}
}

func patchRefused(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	for _, param := range sampling() {
		if r.Params[param] != nil && t.Quirks.Refused(param.String()) {
			edit.Remove(r.Root.Get(param.String()))
			t.Dropped.Add(param.String())
		}
	}
	if len(r.Stop) > 0 && t.Quirks.Refused(llm.RefusesStop) {
		edit.Remove(r.Root.Get("stop_sequences"))
		t.Dropped.Add(llm.RefusesStop)
	}
	member := r.Root.Get("output_config").Get("effort")
	if effort := t.Effort(r.Reasoning.Effort); effort == "" && r.Reasoning.Effort != "" {
		edit.Remove(member)
	} else if effort != r.Reasoning.Effort {
		edit.Replace(member, rawjson.Quoted(effort))
	}
}

func removeDisowned(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	for at, message := range r.Messages {
		removed := 0
		for i := range message.Parts {
			part := &message.Parts[i]
			if part.Kind == llm.Reasoning && (t.Disowns(part) || len(part.Signature) == 0 && !t.Quirks.UnsignedThinking) {
				edit.Remove(part.Src)
				removed++
			}
		}
		if removed == 0 {
			continue
		}
		t.Dropped.Add("reasoning")
		if removed == len(message.Parts) && llm.HoldsSystemInPlace(r.Messages, at) {
			edit.Replace(message.Src.Get("content"), rawjson.Quoted(llm.NoAnswer))
		} else if removed == len(message.Parts) {
			edit.Remove(message.Src)
		}
	}
}
