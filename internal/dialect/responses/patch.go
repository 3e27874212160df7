package responses

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Patch edits a Responses request for a Responses seat.
func (Dialect) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	if model := r.Root.Get("model"); !model.Is(t.Model) {
		edit.Replace(model, rawjson.Quoted(t.Model))
	}
	if t.MaxTokens > 0 && t.MaxTokens != r.MaxTokens {
		edit.Set(r.Root, "max_output_tokens", new(rawjson.Writer).Int(legalLimit(t.MaxTokens, t)).Buf)
	}
	if !t.Verbatim {
		patchRefused(edit, r.Root, t)
		patchEffort(edit, r.Root.Get("reasoning").Get("effort"), t)
	}
	patchHistory(edit, r, t)
}

func patchRefused(edit *rawjson.Splice, root rawjson.Value, t *llm.Fit) {
	for _, field := range []string{llm.Temperature.String(), llm.TopP.String(), llm.RefusesSerialCalls} {
		if v := root.Get(field); v.IsSet() && t.Quirks.Refused(field) {
			edit.Remove(v)
			t.Dropped.Add(field)
		}
	}
}

func patchEffort(edit *rawjson.Splice, effort rawjson.Value, t *llm.Fit) {
	want := effort.Text()
	switch level := t.Effort(want); level {
	case want:
	case "":
		edit.Remove(effort)
	default:
		edit.Replace(effort, rawjson.Quoted(level))
	}
}

// patchHistory removes disowned reasoning, and the item ids that the seat would refuse: those that
// it never issued, and those that it ties to reasoning which is now gone.
func patchHistory(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	orphaned := false
	for i := range r.Messages {
		m := &r.Messages[i]
		if m.Role != llm.Assistant {
			orphaned = false
			continue
		}
		id, p := m.Src.Get("id"), &llm.Part{Kind: llm.Text}
		if len(m.Parts) > 0 {
			p = &m.Parts[0]
		}
		switch {
		case p.Kind == llm.Reasoning:
			// A client may replay an item of ours without its seal, and the id alone still tells.
			if orphaned = t.Disowns(p) || isMinted(id); orphaned {
				edit.Remove(m.Src)
				t.Dropped.Add("reasoning")
			}
		case p.Name.Is("item_reference") && p.Kind == llm.Opaque:
			if _, banner := id.Str().CutPrefix(bannerIDPrefix); banner {
				edit.Remove(m.Src)
			}
		case isMinted(id), orphaned && idIsOptional(p):
			edit.Remove(id)
		}
	}
}

func isMinted(id rawjson.Value) bool { return bytes.Contains(id.Word(), []byte(idMark)) }

func idIsOptional(p *llm.Part) bool {
	return p.Kind == llm.Text || p.Kind == llm.Call && p.Form != llm.Typed
}
