package reply

import (
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// restore puts a translated reply in the client's terms: its own names for tools, usable call ids,
// sealed reasoning, and no block that it cannot hold. In any other, it only completes inserted calls.
type restore struct {
	terms      *translate.Terms
	translated bool

	call             *llm.CallHead // the open call, as the client is to see it
	form             llm.ToolKind
	calls            int
	content, omitted bool
}

func (s *restore) Push(e *llm.Event, out *Out) error {
	switch {
	case e.Block == llm.Call:
		s.content = true
		return s.pushCall(e, out)
	case !s.translated:
	case e.Kind == llm.End:
		if s.omitted && !s.content {
			return llm.Fumble("its whole answer is of a kind that the client's dialect cannot hold")
		}
	case e.Block == llm.Opaque:
		return s.omit(out)
	case e.Block == llm.Reasoning && e.Kind == llm.Close:
		e.Signature, e.Proof = llm.Seal(s.terms.Issuer, e.Proof), nil
	case e.Block == llm.Text:
		s.content = true
	}
	return out.Send(e)
}

func (s *restore) omit(out *Out) error {
	s.omitted = true
	out.Dropped.Add("reply_block")
	return nil
}

func (s *restore) pushCall(e *llm.Event, out *Out) error {
	if s.translated && e.Form >= llm.Typed || e.Form != llm.Function && s.terms.Rewritten {
		return llm.BadReply("it called a kind of tool that was not offered")
	}
	if e.Kind == llm.Open {
		s.calls++
		if s.call, s.form = s.terms.Original(*e.Call, e.Form); s.translated || e.Serial == 0 {
			s.call.ID = s.terms.FreshID(s.call.ID)
		}
	}
	if s.terms.SoleCall && s.calls > 1 && (s.translated || e.Serial == 0) {
		return s.omit(out) // the history will show that it was not made, and the model can make it next
	}
	wrapped := s.form == llm.Custom && e.Form == llm.Function
	e.Call, e.Form = s.call, s.form
	if wrapped && e.Kind == llm.Delta {
		return nil // the text is inside the arguments, which can be read only when whole
	}
	if wrapped && e.Kind == llm.Close {
		var ok bool
		if e.Text, ok = translate.Unwrap(e.Text); !ok {
			return llm.Fumble("a call of a free-text tool holds no text")
		}
		if err := out.Send(&llm.Event{Kind: llm.Delta, Block: llm.Call, Form: llm.Custom, Call: s.call, Text: e.Text}); err != nil {
			return err
		}
	}
	return out.Send(e)
}
