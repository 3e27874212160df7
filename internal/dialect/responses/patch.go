package responses

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Patch edits a Responses request for a Responses seat.
func (Dialect) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	t.PatchModel(edit, r)
	if t.MaxTokens > 0 && t.MaxTokens != r.MaxTokens {
		edit.Set(r.Root, "max_output_tokens", new(rawjson.Writer).Int(legalLimit(t.MaxTokens, t)).Buf)
	}
	if !t.Verbatim || r.Reasoning.Imposed {
		patchEffort(edit, r, t)
	}
	if !t.Verbatim {
		patchRefused(edit, r.Root, t)
		llm.AddCacheHints(edit, r, t)
	}
	patchHistory(edit, r, t)
}

func patchRefused(edit *rawjson.Splice, root rawjson.Value, t *llm.Fit) {
	for p := range llm.NumParams {
		t.RemoveRefused(edit, p.String(), root.Lookup(p.String()))
	}
	for _, field := range [...]string{llm.RefusesStop, llm.RefusesSerialCalls, llm.RefusesUsageRequest} {
		t.RemoveRefused(edit, field, root.Lookup(field))
	}
}

// patchEffort fits the request's reasoning to the seat, and that of each item that updates it.
func patchEffort(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	patchReasoning(edit, r.Root, r.Reasoning, t)
	for item := range r.Root.Get("input").Items() {
		if item.Get("type").Is("configuration_update") && item.Get("reasoning").IsSet() {
			patchReasoning(edit, item, r.Reasoning, t)
		}
	}
}

func patchReasoning(edit *rawjson.Splice, holder rawjson.Value, want llm.ReasoningRequest, t *llm.Fit) {
	reasoning := holder.Get("reasoning")
	if !t.Quirks.Thinks(llm.ThinkingEffort) {
		if reasoning.IsSet() || want.Imposed && want.Mode == llm.ReasoningOn {
			edit.Remove(reasoning)
			t.Dropped.Add("effort")
		}
		return
	}
	effort := reasoning.Get("effort")
	asked := effort.Text()
	level := asked
	if want.Imposed {
		level = want.Level()
	}
	switch level = t.Effort(level); {
	case level == asked:
	case level == "":
		edit.Remove(effort)
	case reasoning.Kind() == rawjson.Object:
		edit.Set(reasoning, "effort", rawjson.Quoted(level))
	default:
		edit.Set(holder, "reasoning", new(rawjson.Writer).Lit(`{"effort":`).String(level).Lit(`}`).Buf)
	}
}

// patchHistory removes disowned reasoning, and the item ids that the seat would refuse: those that
// it never issued, and those that it ties to reasoning which is now gone.
func patchHistory(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	orphaned, needsTurn := false, t.Quirks.Refused(llm.RefusesUserAfterTool)
	for i := range r.Messages {
		m := &r.Messages[i]
		if m.Role != llm.Assistant {
			if orphaned = false; needsTurn && llm.FollowsResult(r.Messages, i) {
				llm.InsertBefore(edit, m.Src, `{"type":"message","role":"assistant","content":"`+llm.Acknowledgement+`"}`)
				t.Dropped.Add(llm.AcknowledgementNote)
			}
			continue
		}
		id, p := m.Src.Get("id"), &llm.Part{Kind: llm.Text}
		if len(m.Parts) > 0 {
			p = &m.Parts[0]
		}
		switch {
		case p.Kind == llm.Reasoning:
			// A client may replay an item of ours without its seal, and the id alone still tells.
			if orphaned = t.Disowns(p) || isOwnID(id); orphaned {
				edit.Remove(m.Src)
				t.Dropped.Add("reasoning")
			}
		case p.Name.Is("item_reference") && p.Kind == llm.Opaque:
			if _, banner := id.Str().CutPrefix(bannerIDPrefix); banner {
				edit.Remove(m.Src)
			}
		case isOwnID(id), orphaned && idIsOptional(p):
			edit.Remove(id)
		}
	}
}

func isOwnID(id rawjson.Value) bool { return bytes.Contains(id.Word(), []byte(idMark)) }

func idIsOptional(p *llm.Part) bool {
	return p.Kind == llm.Text || p.Kind == llm.Call && p.Form != llm.Typed
}
