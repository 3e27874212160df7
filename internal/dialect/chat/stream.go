package chat

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

type streamWriter struct {
	w    *rawjson.Writer
	head llm.Head

	opening    []byte // how every chunk starts; nil until the first
	calls      int64
	callsField string // once there is a call
	hasContent bool
	signatures signatures

	edits    *llm.Edits // nil in a translated reply
	hasRole  bool       // the client has had the role
	ownRole  bool       // it was written here, so the seat's own must be removed
	ownCalls bool       // calls are written from their events, since the seat's indexes no longer hold
	finished bool       // an edited chunk has held the finish_reason
	done     bool       // [DONE] has passed
	doc      rawjson.Doc
}

// NewStreamWriter implements llm.ClientSide.
func (Dialect) NewStreamWriter(w *rawjson.Writer, head llm.Head) llm.StreamWriter {
	return &streamWriter{w: w, head: head}
}

func (s *streamWriter) KeepAlive() { sse.Comment(s.w, "keep-alive") }

func (s *streamWriter) Fail(e *llm.Error) {
	Dialect{}.WriteError(sse.Begin(s.w, ""), e)
	sse.End(s.w)
}

func (s *streamWriter) Write(e *llm.Event) {
	if s.edits != nil && !s.mustWrite(e) {
		return
	}
	if s.opening == nil {
		s.start()
	}
	switch {
	case e.Kind == llm.Open && e.Block == llm.Call:
		s.openCall(e)
	case e.Kind == llm.Open && e.Block == llm.Text:
		s.flushSignatures(nil)
		s.hasContent = true
	case e.Kind == llm.Delta:
		s.delta(e)
	case e.Kind == llm.Close && len(e.Signature) > 0:
		s.signatures.waiting = append(s.signatures.waiting, slices.Clone(e.Signature))
	case e.Kind == llm.End:
		s.end(e.Ending)
	}
}

func (s *streamWriter) start() {
	var opening rawjson.Writer
	var id rawjson.Str
	if s.edits != nil {
		id = s.edits.ID
	}
	writeHead(sse.Begin(&opening, ""), s.head, id, "chat.completion.chunk")
	if s.opening, s.ownRole = opening.Buf, !s.hasRole; s.ownRole {
		s.beginDelta().Lit(`"role":"assistant","content":""`)
		s.endDelta()
	}
}

func (s *streamWriter) beginChunk() *rawjson.Writer {
	s.w.Buf = append(s.w.Buf, s.opening...)
	return s.w
}

func (s *streamWriter) beginDelta() *rawjson.Writer {
	return s.beginChunk().Lit(`{"index":0,"delta":{`)
}

func (s *streamWriter) endDelta() { sse.End(s.w.Lit(`},"finish_reason":null}]}`)) }

func (s *streamWriter) openCall(e *llm.Event) {
	if s.callsField = callsField(e.Call); e.Call.Sole {
		writeSoleCall(s.beginDelta(), e.Call, nil)
	} else {
		writeCall(s.beginDelta().Lit(`"tool_calls":[{"index":`).Int(s.calls), e, nil)
		s.w.Lit(`}]`)
	}
	s.endDelta()
	s.flushSignatures(e.Call.ID) // after the call, for clients that attach a signature to one they know
	s.calls++
	s.hasContent = true
}

func (s *streamWriter) delta(e *llm.Event) {
	switch w := s.beginDelta(); {
	case e.Block == llm.Text:
		w.Lit(`"content":`).Str(e.Text)
	case e.Block == llm.Reasoning:
		w.Lit(`"reasoning_content":`).Str(e.Text)
	case e.Call.Sole:
		w.Lit(`"function_call":{"arguments":`).Str(e.Text).Lit(`}`)
	case e.Form == llm.Custom:
		w.Lit(`"tool_calls":[{"index":`).Int(s.calls - 1).Lit(`"custom":{"input":`).Str(e.Text).Lit(`}}]`)
	default:
		w.Lit(`"tool_calls":[{"index":`).Int(s.calls - 1).Lit(`"function":{"arguments":`).Str(e.Text).Lit(`}}]`)
	}
	s.endDelta()
}

func (s *streamWriter) flushSignatures(place rawjson.Str) {
	if len(s.signatures.waiting) > 0 {
		s.signatures.write(s.beginDelta().Lit(`"reasoning_details":[`), place)
		s.w.Lit(`]`)
		s.endDelta()
	}
}

func (s *streamWriter) finish(stop llm.Stop) {
	sse.End(s.beginDelta().Lit(`},"finish_reason":`).String(finishReason(stop, s.callsField)).Lit(`}]}`))
}

func (s *streamWriter) end(ending *llm.Ending) {
	s.flushSignatures(lastPlace(s.hasContent))
	s.finish(ending.Stop)
	if s.head.WantsUsage {
		writeUsage(s.beginChunk().Lit(`]`), ending.Usage)
		sse.End(s.w.Lit(`}`))
	}
	s.PassEnd()
}

func (s *streamWriter) PassEnd() {
	if !s.done {
		sse.End(sse.Begin(s.w, "").Lit(`[DONE]`))
	}
}

func isDone(f sse.Frame) bool { return string(bytes.TrimSpace(f.Data)) == "[DONE]" }
