package messages

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

func (s *streamWriter) Follow(edits *llm.Edits) { s.edits, s.started = edits, true }

func (s *streamWriter) Pass(f sse.Frame, key int) {
	if !s.opened && len(f.Data) > 0 && string(f.Event) != "ping" && s.passFirst(f) {
		return
	}
	if key >= s.nextKey {
		s.nextKey, s.shift = key+1, s.blocks-int64(key)
		s.blocks++
	}
	if key != llm.NoKey && s.shift != 0 {
		event, _ := s.doc.Parse(f.Data) // the Reader has checked it
		before, after := event.Get("index").Around()
		sse.Begin(s.w, string(f.Event)).Raw(sse.OneLine(before)).Int(int64(key) + s.shift)
		s.w.Buf = append(s.w.Buf, sse.OneLine(after)...)
		sse.End(s.w)
		return
	}
	if s.edits.Ending != nil {
		if event, _ := s.doc.Parse(f.Data); event.Get("delta").Get("stop_reason").IsSet() {
			splice := rawjson.NewSplice(event)
			editStopReason(&splice, event.Get("delta"), s.edits.Ending)
			sse.Edited(s.w, f, &splice)
			return
		}
	}
	s.w.Buf = append(s.w.Buf, f.Raw...)
}

func (s *streamWriter) PassBurst(b llm.Burst) bool {
	if s.shift != 0 || s.edits.Changed {
		return false
	}
	s.w.Buf = append(s.w.Buf, b.Raw...)
	return true
}

// passFirst passes a message_start that holds blocks, with the edits made inside it. It reports false for any other frame.
func (s *streamWriter) passFirst(f sse.Frame) bool {
	early := s.early
	s.opened, s.early = true, nil
	var event rawjson.Value
	if !bytes.Contains(f.Data, []byte(`"content":[]`)) {
		event, _ = s.doc.Parse(f.Data) // the Reader has checked it
	}
	message := event.Get("message")
	if s.nextKey = message.Get("content").Len(); s.nextKey == 0 {
		for i := range early {
			s.Write(&early[i])
		}
		return false
	}
	if s.blocks = int64(s.nextKey); !s.edits.Changed {
		s.w.Buf = append(s.w.Buf, f.Raw...)
		return true
	}
	var reply llm.Reply
	for i := range early {
		reply.Add(&early[i])
	}
	splice := rawjson.NewSplice(event)
	Dialect{}.EditReply(&splice, message, s.head, reply.Blocks, s.edits)
	sse.Edited(s.w, f, &splice)
	edited, _ := new(rawjson.Doc).Parse(splice.AppendTo(nil))
	s.blocks = int64(edited.Get("message").Get("content").Len())
	return true
}

func (*streamWriter) PassEnd() {}

// EditReply implements llm.ClientSide.
func (Dialect) EditReply(splice *rawjson.Splice, reply rawjson.Value, _ llm.Head, blocks []llm.Event, edits *llm.Edits) {
	content := reply.Get("content")
	splice.Replace(content, edits.Merge(content, nil, blocks, func(w *rawjson.Writer, i int) { writeBlock(w, &blocks[i]) }))
	if edits.Ending != nil {
		editStopReason(splice, reply, edits.Ending)
	}
}

// editStopReason edits a whole message, or the delta that ends a streamed one.
func editStopReason(splice *rawjson.Splice, v rawjson.Value, ending *llm.Ending) {
	var w rawjson.Writer
	writeStopReason(&w, ending)
	splice.Remove(v.Get("stop_reason"))
	splice.Remove(v.Get("stop_sequence"))
	splice.Append(v, w.Buf)
}
