package messages

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// NewStreamWriter implements llm.ClientSide.
func (Dialect) NewStreamWriter(w *rawjson.Writer, head llm.Head) llm.StreamWriter {
	return &streamWriter{w: w, head: head}
}

type streamWriter struct {
	w       *rawjson.Writer
	head    llm.Head
	started bool
	blocks  int64 // how many the client has seen begin; the last is the open one

	edits   *llm.Edits // nil in a translated reply
	nextKey int        // the least index that the seat has not used
	shift   int64      // from the seat's indexes to the client's
	doc     rawjson.Doc
	opened  bool        // the seat's first event has passed
	early   []llm.Event // written before that, which happens if it holds blocks itself
}

func (s *streamWriter) Follow(edits *llm.Edits) { s.edits, s.started = edits, true }

// begin starts an event, whose name is also its type.
func (s *streamWriter) begin(name string) *rawjson.Writer {
	return sse.Begin(s.w, name).Lit(`{"type":`).Str(rawjson.Str(name))
}

func (s *streamWriter) end() { sse.End(s.w.Lit(`}`)) }

func (s *streamWriter) Write(e *llm.Event) {
	if s.edits != nil && !s.opened {
		s.early = append(s.early, *e)
		s.early[len(s.early)-1].Text = slices.Clone(e.Text)
		return
	}
	if e.Kept || e.Kind == llm.End && s.edits != nil {
		return
	}
	if !s.started {
		s.started = true
		beginMessage(s.begin("message_start").Lit(`"message":`), s.head)
		s.w.Lit(`"content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":0,"output_tokens":0}}`)
		s.end()
	}
	switch e.Kind {
	case llm.Open:
		s.blocks++
		s.open(e)
	case llm.Delta:
		s.delta(deltaOf(e.Block), e.Text)
	case llm.Close:
		if len(e.Signature) > 0 {
			s.delta(`"delta":{"type":"signature_delta","signature":`, e.Signature)
		}
		s.begin("content_block_stop").Lit(`"index":`).Int(s.blocks - 1)
		s.end()
	case llm.End:
		writeStopReason(s.begin("message_delta").Lit(`"delta":{`), e.Ending)
		writeUsage(s.w.Lit(`}`), e.Ending.Usage)
		s.end()
		s.begin("message_stop")
		s.end()
	}
}

func (s *streamWriter) open(e *llm.Event) {
	w := s.begin("content_block_start").Lit(`"index":`).Int(s.blocks - 1).Lit(`"content_block":`)
	switch e.Block {
	case llm.Call:
		w.Lit(`{"type":"tool_use","id":`).Str(e.Call.ID).Lit(`"name":`).Str(e.Call.Name).Lit(`"input":{}}`)
	case llm.Reasoning:
		w.Lit(`{"type":"thinking","thinking":"","signature":""}`)
	default:
		w.Lit(`{"type":"text","text":""}`)
	}
	s.end()
}

func deltaOf(block llm.PartKind) string {
	switch block {
	case llm.Call:
		return `"delta":{"type":"input_json_delta","partial_json":`
	case llm.Reasoning:
		return `"delta":{"type":"thinking_delta","thinking":`
	}
	return `"delta":{"type":"text_delta","text":`
}

func (s *streamWriter) delta(opening string, text rawjson.Str) {
	sse.Begin(s.w, "content_block_delta").Lit(`{"type":"content_block_delta","index":`).Int(s.blocks - 1).Lit(opening).Str(text).Lit(`}`)
	s.end()
}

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

func (s *streamWriter) KeepAlive() {
	s.begin("ping")
	s.end()
}

func (s *streamWriter) Fail(e *llm.Error) {
	Dialect{}.WriteError(sse.Begin(s.w, "error"), e)
	sse.End(s.w)
}
