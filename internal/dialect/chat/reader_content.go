package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// readContent takes a delta or a whole message.
func (r *reader) readContent(m rawjson.Value) error {
	r.readReasoning(reasoningText(m).Str(), m.Get("reasoning_details"))
	content := m.Get("content")
	r.addText(content.Str())
	for item := range content.Items() {
		r.readItem(item)
	}
	if refusal := m.Get("refusal").Str(); len(refusal) > 0 {
		r.refused = true
		r.addText(refusal)
	}
	if content.Kind() == rawjson.Object || !isHollow(m.Get("audio")) || !isEmpty(m.Get("images")) {
		r.markOpaque()
	}
	for note := range m.Get("annotations").Items() {
		page := note.Get("url_citation")
		r.out.Cite(page.Get("url").Str(), page.Get("title").Str())
	}
	for item := range m.Get("tool_calls").Items() {
		if err := r.readToolCall(item); err != nil {
			return err
		}
	}
	// Some servers repeat the first of tool_calls in the old field.
	if old := m.Get("function_call"); !isEmpty(old) && isEmpty(m.Get("tool_calls")) {
		return r.addToCall(callPiece{index: noIndex, name: old.Get("name").Str(), args: arguments(old.Get("arguments"))})
	}
	return nil
}

// soleText returns a delta's text, reasoning or arguments, unless it has more that adds up or that bears on how those are read.
func soleText(delta rawjson.Value) rawjson.Value {
	calls := delta.Get("tool_calls")
	function := calls.First().Get("function")
	switch {
	case !isEmpty(delta.Get("reasoning_details")) || !isEmpty(delta.Get("function_call")):
	case isEmpty(calls):
		return firstText(delta.Get("content"), reasoningText(delta))
	case calls.Len() == 1 && isEmpty(calls.First().Get("id")) && isEmpty(function.Get("name")):
		return function.Get("arguments")
	}
	return rawjson.Value{}
}

func (r *reader) readItem(item rawjson.Value) {
	switch string(item.Get("type").Word()) {
	case "text", "output_text":
		r.addText(item.Get("text").Str())
	case "refusal":
		r.refused = true
		r.addText(item.Get("refusal").Str())
	case "thinking": // Mistral
		thinking := item.Get("thinking")
		r.addReasoning(thinking.Str())
		for piece := range thinking.Items() {
			r.addReasoning(piece.Get("text").Str())
		}
	default:
		r.markOpaque()
	}
}

func (r *reader) readReasoning(text rawjson.Str, list rawjson.Value) {
	r.addReasoning(text)
	for item := range list.Items() {
		if r.turnTo(reasoningKey, llm.Reasoning); len(text) == 0 { // otherwise the items repeat it
			r.addReasoning(firstText(item.Get("text"), item.Get("summary")).Str())
		}
		if !r.out.Keep(r.details.addItem(item)) {
			return
		}
	}
}

func (r *reader) addText(text rawjson.Str) {
	if len(text) > 0 {
		r.turnTo(textKey, llm.Text)
		r.answered = r.answered || !text.IsBlank()
		r.out.Delta(textKey, text)
	}
}

func (r *reader) addReasoning(text rawjson.Str) {
	if len(text) > 0 {
		r.turnTo(reasoningKey, llm.Reasoning)
		r.out.Delta(reasoningKey, text)
	}
}

// turnTo makes text or reasoning the current block. Chat marks no block's end but by sending something else.
func (r *reader) turnTo(key int, kind llm.PartKind) {
	if r.out.IsOpen(key) {
		return
	}
	r.closeProse()
	r.answered = r.answered || kind == llm.Reasoning
	r.out.Open(key, kind)
}

func (r *reader) closeProse() {
	r.out.Close(textKey, nil)
	r.closeReasoning()
}

func (r *reader) closeReasoning() {
	r.out.Forget(r.details.size)
	r.out.Close(reasoningKey, r.details.takeProof())
}

// markOpaque records, once, that the reply has content which only passes untranslated.
func (r *reader) markOpaque() {
	if !r.opaque {
		r.opaque, r.answered = true, true
		r.out.Open(opaqueKey, llm.Opaque)
		r.out.Close(opaqueKey, nil)
	}
}

// isHollow is isEmpty that also holds for an object of empty strings and zeros, which some servers write in place of null.
func isHollow(v rawjson.Value) bool {
	for _, member := range v.Members() {
		if !isEmpty(member) && string(member.Raw()) != "0" {
			return false
		}
	}
	return v.Kind() == rawjson.Object || isEmpty(v)
}
