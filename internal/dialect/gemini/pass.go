package gemini

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func (s *streamWriter) Follow(edits *llm.Edits) { s.edits = edits }

func (*streamWriter) PassEnd() {}

func (s *streamWriter) Pass(f sse.Frame, _ int) {
	var root rawjson.Value
	if len(s.edits.Gone) > 0 || s.edits.Ending != nil {
		root, _ = new(rawjson.Doc).Parse(f.Data) // what is not JSON passes
	}
	candidate := root.Get("candidates").First()
	if !candidate.IsSet() || candidate.Get("index").Int() > 0 {
		s.w.Buf = append(s.w.Buf, f.Raw...)
		return
	}
	splice, parts := rawjson.NewSplice(root), candidate.Get("content").Get("parts")
	left := parts.Len()
	for part := range parts.Items() {
		switch key := keyOf(part); {
		case !s.edits.Gone[key]:
		case key != callKey && part.Get("thoughtSignature").IsSet(): // which stays, on an empty text as Google sends it
			splice.ReplaceStr(part.Get("text").Str(), nil)
		case left == 1: // SDKs expect some part
			splice.Replace(part, []byte(`{"text":""}`))
		default:
			splice.Remove(part)
			left--
		}
	}
	editFinish(&splice, candidate, s.edits)
	sse.Edited(s.w, f, &splice)
}

func (s *streamWriter) PassBurst(b llm.Burst) bool {
	if s.edits.Changed {
		return false
	}
	s.w.Buf = append(s.w.Buf, b.Raw...)
	return true
}

// keyOf is the reader's key for the block that a part belongs to.
func keyOf(part rawjson.Value) int {
	switch {
	case part.Get("functionCall").IsSet():
		return callKey
	case len(part.Get("text").Str()) == 0 && dataKey(part) != nil:
		return opaqueKey
	case part.Get("thought").True():
		return thoughtKey
	}
	return textKey
}

func editFinish(splice *rawjson.Splice, candidate rawjson.Value, edits *llm.Edits) {
	if finish := candidate.Get("finishReason"); edits.Ending != nil && finish.IsSet() {
		splice.Replace(finish, rawjson.Quoted(finishReason(edits.Ending.Stop)))
	}
}

// EditReply edits the first candidate. A blocked prompt has none, and stays as it is.
func (Dialect) EditReply(splice *rawjson.Splice, reply rawjson.Value, _ llm.Head, blocks []llm.Event, edits *llm.Edits) {
	blocks = slices.DeleteFunc(blocks, func(b llm.Event) bool { return b.Block == llm.Reasoning && len(b.Text) == 0 })
	for chunk := range list(reply) {
		candidate := chunk.Get("candidates").First()
		parts := candidate.Get("content").Get("parts")
		var signatures [callKey]seals // of the text and thoughts that are gone, for those in their place
		for part := range parts.Items() {
			if key := keyOf(part); key < callKey && edits.Gone[key] && part.Get("thoughtSignature").IsSet() {
				signatures[key] = seals(part.Get("thoughtSignature").Str())
			}
		}
		merged := edits.Merge(parts, keyOf, blocks, func(w *rawjson.Writer, i int) {
			if writeBlock(w.Lit(`{`), &blocks[i]); blocks[i].Serial > 0 && blocks[i].Key < callKey {
				signatures[blocks[i].Key].write(w)
				signatures[blocks[i].Key] = nil
			}
			w.Lit(`}`)
		})
		if parts.IsSet() {
			splice.Replace(parts, merged)
		} else {
			splice.Set(candidate, "content", new(rawjson.Writer).Lit(`{"role":"model","parts":`).Raw(merged).Lit(`}`).Buf)
		}
		editFinish(splice, candidate, edits)
		blocks = nil
	}
}
