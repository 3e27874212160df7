package reply

import (
	"bytes"
	"unique"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/markup"
	"proxyd/internal/rawjson"
	"proxyd/internal/schema"
)

// structuredOutput takes structured output out of a code fence, and checks it against its schema.
type structuredOutput struct {
	in     *Input
	schema unique.Handle[string]

	text    rawjson.Str
	held    Held
	flowing bool // it has no fence, and need not wait
	excused bool // the answer is a call, or too long to keep
}

func newStructuredOutput(in *Input) *structuredOutput {
	text := in.Request.Format.Schema
	if len(text) > schema.MaxBytes {
		text = nil
	}
	return &structuredOutput{in: in, schema: unique.Make(string(text))}
}

func (s *structuredOutput) Push(e *llm.Event, out *Out) error {
	switch s.excused = s.excused || e.Block == llm.Call || len(s.text) > llm.MaxHeld; {
	case s.excused:
		return s.held.Release(e, out)
	case e.Kind == llm.End:
		return s.end(e, out)
	case e.Block == llm.Text && e.Kind == llm.Delta:
		if len(s.text) == 0 && s.in.Mend != config.MendFull { // a block's first delta is never blank
			_, fenced := e.Text.TrimLeft().CutPrefix("`")
			s.flowing = !fenced && !e.Text.IsBlank()
		}
		s.text = append(s.text, e.Text...)
		out.reply.inStages += len(e.Text)
	}
	if s.flowing || len(s.held) == 0 && e.Block != llm.Text {
		return s.held.Release(e, out)
	}
	s.held.Add(e, out)
	return nil
}

func (s *structuredOutput) end(e *llm.Event, out *Out) error {
	// The client is told of a limit or a refusal by the stop reason.
	if stop := e.Ending.Stop; len(s.text) == 0 || stop.Interrupts() || stop == llm.StopPaused {
		return s.held.Release(e, out)
	}
	var doc rawjson.Doc
	text := bytes.TrimSpace(s.text.Bytes())
	inner, fenced := markup.Unfence(text)
	if fenced = fenced && !s.flowing; fenced {
		text = inner
	}
	_, err := doc.Parse(text)
	switch fenced = fenced && err == nil; {
	case err != nil:
		err = out.failOrDoubt(BadOutput, "it is not JSON")
	case s.in.Caches.schemas.Breaks(s.schema.Value(), text):
		err = out.failOrDoubt(BadOutput, "it breaks its schema")
	}
	if err != nil {
		return err
	}
	if !fenced {
		return s.held.Release(e, out)
	}
	out.Mended.Add(FencedOutput)
	if err := out.sendAll(withoutTail(s.held.Take(out), len(s.text))); err != nil {
		return err
	}
	if err := out.SendBlock(llm.Event{Text: rawjson.AppendEscaped(nil, text)}); err != nil {
		return err
	}
	return out.Send(e)
}
