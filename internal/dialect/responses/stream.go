package responses

import (
	"net/http"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

type streamWriter struct {
	w    *rawjson.Writer
	head llm.Head

	sequence int64 // the next event's number
	created  bool  // response.created has been written
	over     bool  // so has the last event

	output rawjson.Writer // the finished items that were written, for the final response to repeat
	count  int            // how many items have begun

	// The open item, with its text so far.
	open  bool
	index int64
	id    rawjson.Str
	block llm.Event

	edits      *llm.Edits // nil in a translated reply
	items      []placed   // all that have begun, if there are edits
	passing    bool       // a frame of the seat's has come
	renumbered bool       // so has an event of ours
	doc        rawjson.Doc
}

// NewStreamWriter starts a stream of response events.
func (Dialect) NewStreamWriter(w *rawjson.Writer, head llm.Head) llm.StreamWriter {
	return &streamWriter{w: w, head: head}
}

func (s *streamWriter) Write(e *llm.Event) {
	if len(s.output.Buf)+len(s.block.Text) > llm.MaxHeld || len(e.Text) > llm.MaxHeld {
		s.Fail(&llm.Error{Status: http.StatusBadGateway, Message: "the answer is over 32 MiB, too long to repeat in the final response"})
	}
	if s.over || e.Kind == llm.End && s.edits != nil {
		return
	}
	if e.Kept {
		s.track(e)
		return
	}
	s.start()
	switch e.Kind {
	case llm.Open:
		s.setOpen(e, s.count, appendItemID(s.id[:0], s.head, e, s.count))
		s.place(llm.NoKey, nil)
		s.begin("response.output_item.added").Lit(`"output_index":`).Int(s.index).Lit(`"item":`)
		writeItem(s.w, s.id, &s.block, "in_progress")
		s.end()
	case llm.Delta:
		s.delta(e.Text)
	case llm.Close:
		s.closeItem(e.Signature)
	case llm.End:
		// A call that is still open was cut short. It gets no done event, on which Codex would run it.
		status, _ := statusOf(e.Ending.Stop)
		s.beginSnapshot("response."+status, status)
		endResponse(s.w, e.Ending, nil)
		s.end()
		s.over = true
	}
}

// KeepAlive writes an event, since Codex does not count comments.
func (s *streamWriter) KeepAlive() {
	switch {
	case s.over:
	case s.passing:
		// The Node SDK takes response.in_progress for the whole response so far, and the seat's items
		// are not kept. OpenAI's own keepalive has no such effect. It takes no number, so that the
		// seat's frames need not change.
		sse.Begin(s.w, "keepalive").Lit(`{"type":"keepalive"`)
		s.end()
	default:
		s.create()
		s.progress("response.in_progress")
	}
}

// Fail ends as OpenAI does. The SDKs raise on the error event's error member, and Codex reads response.failed.
func (s *streamWriter) Fail(e *llm.Error) {
	if s.over {
		return
	}
	s.create()
	s.begin("error").Lit(`"code":`).String(streamCode(e)).Lit(`"message":`).String(errorMessage(e)).Lit(`"param":null,"error":`)
	writeErrorObject(s.w, e, streamCode(e))
	s.end()
	s.beginSnapshot("response.failed", "failed")
	endResponse(s.w, nil, e)
	s.end()
	s.over = true
}

// start writes what must come before the answer's first item, unless it is written.
func (s *streamWriter) start() {
	if !s.created {
		s.create()
		s.progress("response.in_progress")
	}
}

func (s *streamWriter) create() {
	if !s.created {
		s.created = true
		s.progress("response.created")
	}
}

func (s *streamWriter) progress(event string) {
	s.beginSnapshot(event, "in_progress")
	if s.open {
		writeItem(s.w, s.id, &s.block, "in_progress")
	}
	endResponse(s.w, nil, nil)
	s.end()
}

// beginSnapshot starts an event that holds the response, and writes it as far as the last finished item.
func (s *streamWriter) beginSnapshot(event, status string) {
	beginResponse(s.begin(event).Lit(`"response":`), s.head, status)
	s.w.Raw(s.output.Buf)
}

func (s *streamWriter) setOpen(e *llm.Event, index int, id rawjson.Str) {
	s.open, s.index, s.id = true, int64(index), id
	s.block = llm.Event{Block: e.Block, Form: e.Form, Text: s.block.Text[:0], Call: e.Call}
}

// itemEvents names the events inside one kind of item. A name is empty where the item has no such event.
type itemEvents struct {
	partAdded, delta, done, partDone string
	whole                            string // the done event's field for all the text
	place                            string // further members of each
}

func eventsOf(block *llm.Event) itemEvents {
	switch {
	case block.Block == llm.Text:
		return itemEvents{"response.content_part.added", "response.output_text.delta", "response.output_text.done",
			"response.content_part.done", "text", `"content_index":0`}
	case block.Block == llm.Reasoning:
		return itemEvents{"response.reasoning_summary_part.added", "response.reasoning_summary_text.delta", "response.reasoning_summary_text.done",
			"response.reasoning_summary_part.done", "text", `"summary_index":0`}
	case block.Form == llm.Custom:
		return itemEvents{delta: "response.custom_tool_call_input.delta", done: "response.custom_tool_call_input.done", whole: "input"}
	case block.Form == llm.Search:
		return itemEvents{}
	}
	return itemEvents{delta: "response.function_call_arguments.delta", done: "response.function_call_arguments.done", whole: "arguments"}
}

func (s *streamWriter) delta(text rawjson.Str) {
	if len(text) == 0 {
		return
	}
	events := eventsOf(&s.block)
	if len(s.block.Text) == 0 {
		s.partEvent(events.partAdded, events.place)
	}
	s.textEvent(events.delta, events.place, "delta", text)
	s.block.Text = append(s.block.Text, text...)
}

func (s *streamWriter) closeItem(signature rawjson.Str) {
	if events := eventsOf(&s.block); len(s.block.Text) > 0 || s.block.Block == llm.Call {
		s.textEvent(events.done, events.place, events.whole, s.block.Text)
		s.partEvent(events.partDone, events.place)
	}
	block := s.block
	block.Signature = signature
	s.begin("response.output_item.done").Lit(`"output_index":`).Int(s.index).Lit(`"item":`)
	at := len(s.w.Buf)
	writeItem(s.w, s.id, &block, "completed")
	if s.output.Raw(s.w.Buf[at:]); int(s.index) < len(s.items) {
		s.items[s.index].written = s.output.Buf[len(s.output.Buf)-len(s.w.Buf[at:]):]
	}
	s.end()
	s.open, s.block.Text = false, s.block.Text[:0]
}

func (s *streamWriter) partEvent(event, place string) {
	if event != "" {
		writePart(s.beginInItem(event, place).Lit(`"part":`), &s.block)
		s.end()
	}
}

func (s *streamWriter) textEvent(event, place, field string, text rawjson.Str) {
	if event == "" {
		return
	}
	s.beginInItem(event, place).Key(field).Str(text)
	if s.block.Block == llm.Text {
		s.w.Lit(`"logprobs":[]`)
	}
	s.end()
}

func (s *streamWriter) beginInItem(event, place string) *rawjson.Writer {
	s.begin(event).Lit(`"item_id":`).Str(s.id).Lit(`"output_index":`).Int(s.index)
	if place != "" {
		s.w.Lit(place)
	}
	return s.w
}

func (s *streamWriter) begin(event string) *rawjson.Writer {
	s.sequence, s.renumbered = s.sequence+1, true
	return sse.Begin(s.w, event).Lit(`{"type":`).Str(rawjson.Str(event)).Lit(`"sequence_number":`).Int(s.sequence - 1)
}

func (s *streamWriter) end() { sse.End(s.w.Lit(`}`)) }
