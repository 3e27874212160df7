package messages

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Patch implements llm.SeatSide.
func (Dialect) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	root := r.Root
	switch {
	case t.Quirks.BodyVersion != "":
		edit.Remove(root.Get("model"))
		edit.Set(root, "anthropic_version", rawjson.Quoted(bodyVersion(t)))
	case t.Model != r.Model:
		edit.Replace(root.Get("model"), rawjson.Quoted(t.Model))
	}
	lowered := t.MaxTokens > 0 && t.MaxTokens < r.MaxTokens
	if lowered {
		edit.ReplaceInt(root.Get("max_tokens"), t.MaxTokens)
	}
	way, thinks := root.Get("thinking").Get("type").Text(), r.Reasoning.Mode == llm.ReasoningOn
	if r.Reasoning.Imposed || lowered && r.Reasoning.Budget >= t.MaxTokens || !t.Verbatim && way != "" && !t.Quirks.Thinks(way) {
		thinks = patchThinking(edit, r, t)
	}
	if !t.Verbatim || r.Reasoning.Imposed {
		patchEffort(edit, r, t)
		patchSampling(edit, r, t, thinks && r.Reasoning.Imposed)
	}
	if !t.Verbatim {
		patchRefused(edit, r, t)
	}
	if management := root.Get("context_management"); management.IsSet() && t.Quirks.LacksBeta("context-management") {
		edit.Remove(management)
		t.Dropped.Add("context_management")
	}
	patchSystemMessages(edit, r, t)
	if t.Quirks.Refused(llm.RefusesUserAfterTool) {
		acknowledgeResults(edit, r.Messages, t)
	}
	removeDisowned(edit, r, t)
}

// patchThinking asks for thinking in a way that the target takes, and reports whether it is on.
func patchThinking(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) bool {
	old := r.Root.Get("thinking")
	if r.Reasoning.Imposed && r.Reasoning.Mode == llm.ReasoningOn && old.Get("type").Is(llm.ThinkingAdaptive) && t.Quirks.Thinks(llm.ThinkingAdaptive) {
		return true // the level is in output_config
	}
	thinking, on := thinkingFor(r, t, cmp.Or(t.MaxTokens, r.MaxTokens))
	switch {
	case thinking == nil:
		edit.Remove(old)
	case string(thinking) != string(old.Raw()):
		edit.Set(r.Root, "thinking", thinking)
		t.Dropped.Add("thinking(changed)")
	}
	// The edit that clears old thinking is refused when there is none.
	for item := range r.Root.Get("context_management").Get("edits").Items() {
		if _, clears := item.Get("type").Str().CutPrefix("clear_thinking"); clears && !on {
			edit.Remove(item)
		}
	}
	return on
}

func patchEffort(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	config := r.Root.Get("output_config")
	old := config.Get("effort")
	var effort string
	if r.Reasoning.Imposed || r.Reasoning.Mode == llm.ReasoningOff && alwaysThinks(t.Quirks) {
		effort = effortFor(r, t)
	} else if effort = t.Effort(r.Reasoning.Effort); r.Reasoning.Effort == "" && len(t.Quirks.Efforts) > 0 {
		return // none was asked for, or a level newer than proxyd
	}
	switch {
	case effort == old.Text():
	case effort == "" && config.Len() == 1:
		edit.Remove(config)
	case effort == "":
		edit.Remove(old)
	case config.Kind() == rawjson.Object:
		edit.Set(config, "effort", rawjson.Quoted(effort))
	default:
		edit.Set(r.Root, "output_config", new(rawjson.Writer).Lit(`{"effort":`).String(effort).Lit(`}`).Buf)
	}
}

// patchSampling removes what the target refuses, and all sampling if it is fixed by thinking that the client did not ask for.
func patchSampling(edit *rawjson.Splice, r *llm.Request, t *llm.Fit, fixed bool) {
	both := r.Params[llm.Temperature] != nil && t.Quirks.Refused(llm.RefusesBothSamplers)
	for _, param := range sampling() {
		refused := !t.Verbatim && (t.Quirks.Refused(param.String()) || param == llm.TopP && both)
		if r.Params[param] != nil && (fixed || refused) {
			edit.Remove(r.Root.Get(param.String()))
			t.Dropped.Add(param.String())
		}
	}
}

func patchRefused(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	t.RemoveRefused(edit, llm.RefusesStop, r.Root.Get("stop_sequences"))
	t.RemoveRefused(edit, llm.RefusesSerialCalls, r.Root.Get("tool_choice").Get("disable_parallel_tool_use"))
	if t.Quirks.Refused(llm.RefusesRootUnion) {
		for tool := range r.Root.Get("tools").Items() {
			if schema := tool.Get("input_schema"); hasUnion(schema) {
				edit.Replace(schema, flatSchema(schema, &t.Dropped))
			}
		}
	}
	if t.Quirks.Refused(llm.RefusesPrefill) && llm.EndsInPrefill(r.Messages) {
		edit.Append(r.Root.Get("messages"), []byte(`{"role":"user","content":"`+llm.Continuation+`"}`))
		t.Dropped.Add(llm.ContinuationNote)
	}
}

// acknowledgeResults puts a turn of the assistant's between results and whatever follows them, in their message or the next.
func acknowledgeResults(edit *rawjson.Splice, history []llm.Message, t *llm.Fit) {
	const turn = `{"role":"assistant","content":"` + llm.Acknowledgement + `"}`
	for i, m := range history {
		if llm.FollowsResult(history, i) {
			llm.InsertBefore(edit, m.Src, turn)
			t.Dropped.Add(llm.AcknowledgementNote)
		}
		if !llm.Has(m.Parts, llm.Result) {
			continue
		}
		var rest rawjson.Writer
		for block := range m.Src.Get("content").Items() {
			if !block.Get("type").Is("tool_result") {
				edit.Remove(block)
				rest.Raw(block.Raw())
			}
		}
		if raw := m.Src.Raw(); len(rest.Buf) > 0 { // the new messages go in place of this one's closing brace
			edit.ReplaceStr(raw[len(raw)-1:], slices.Concat([]byte(`},`+turn+`,{"role":"user","content":[`), rest.Buf, []byte(`]}`)))
			t.Dropped.Add(llm.AcknowledgementNote)
		}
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
