package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// A client carries each sealed signature as an item of reasoning_details. A Chat message does not
// order its reasoning, text and calls, so the item's id keeps its place: it is the id of the call that
// came next (the only items that some clients replay), or afterContent, or absent for one that goes first.
const afterContent = "after_content"

// signatures holds a reply's signatures until their place is known.
type signatures struct {
	waiting []rawjson.Str
	written int64
}

// write writes the waiting signatures as items of reasoning_details.
func (s *signatures) write(w *rawjson.Writer, id rawjson.Str) {
	for _, signature := range s.waiting {
		w.Lit(`{"type":"reasoning.encrypted","data":`).Str(signature)
		if len(id) > 0 {
			w.Lit(`"id":`).Str(id)
		}
		w.Lit(`"format":"unknown","index":`).Int(s.written).Lit(`}`)
		s.written++
	}
	s.waiting = nil
}

// lastPlace is the id for signatures that no text or call follows.
func lastPlace(hasContent bool) rawjson.Str {
	if hasContent {
		return rawjson.Str(afterContent)
	}
	return nil
}

// placed holds reasoning parts by the id of their place.
type placed map[string][]llm.Part

func (p placed) take(id rawjson.Str) []llm.Part {
	parts := p[string(id)]
	delete(p, string(id))
	return parts
}

// reasoningText returns the member in which a message or delta has its reasoning as text.
func reasoningText(m rawjson.Value) rawjson.Value {
	return firstText(m.Get("reasoning_content"), m.Get("reasoning"))
}

// appendReasoning appends the reasoning that opens an assistant message, and returns the rest by place.
func appendReasoning(parts []llm.Part, text, details, calls rawjson.Value) ([]llm.Part, placed) {
	if !details.First().IsSet() {
		if text.IsSet() {
			parts = append(parts, llm.Part{Kind: llm.Reasoning, Text: text.Str(), Src: text})
		}
		return parts, nil
	}
	later := placed{afterContent: nil}
	for call := range calls.Items() {
		if id := call.Get("id").Str(); len(id) > 0 {
			later[string(id)] = nil
		}
	}
	for item := range details.Items() {
		part := llm.Part{
			Kind: llm.Reasoning, Src: item,
			Text:      firstText(item.Get("text"), item.Get("summary"), text).Str(),
			Signature: firstText(item.Get("data"), item.Get("signature")).Str(),
		}
		text = rawjson.Value{} // the message's text is that of all its items, so only the first takes it
		id := item.Get("id").Str()
		if others, ok := later[string(id)]; ok {
			later[string(id)] = append(others, part)
		} else {
			parts = append(parts, part)
		}
	}
	return parts, later
}
