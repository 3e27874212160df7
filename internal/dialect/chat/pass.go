package chat

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func (s *streamWriter) Follow(edits *llm.Edits) { s.edits = edits }

// mustWrite reports whether the seat's chunks will not say this event, and counts the calls that they do.
func (s *streamWriter) mustWrite(e *llm.Event) bool {
	if e.Block != llm.Call {
		return !e.Kept && e.Kind != llm.End
	}
	if s.ownCalls = s.ownCalls || !e.Kept || lostCall(s.edits); !s.ownCalls && e.Kind == llm.Open {
		s.calls, s.callsField = s.calls+1, callsField(e.Call)
	}
	return s.ownCalls
}

func lostCall(edits *llm.Edits) bool {
	for key := range edits.Gone {
		if key >= 0 {
			return true
		}
	}
	return false
}

func (s *streamWriter) Pass(f sse.Frame, _ int) {
	if isDone(f) {
		s.finishEdited()
		s.done = true
	}
	s.hasRole = s.hasRole || bytes.Contains(f.Data, []byte(`"role"`))
	switch {
	case !s.head.WantsUsage && isUsageChunk(f.Data):
	case (s.ownRole || s.ownCalls || len(s.edits.Gone) > 0 || s.edits.Ending != nil) && s.passEdited(f):
	default:
		s.w.Buf = append(s.w.Buf, f.Raw...)
	}
}

func (s *streamWriter) PassBurst(b llm.Burst) bool {
	if s.ownRole || s.ownCalls || s.edits.Changed {
		return false
	}
	s.w.Buf = append(s.w.Buf, b.Raw...)
	return true
}

// finishEdited says a changed stop reason, if the seat gave none to put it in.
func (s *streamWriter) finishEdited() {
	if s.edits.Ending != nil && !s.finished && !s.done {
		if s.opening == nil {
			s.start()
		}
		s.finish(s.edits.Ending.Stop)
	}
}

// passEdited passes a chunk without what has been written in its place, if it has a choice to edit.
func (s *streamWriter) passEdited(f sse.Frame) bool {
	defer s.doc.Reset()
	root, _ := s.doc.Parse(f.Data) // what is not JSON has no choices
	for choice := range root.Get("choices").Items() {
		if choice.Get("index").Int() != 0 {
			continue
		}
		splice, delta := rawjson.NewSplice(root), choice.Get("delta")
		if !delta.IsSet() {
			delta = choice.Get("message")
		}
		if s.ownRole { // SDKs balk at a second one
			splice.Remove(delta.Get("role"))
			s.ownRole = !delta.Get("role").IsSet()
		}
		removeGone(&splice, delta, s.edits, s.ownCalls || lostCall(s.edits))
		if len(choice.Get("finish_reason").Str()) > 0 {
			editFinish(&splice, choice, s.edits, s.callsField)
			s.finished = true
		}
		sse.Edited(s.w, f, &splice)
		return true
	}
	return false
}

// removeGone takes out of a delta or message the text and reasoning that are gone, and perhaps its calls.
func removeGone(splice *rawjson.Splice, m rawjson.Value, edits *llm.Edits, calls bool) {
	for key, value := range m.Members() {
		switch string(key) {
		case "content", "refusal":
			if edits.Gone[textKey] && len(value.Str()) > 0 {
				splice.ReplaceStr(value.Str(), nil)
			}
			for item := range value.Items() {
				if edits.Gone[textKey] && firstText(item.Get("text"), item.Get("refusal")).IsSet() || edits.Gone[reasoningKey] && item.Get("thinking").IsSet() {
					splice.Remove(item)
				}
			}
		case "reasoning_content", "reasoning":
			if edits.Gone[reasoningKey] {
				splice.Remove(value)
			}
		case "tool_calls", "function_call":
			if calls {
				splice.Remove(value)
			}
		}
	}
}

func editFinish(splice *rawjson.Splice, choice rawjson.Value, edits *llm.Edits, callsField string) {
	if edits.Ending != nil {
		splice.Set(choice, "finish_reason", rawjson.Quoted(finishReason(edits.Ending.Stop, callsField)))
	}
}

// EditReply implements llm.ClientSide.
func (Dialect) EditReply(splice *rawjson.Splice, reply rawjson.Value, _ llm.Head, blocks []llm.Event, edits *llm.Edits) {
	choice := reply.Get("choices").First()
	message := choice.Get("message")
	ownCalls := lostCall(edits) || slices.ContainsFunc(blocks, func(b llm.Event) bool { return b.Block == llm.Call && !b.Kept })
	removeGone(splice, message, edits, ownCalls)
	addText(splice, message, "content", blocks, llm.Text, edits.Gone[textKey])
	field := "reasoning_content"
	if !edits.Gone[reasoningKey] && !message.Get(field).IsSet() && message.Get("reasoning").IsSet() {
		field = "reasoning"
	}
	addText(splice, message, field, blocks, llm.Reasoning, edits.Gone[reasoningKey])
	field = ""
	if at := slices.IndexFunc(blocks, func(b llm.Event) bool { return b.Block == llm.Call }); at >= 0 {
		if field = callsField(blocks[at].Call); ownCalls {
			var w rawjson.Writer
			writeCalls(&w, blocks[at:])
			splice.Append(message, w.Buf)
		}
	}
	editFinish(splice, choice, edits, field)
}

// addText puts the written blocks of one kind around what is left in a message's field.
func addText(splice *rawjson.Splice, message rawjson.Value, field string, blocks []llm.Event, kind llm.PartKind, gone bool) {
	var before, after rawjson.Str
	side := &before
	for i := range blocks {
		if b := &blocks[i]; b.Block == kind && b.Kept {
			side = &after
		} else if b.Block == kind {
			*side = append(*side, b.Text...)
		}
	}
	item := func(text rawjson.Str) []byte {
		if len(text) == 0 {
			return nil
		}
		return new(rawjson.Writer).Lit(`{"type":"text","text":`).Str(text).Lit(`}`).Buf
	}
	switch old := message.Get(field); {
	case len(before)+len(after) == 0:
	case old.Kind() == rawjson.Array:
		splice.Prepend(old, item(before))
		splice.Append(old, item(after))
	case gone && kind == llm.Reasoning: // the field has been removed
		splice.Append(message, new(rawjson.Writer).Key(field).Str(before).Buf)
	case gone:
		splice.Set(message, field, new(rawjson.Writer).Str(before).Buf)
	default:
		splice.Set(message, field, new(rawjson.Writer).Str(before, old.Str(), after).Buf)
	}
}

// isUsageChunk reports whether a chunk has usage and no choice. It parses none that plainly has a choice.
func isUsageChunk(data []byte) bool {
	_, rest, _ := bytes.Cut(data, []byte(`choices"`))
	if rest = bytes.TrimLeft(rest, ": ["); len(rest) > 0 && rest[0] == '{' || !bytes.Contains(data, []byte(`"usage"`)) {
		return false
	}
	var doc rawjson.Doc
	root, _ := doc.Parse(data) // what is not JSON has no usage
	return root.Get("usage").IsSet() && isEmpty(root.Get("choices")) && !isError(root)
}
