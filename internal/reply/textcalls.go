package reply

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/markup"
	"proxyd/internal/rawjson"
	"proxyd/internal/schema"
	"proxyd/internal/translate"
)

// textCalls makes real calls of those that an answer ends in as text, and fails one whose markup cannot be trusted to run.
type textCalls struct {
	in      *Input
	scanner markup.Scanner
	held    Held
	decoded []byte
	called  bool // the seat has made a real call, so its server does parse them
}

// readsMarkup reports whether markup in the answer's text can be meant as a call.
func (in *Input) readsMarkup() bool {
	return in.mends() && len(in.Offered.Tools) > 0 && !in.Bridge && !in.Retells
}

func newTextCalls(in *Input) *textCalls {
	s := &textCalls{in: in}
	s.scanner = markup.Scanner{
		Offers:         func(name []byte) bool { return s.find(name) != nil },
		Bare:           in.Request.Format.Kind == llm.FormatText,
		AfterReasoning: !in.textWaits(), // otherwise thinkTags has taken it out
	}
	return s
}

// find returns the tool that a name in markup means, if it is one that the caller runs.
func (s *textCalls) find(name []byte) *translate.Offer {
	if tool := s.in.Offered.Find(nil, name); tool != nil && tool.Kind != llm.Vendor && tool.Kind != llm.Search {
		return tool
	}
	return nil
}

func (s *textCalls) Push(e *llm.Event, out *Out) error {
	switch s.called = s.called || e.Block == llm.Call; {
	case s.called:
		return s.held.Release(e, out)
	case e.Kind == llm.End:
		return s.end(e, out)
	case e.Block == llm.Text && e.Kind == llm.Open: // it waits, in case the block turns out to be all calls
		s.scanner.Break()
	case e.Block == llm.Text && e.Kind == llm.Delta:
		before := s.scanner.Waiting()
		text := decode(&s.decoded, e.Text)
		s.scanner.Write(text)
		out.reply.inStages += s.scanner.Waiting() - before
		if s.scanner.Waiting() == 0 {
			return s.held.Release(e, out)
		}
		if before > 0 && s.scanner.Waiting() <= len(text) { // what waited was prose
			if err := s.held.Flush(out); err != nil {
				return err
			}
		}
	case s.scanner.Waiting() == 0:
		return s.held.Release(e, out)
	}
	s.held.Add(e, out)
	return nil
}

// decode returns the text of a delta. It is valid until the buffer is next used.
func decode(buffer *[]byte, text rawjson.Str) []byte {
	const keptBytes = 4096
	if len(text) > keptBytes {
		return text.Bytes()
	}
	*buffer = text.AppendDecoded((*buffer)[:0])
	return *buffer
}

func (s *textCalls) end(e *llm.Event, out *Out) error {
	stop := e.Ending.Stop
	if s.scanner.Waiting() == 0 || stop == llm.StopRefusal {
		return s.held.Release(e, out)
	}
	found := s.scanner.Finish(out.reply.quotable())
	switch {
	case found.Problem != "":
		return flaw(TextCall, found.Problem)
	case len(found.Calls) == 0:
		return s.held.Release(e, out)
	case stop == llm.StopLength || stop == llm.StopPaused:
		return flaw(TextCall, "the answer was cut short")
	case found.Bare && s.in.Mend != config.MendFull:
		return flaw(TextCall, "it is bare JSON, which only mend: full makes a call of")
	}
	calls := make([]llm.Event, len(found.Calls))
	for i := range calls {
		var ok bool
		if calls[i], ok = s.event(&found.Calls[i], out); !ok {
			return flaw(TextCall, "a call of a free-text tool holds no text")
		}
	}
	if err := out.sendAll(withoutTail(s.held.Take(out), found.Length)); err != nil {
		return err
	}
	out.Mended.Add(TextCall)
	for _, call := range calls {
		if err := out.SendBlock(call); err != nil {
			return err
		}
	}
	e.Ending.Stop, e.Ending.Sequence = llm.StopCalls, nil
	return out.Send(e)
}

// event makes a call's block, with untyped arguments typed by the tool's schema.
func (s *textCalls) event(call *markup.Call, out *Out) (e llm.Event, ok bool) {
	tool, arguments := s.find(call.Name), call.JSON
	if arguments == nil {
		w, types := new(rawjson.Writer).Lit(`{`), schema.TypesOf(tool.Schema())
		for _, arg := range call.Args {
			if arg.JSON == nil {
				arg.JSON = types.Member(arg.Key, arg.Text)
			}
			w.Key(arg.Key).Raw(arg.JSON)
		}
		arguments = w.Lit(`}`).Buf
	}
	if tool.Name() != string(call.Name) {
		out.Mended.Add(ToolName)
	}
	head := &llm.CallHead{Name: rawjson.Quote(tool.Name()), Namespace: rawjson.Quote(tool.Namespace())}
	e, ok = llm.Event{Block: llm.Call, Call: head, Text: rawjson.AppendEscaped(nil, arguments)}, true
	if tool.Kind == llm.Custom {
		e.Form = llm.Custom
		e.Text, ok = translate.Unwrap(e.Text)
	}
	return e, ok
}

// withoutTail cuts so many bytes of text from the end of the events, and drops each block that is left blank.
func withoutTail(events []llm.Event, tail int) []llm.Event {
	for i := len(events) - 1; i >= 0 && tail > 0; i-- {
		if e := &events[i]; e.Block == llm.Text && e.Kind == llm.Delta {
			text := e.Text.Bytes()
			cut := min(tail, len(text))
			e.Text, tail = rawjson.AppendEscaped(nil, text[:len(text)-cut]), tail-cut
		}
	}
	kept, blankFrom := events[:0], -1
	for _, e := range events {
		switch {
		case e.Block != llm.Text:
		case e.Kind == llm.Open:
			blankFrom = len(kept)
		case e.Kind == llm.Close && blankFrom >= 0:
			kept, blankFrom = kept[:blankFrom], -1
			continue
		case e.Kind == llm.Delta && len(e.Text) == 0:
			continue
		case !e.Text.IsBlank():
			blankFrom = -1
		}
		kept = append(kept, e)
	}
	return kept
}
