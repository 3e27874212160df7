package chat

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// patchHistory mends what other seats, or a cut answer, have left in the history.
func patchHistory(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	needsTurn := t.Quirks.Refused(llm.RefusesUserAfterTool)
	for i := range r.Messages {
		switch m := &r.Messages[i]; {
		case m.Role == llm.Assistant:
			patchAssistant(edit, m, t)
			patchCalls(edit, m, t)
		case needsTurn && llm.FollowsResult(r.Messages, i):
			llm.InsertBefore(edit, m.Src, acknowledgement)
			t.Dropped.Add(llm.AcknowledgementNote)
		}
	}
	if !t.Verbatim && t.Quirks.Refused(llm.RefusesPrefill) && llm.EndsInPrefill(r.Messages) {
		edit.Append(r.Root.Get("messages"), []byte(`{"role":"user","content":"`+llm.Continuation+`"}`))
		t.Dropped.Add(llm.ContinuationNote)
	}
}

// patchCalls makes arguments that are not JSON legal, since servers parse them for their chat templates.
func patchCalls(edit *rawjson.Splice, m *llm.Message, t *llm.Fit) {
	unsigned := t.Quirks.Refused(llm.RefusesUnsignedCall)
	for i := range m.Parts {
		p := &m.Parts[i]
		if p.Kind != llm.Call || p.Form != llm.Function {
			continue
		}
		if unsigned && p.Src.Lookup("extra_content").Kind() == rawjson.Absent {
			edit.Append(p.Src, []byte(placeholderSignature))
		}
		// A request for the seat's very model is spared the parse of all its arguments. Those that were cut show at their end.
		if unsigned = false; t.Verbatim && bytes.HasSuffix(p.Args, []byte(`}"`)) {
			continue
		}
		if args, changed := llm.LegalArgs(p.Args); changed {
			edit.ReplaceStr(p.Args, llm.WriteArgsString(new(rawjson.Writer), args).Buf)
			t.Dropped.Add(llm.BrokenArgumentsNote)
		}
	}
}

// patchAssistant removes reasoning that the seat did not issue, and adds the field that it must get back.
func patchAssistant(edit *rawjson.Splice, m *llm.Message, t *llm.Fit) {
	reasoning, disowned := 0, 0
	for i := range m.Parts {
		if p := &m.Parts[i]; p.Kind == llm.Reasoning {
			if reasoning++; t.Disowns(p) {
				disowned++
				edit.Remove(p.Src)
			}
		}
	}
	replay := t.Quirks.ReasoningReplay
	if disowned == 0 {
		if replay != "" && m.Src.Get(replay).Kind() != rawjson.String {
			edit.Set(m.Src, replay, new(rawjson.Writer).Str(reasoningText(m.Src).Str()).Buf)
		}
		return
	}
	t.Dropped.Add("reasoning")
	if disowned == len(m.Parts) {
		edit.Remove(m.Src)
		return
	}
	if disowned == reasoning {
		edit.Remove(m.Src.Get("reasoning_details"))
	}
	edit.Remove(m.Src.Get("reasoning_content"))
	edit.Remove(m.Src.Get("reasoning"))
	if replay != "" {
		edit.Append(m.Src, new(rawjson.Writer).Key(replay).Lit(`""`).Buf)
	}
}
