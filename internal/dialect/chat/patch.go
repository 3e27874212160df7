package chat

import (
	"cmp"
	"slices"
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Patch implements llm.SeatSide.
func (Dialect) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	t.PatchModel(edit, r)
	patchLimit(edit, r, t)
	patchUsage(edit, r, t)
	if !t.Verbatim || r.Reasoning.Imposed {
		patchEffort(edit, r, t)
	}
	if !t.Verbatim {
		removeRefused(edit, r, t)
		patchChoice(edit, r, t)
		patchFormat(edit, r, t)
		llm.AddCacheHints(edit, r, t)
	}
	patchHistory(edit, r, t)
}

// patchLimit sets the output limit, and moves it to the field that the seat reads.
func patchLimit(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	limit := cmp.Or(t.MaxTokens, r.MaxTokens)
	if limit == 0 {
		return
	}
	wanted, sent := limitField(t.Quirks), false
	for _, field := range [...]string{"max_tokens", "max_completion_tokens"} {
		v := r.Root.Get(field)
		switch {
		case !v.IsSet():
		case field != wanted && t.Quirks.MaxTokensField != "" && !t.Verbatim:
			edit.Remove(v)
		default:
			if sent = true; t.MaxTokens > 0 && (v.Int() <= 0 || v.Int() > limit) {
				edit.ReplaceInt(v, limit)
			}
		}
	}
	if !sent {
		edit.Set(r.Root, wanted, strconv.AppendInt(nil, limit, 10))
	}
}

func patchUsage(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	if !r.Stream || !t.NeedsUsage || r.WantsUsage || t.Quirks.Refused(llm.RefusesUsageRequest) {
		return
	}
	if options := r.Root.Get("stream_options"); options.Kind() == rawjson.Object {
		edit.Set(options, "include_usage", []byte("true"))
	} else {
		edit.Set(r.Root, "stream_options", []byte(`{"include_usage":true}`))
	}
}

func removeRefused(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	remove := func(field string) { t.RemoveRefused(edit, field, r.Root.Lookup(field)) } // each is refused under its name on the wire
	for p := range llm.NumParams {
		remove(p.String())
	}
	remove(llm.RefusesStop)
	remove(llm.RefusesSerialCalls)
	remove(llm.RefusesUsageRequest)
	if r.Root.Get("n").Int() == 1 { // a request for more is for the seat to refuse
		remove(llm.RefusesChoiceCount)
	}
}

// patchChoice holds a seat that ignores a named choice to that tool, by offering no other.
func patchChoice(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	choice := r.Root.Get("tool_choice")
	if !choice.IsSet() || r.Choice.Mode != llm.ChoiceNamed || !t.Quirks.Refused(llm.RefusesNamedTool) {
		return
	}
	name := r.Choice.Name.String()
	if !slices.ContainsFunc(r.Tools, func(tool llm.Tool) bool { return tool.Name.Is(name) }) {
		return // the caller's mistake, for the seat to refuse
	}
	for tool := range r.Root.Get("tools").Items() {
		if !toolName(tool).Is(name) {
			edit.Remove(tool)
		}
	}
	edit.Replace(choice, []byte(`"required"`))
	t.Dropped.Add(llm.NamedChoiceNote)
}

// patchFormat gives a seat that lacks schemas its JSON mode, and the schema in words.
func patchFormat(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	if r.Format.Kind != llm.FormatSchema || !t.Quirks.Refused(llm.RefusesAnswerSchema) {
		return
	}
	var w rawjson.Writer
	edit.Prepend(r.Root.Get("messages"), w.Lit(`{"role":"system","content":`).Str(r.Format.Instruction()).Lit(`}`).Buf)
	edit.Replace(r.Root.Get("response_format"), []byte(`{"type":"json_object"}`))
	t.Dropped.Add(llm.SchemaInstructionNote)
}

// patchEffort leaves a request for reasoning in the client's words if the seat takes them, and otherwise rewrites it.
func patchEffort(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	q := t.Quirks
	effort, object, toggle := r.Root.Get("reasoning_effort"), r.Root.Get("reasoning"), r.Root.Get("thinking")
	takes := func(v rawjson.Value, way string) bool { return !v.IsSet() || q.Thinks(way) }
	rewrite := r.Reasoning.Imposed || object.Get("enabled").False() && !q.AllowsEffort("none") ||
		!takes(effort, llm.ThinkingEffort) || !takes(object, llm.ThinkingObject) || !takes(toggle, llm.ThinkingToggle) ||
		effort.Is("none") && q.Thinks(llm.ThinkingToggle) || toolsForbidEffort(r, q) && !effort.Is("none")
	if !rewrite {
		patchLevel(edit, effort, t)
		patchLevel(edit, object.Get("effort"), t)
		return
	}
	edit.Remove(effort)
	edit.Remove(object)
	edit.Remove(toggle)
	var w rawjson.Writer
	if writeReasoning(&w, r, t); len(w.Buf) > 0 {
		edit.Append(r.Root, w.Buf)
	}
}

func patchLevel(edit *rawjson.Splice, effort rawjson.Value, t *llm.Fit) {
	asked := effort.Text()
	switch level := t.Effort(asked); level {
	case asked:
	case "":
		edit.Remove(effort)
	default:
		edit.Replace(effort, rawjson.Quoted(level))
	}
}
