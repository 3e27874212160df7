package responses

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// placed is an item that the client has seen begin. Its place among them is its output_index.
type placed struct {
	key     int         // the reader's, or llm.NoKey for one of ours
	id      rawjson.Str // the seat's
	written []byte      // the finished item, if it was written from events
}

func (s *streamWriter) Follow(edits *llm.Edits) { s.edits = edits }

func (*streamWriter) PassEnd() {}

func (s *streamWriter) place(key int, id rawjson.Str) {
	if s.count++; s.edits != nil {
		s.items = append(s.items, placed{key: key, id: slices.Clone(id)})
	}
}

// placeOf returns the output_index of one of the seat's items, or -1. The seat's keys only rise.
func (s *streamWriter) placeOf(key int) int {
	for i, it := range slices.Backward(s.items) {
		if it.key == key {
			return i
		} else if it.key != llm.NoKey && it.key < key {
			break
		}
	}
	return -1
}

// track follows an item that is passing, since its last events repeat all of it, and may yet be ours to write.
func (s *streamWriter) track(e *llm.Event) {
	switch e.Kind {
	case llm.Open:
		if at := s.placeOf(e.Key); at >= 0 {
			s.setOpen(e, at, append(s.id[:0], s.items[at].id...))
		}
	case llm.Delta:
		s.block.Text = append(s.block.Text, e.Text...)
	default:
		s.open, s.block.Text = false, nil
	}
}

// Pass forwards a seat's frame. It is rewritten only after an edit or an early keep-alive.
func (s *streamWriter) Pass(f sse.Frame, key int) {
	isNew, rewrite := key != llm.NoKey && s.placeOf(key) < 0, s.renumbered || s.edits.Changed
	var event rawjson.Value
	if len(f.Data) > 0 && (isNew || rewrite || !s.passing) {
		event, _ = s.doc.Parse(f.Data) // a closing [DONE] is not JSON, and passes
		if !s.passing && !s.renumbered {
			s.sequence = event.Get("sequence_number").Int()
		}
		s.passing = true
	}
	if isNew {
		s.place(key, append(event.Get("item").Get("id").Str(), event.Get("item_id").Str()...))
	}
	if !rewrite || event.Kind() != rawjson.Object {
		if s.w.Buf = append(s.w.Buf, f.Raw...); len(f.Data) > 0 {
			s.created, s.sequence = true, s.sequence+1
		}
		return
	}
	switch string(eventType(f, event)) {
	case "response.created":
		if s.created {
			return
		}
		s.created = true
	case "response.queued", "response.in_progress":
		s.create()
	default:
		s.start()
	}
	s.rewrite(f.Event, event, key)
}

func (s *streamWriter) PassBurst(b llm.Burst) bool {
	if s.renumbered || s.edits.Changed {
		return false
	}
	s.w.Buf, s.sequence = append(s.w.Buf, b.Raw...), s.sequence+int64(b.Frames)
	return true
}

// rewrite copies an event, making room for the events and items that have come and gone before it.
func (s *streamWriter) rewrite(name []byte, event rawjson.Value, key int) {
	response := event.Get("response")
	restated := s.edits.Ending != nil && response.IsSet()
	if restated {
		status, _ := statusOf(s.edits.Ending.Stop)
		name = []byte("response." + status)
	}
	if len(name) > 0 {
		s.w.Buf = append(append(append(s.w.Buf, "event: "...), name...), '\n')
	}
	sse.Begin(s.w, "").Lit(`{`)
	for member, value := range event.Members() {
		s.w.Str(member)
		s.w.Buf = append(s.w.Buf, ':')
		switch {
		case member.Is("sequence_number"):
			s.w.Int(s.sequence)
		case member.Is("output_index") && key != llm.NoKey:
			s.w.Int(int64(s.placeOf(key)))
		case member.Is("type") && restated:
			s.w.Str(name)
		case member.Is("response") && s.edits.Changed:
			s.w.Raw(sse.OneLine(s.editSnapshot(response)))
		default:
			s.w.Raw(sse.OneLine(value.Raw()))
		}
	}
	s.end()
	s.sequence++
}

// editSnapshot returns a response whose output lists the items that the client has seen.
func (s *streamWriter) editSnapshot(response rawjson.Value) []byte {
	response, _ = new(rawjson.Doc).Parse(response.Raw())
	blocks := make([]llm.Event, len(s.items))
	for i, it := range s.items {
		blocks[i] = llm.Event{Key: it.key, Kept: it.key != llm.NoKey && !s.edits.Gone[it.key]}
	}
	splice := rawjson.NewSplice(response)
	editResponse(&splice, response, blocks, s.edits, func(w *rawjson.Writer, i int) {
		if item := s.items[i].written; item != nil { // a call that was cut short has none
			w.Raw(item)
		}
	})
	return splice.AppendTo(nil)
}

// EditReply implements llm.ClientSide.
func (Dialect) EditReply(splice *rawjson.Splice, reply rawjson.Value, head llm.Head, blocks []llm.Event, edits *llm.Edits) {
	editResponse(splice, reply, blocks, edits, func(w *rawjson.Writer, i int) {
		writeItem(w, appendItemID(nil, head, &blocks[i], i), &blocks[i], "completed")
	})
}

func editResponse(splice *rawjson.Splice, response rawjson.Value, blocks []llm.Event, edits *llm.Edits, write func(*rawjson.Writer, int)) {
	if output := response.Get("output"); output.Kind() == rawjson.Array {
		splice.Replace(output, edits.Merge(output, nil, blocks, write))
	}
	if edits.Ending != nil {
		status, reason := statusOf(edits.Ending.Stop)
		splice.Set(response, "status", rawjson.Quoted(status))
		splice.Set(response, "incomplete_details", writeReason(new(rawjson.Writer), reason).Buf)
	}
}
