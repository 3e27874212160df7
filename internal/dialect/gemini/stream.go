package gemini

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// streamWriter puts each seal on the next call or text, because of what clients keep as history.
// Gemini CLI drops thoughts and empty texts, and merges neighbouring texts under the first one's
// signature. So a banner (Event.Aside) joins the first text, and a text that follows another carries no seal.
type streamWriter struct {
	w    *rawjson.Writer
	head llm.Head

	edits     *llm.Edits // nil in a translated reply
	aside     rawjson.Str
	seals     seals
	afterText bool // the last part that was not a thought was text
	args      []byte
}

// NewStreamWriter starts a streamed reply.
func (Dialect) NewStreamWriter(w *rawjson.Writer, head llm.Head) llm.StreamWriter {
	return &streamWriter{w: w, head: head}
}

func (s *streamWriter) Write(e *llm.Event) {
	switch {
	case e.Kept, e.Kind == llm.End && s.edits != nil:
	case e.Aside && e.Kind == llm.Delta && s.edits == nil:
		s.aside = append(s.aside, e.Text...)
	case e.Kind == llm.End:
		s.end(e.Ending)
	case e.Kind == llm.Delta && e.Block == llm.Text:
		s.begin().Lit(`{"text":`).Str(s.aside, e.Text)
		if !s.afterText {
			s.flushSeals()
		}
		s.w.Lit(`}`)
		s.aside, s.afterText = nil, true
		s.finish(nil)
	case e.Kind == llm.Delta && e.Block == llm.Reasoning:
		s.begin().Lit(`{"text":`).Str(e.Text).Lit(`"thought":true}`)
		s.finish(nil)
	case e.Kind == llm.Close && e.Block == llm.Reasoning:
		if s.seals.add(e.Signature); len(s.seals) > llm.MaxHeld {
			s.begin()
			s.emptyPart()
			s.finish(nil)
		}
	case e.Kind == llm.Close && e.Block == llm.Call:
		s.begin()
		s.flushAside()
		s.args = e.Text.AppendDecoded(s.args[:0])
		writeCall(s.w.Lit(`{`), e.Call, s.args)
		s.flushSeals()
		s.w.Lit(`}`)
		s.afterText = false
		s.finish(nil)
	}
}

func (s *streamWriter) end(ending *llm.Ending) {
	if len(s.aside) > 0 {
		s.begin() // on its own, since Go's chat helper forgets a turn with a chunk that is partly empty
		s.flushAside()
		s.finish(nil)
	}
	s.begin()
	s.emptyPart()
	s.finish(ending)
}

// KeepAlive writes an empty text, as Google itself does. Its SDKs choke on comments, and Go's chat
// helper forgets a turn in which some chunk has no candidate.
func (s *streamWriter) KeepAlive() {
	s.begin().Lit(`{"text":""}`)
	s.finish(nil)
}

// Fail writes the error twice. The Go and Python SDKs raise on the event. The JavaScript SDK takes
// that for an empty chunk, and raises only on JSON outside any event, which is what Google sends.
func (s *streamWriter) Fail(e *llm.Error) {
	Dialect{}.WriteError(sse.Begin(s.w, ""), e)
	sse.End(s.w)
	Dialect{}.WriteError(s.w, e)
	s.w.Buf = append(s.w.Buf, '\n')
}

func (s *streamWriter) begin() *rawjson.Writer { return beginResponse(sse.Begin(s.w, "")) }

func (s *streamWriter) finish(ending *llm.Ending) {
	endResponse(s.w, &s.head, ending)
	sse.End(s.w)
}

func (s *streamWriter) flushAside() {
	if len(s.aside) > 0 {
		s.w.Lit(`{"text":`).Str(s.aside).Lit(`}`)
		s.aside = nil
	}
}

func (s *streamWriter) flushSeals() {
	s.seals.write(s.w)
	s.seals = s.seals[:0]
}

// emptyPart carries the seals that nothing else has.
func (s *streamWriter) emptyPart() {
	s.w.Lit(`{"text":""`)
	s.flushSeals()
	s.w.Lit(`}`)
}
