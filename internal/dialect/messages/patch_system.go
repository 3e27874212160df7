package messages

import (
	"cmp"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// patchSystemMessages fits the system messages of a history to a target that lacks them, or something that they hold.
func patchSystemMessages(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	q := t.Quirks
	asUser := !t.Verbatim && q.Refused(llm.RefusesSystemMessage)
	noEffort := asUser || r.Reasoning.Imposed || !t.Verbatim && len(q.Efforts) == 0
	noToolChanges := asUser || q.LacksBeta("mid-conversation-tool-changes")
	if !noEffort && !noToolChanges {
		return
	}
	var defined []rawjson.Value
	for i := range r.Messages {
		m := &r.Messages[i]
		if m.Role != llm.System {
			continue
		}
		if config := m.Src.Get("output_config"); config.IsSet() && noEffort {
			edit.Remove(config)
			t.Dropped.Add("output_config(of a message)")
		}
		if noEffort && isBlank(m.Parts) {
			edit.Remove(m.Src)
			continue
		}
		if noToolChanges {
			defined = append(defined, tellToolChanges(edit, m, t)...)
		}
		if asUser {
			giveToUser(edit, m)
			t.Dropped.Add(llm.SystemMarkNote)
		}
	}
	declare(edit, r.Root, defined)
}

func isBlank(parts []llm.Part) bool {
	return len(parts) == 0 || len(parts) == 1 && parts[0].Kind == llm.Text && parts[0].Text.IsBlank()
}

// giveToUser makes a system message marked text of the user's.
func giveToUser(edit *rawjson.Splice, m *llm.Message) {
	for key, value := range m.Src.Members() {
		switch {
		case key.Is("role"):
			edit.Replace(value, []byte(`"user"`))
		case !key.Is("content"):
			edit.Remove(value)
		case value.Kind() == rawjson.String:
			edit.ReplaceStr(value.Raw()[:1], rawjson.Str(`"`+llm.SystemMark))
		default:
			edit.Prepend(value, []byte(`{"type":"text","text":"`+llm.SystemMark+`"}`))
		}
	}
}

// tellToolChanges turns the blocks that add or remove a tool into text, and returns the tools that they defined.
func tellToolChanges(edit *rawjson.Splice, m *llm.Message, t *llm.Fit) (defined []rawjson.Value) {
	for i := range m.Parts {
		p := &m.Parts[i]
		if p.Kind != llm.Reference {
			continue
		}
		var w rawjson.Writer
		edit.Replace(p.Src, w.Lit(`{"type":"text","text":`).Str(rawjson.Str("The tool "), p.Name, rawjson.Str(" "), p.Text).Lit(`}`).Buf)
		t.Dropped.Add("tool_change(as text)")
		if tool := p.Src.Get("tool"); !p.Src.Get("type").Is("tool_removal") {
			defined = append(defined, cmp.Or(tool.Get("definition"), tool))
		}
	}
	return defined
}

// declare offers from the start the tools that were added in mid-conversation, by a definition or by name.
func declare(edit *rawjson.Splice, root rawjson.Value, added []rawjson.Value) {
	if len(added) == 0 {
		return
	}
	tools, declared := root.Get("tools"), map[string]rawjson.Value{}
	for tool := range tools.Items() {
		declared[tool.Get("name").Text()] = tool
	}
	var w rawjson.Writer
	for _, tool := range added {
		name := tool.Get("name").Text()
		if known, ok := declared[name]; ok {
			edit.Remove(known.Get("defer_loading"))
		} else if tool.Get("input_schema").IsSet() {
			w.Raw(tool.Raw())
		}
		declared[name] = rawjson.Value{}
	}
	switch {
	case len(w.Buf) == 0:
	case tools.Kind() == rawjson.Array:
		edit.Append(tools, w.Buf)
	default:
		edit.Set(root, "tools", new(rawjson.Writer).Lit(`[`).Raw(w.Buf).Lit(`]`).Buf)
	}
}
