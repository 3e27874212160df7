package messages

import (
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
	banner  rawjson.Str // until it is written
	started bool
	index   int64 // of the open block or the next; in Pass, how far the banner has shifted the seat's
	doc     rawjson.Doc
}

func (s *streamWriter) Banner(text rawjson.Str) { s.banner = append(s.banner, text...) }

// begin starts an event, whose name is also its type.
func (s *streamWriter) begin(name string) *rawjson.Writer {
	return sse.Begin(s.w, name).Lit(`{"type":`).Str(rawjson.Str(name))
}

func (s *streamWriter) end() { sse.End(s.w.Lit(`}`)) }

func (s *streamWriter) Write(e *llm.Event) {
	if !s.started {
		s.started = true
		beginMessage(s.begin("message_start").Lit(`"message":`), s.head)
		s.w.Lit(`"content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":0,"output_tokens":0}}`)
		s.end()
		s.writeBanner()
	}
	switch e.Kind {
	case llm.Open:
		s.open(e)
	case llm.Delta:
		s.delta(deltaOf(e.Block), e.Text)
	case llm.Close:
		if e.Block == llm.Reasoning {
			s.delta(`"delta":{"type":"signature_delta","signature":`, e.Signature)
		}
		s.begin("content_block_stop").Lit(`"index":`).Int(s.index)
		s.end()
		s.index++
	case llm.End:
		writeStopReason(s.begin("message_delta").Lit(`"delta":{`), e.Ending)
		writeUsage(s.w.Lit(`}`), e.Ending.Usage)
		s.end()
		s.begin("message_stop")
		s.end()
	}
}

func (s *streamWriter) open(e *llm.Event) {
	w := s.begin("content_block_start").Lit(`"index":`).Int(s.index).Lit(`"content_block":`)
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
	sse.Begin(s.w, "content_block_delta").Lit(`{"type":"content_block_delta","index":`).Int(s.index).Lit(opening).Str(text).Lit(`}`)
	s.end()
}

func (s *streamWriter) writeBanner() {
	if banner := s.banner; banner != nil {
		s.banner, s.started = nil, true
		for _, e := range []llm.Event{{Kind: llm.Open}, {Kind: llm.Delta, Text: banner}, {Kind: llm.Close}} {
			s.Write(&e)
		}
	}
}

// Pass gives the banner block 0 and moves the seat's blocks up by one.
func (s *streamWriter) Pass(f sse.Frame) {
	if s.banner == nil && s.index == 0 {
		s.w.Buf = append(s.w.Buf, f.Raw...)
		return
	}
	event, _ := s.doc.Parse(f.Data) // the Reader has checked it, and a comment has none
	place := event.Get("index")
	if place.IsSet() || event.Get("type").Is("message_delta") {
		s.writeBanner()
	}
	if place.Kind() != rawjson.Number {
		s.w.Buf = append(s.w.Buf, f.Raw...)
		return
	}
	before, after := place.Around()
	sse.Begin(s.w, string(f.Event))
	s.w.Buf = append(s.w.Buf, sse.OneLine(before)...)
	s.w.Int(place.Int() + s.index)
	s.w.Buf = append(s.w.Buf, sse.OneLine(after)...)
	sse.End(s.w)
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
