package messages

import (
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
		beginCall(w, e.Call.ID, e.Call.Name).Lit(`{}}`)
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

func (s *streamWriter) KeepAlive() {
	s.begin("ping")
	s.end()
}

func (s *streamWriter) Fail(e *llm.Error) {
	Dialect{}.WriteError(sse.Begin(s.w, "error"), e)
	sse.End(s.w)
}
