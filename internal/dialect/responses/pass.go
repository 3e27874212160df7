package responses

import (
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// Pass forwards a seat's frame. It is rewritten only if a banner or an early keep-alive came before it.
func (s *streamWriter) Pass(f sse.Frame) {
	if len(f.Data) == 0 {
		s.w.Buf = append(s.w.Buf, f.Raw...)
		return
	}
	if !s.passing {
		s.passing, s.renumbered = true, s.created || len(s.banner) > 0
	}
	if !s.renumbered {
		s.w.Buf = append(s.w.Buf, f.Raw...)
		s.created = true
		s.sequence++
		return
	}
	event, _ := s.doc.Parse(f.Data)
	if event.Kind() != rawjson.Object { // such as a closing [DONE]
		s.w.Buf = append(s.w.Buf, f.Raw...)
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
	s.rewrite(f.Event, event)
}

func (*streamWriter) PassEnd() {}

// rewrite copies an event, making room for the events and the item that were put before it.
func (s *streamWriter) rewrite(name []byte, event rawjson.Value) {
	if len(name) > 0 {
		s.w.Buf = append(append(append(s.w.Buf, "event: "...), name...), '\n')
	}
	sse.Begin(s.w, "").Lit(`{`)
	for key, value := range event.Members() {
		s.key(key)
		switch {
		case key.Is("sequence_number"):
			s.w.Int(s.sequence)
		case key.Is("output_index") && value.Kind() == rawjson.Number:
			s.w.Int(value.Int() + int64(s.count))
		case key.Is("response") && value.Get("output").Kind() == rawjson.Array && s.count > 0:
			s.rewriteResponse(value)
		default:
			s.w.Raw(sse.OneLine(value.Raw()))
		}
	}
	s.end()
	s.sequence++
}

// rewriteResponse copies a response with the banner as its first item.
func (s *streamWriter) rewriteResponse(response rawjson.Value) {
	s.w.Lit(`{`)
	for key, value := range response.Members() {
		s.key(key)
		if !key.Is("output") {
			s.w.Raw(sse.OneLine(value.Raw()))
			continue
		}
		s.w.Lit(`[`).Raw(s.output.Buf)
		for v := range value.Items() {
			s.w.Raw(sse.OneLine(v.Raw()))
		}
		s.w.Lit(`]`)
	}
	s.w.Lit(`}`)
}

func (s *streamWriter) key(key rawjson.Str) {
	s.w.Str(key)
	s.w.Buf = append(s.w.Buf, ':')
}
