package reply

import "proxyd/internal/llm"

// notEmpty finds an answer that stops normally with no text and no call.
type notEmpty struct {
	in                 *Input
	answered, reasoned bool
}

func (s *notEmpty) Push(e *llm.Event, out *Out) error {
	switch {
	case e.Kind != llm.End:
		s.reasoned = s.reasoned || e.Block == llm.Reasoning
		s.answered = s.answered || e.Block != llm.Reasoning
	case !s.answered && (e.Ending.Stop == llm.StopEnd || e.Ending.Stop == llm.StopCalls):
		if err := s.judge(out); err != nil {
			return err
		}
	}
	return out.Send(e)
}

func (s *notEmpty) judge(out *Out) error {
	detail := "it stopped with no text and no call"
	if s.reasoned {
		detail = "it stopped after reasoning alone"
	}
	switch mends := s.in.mends(); {
	case !s.in.Fresh && (!mends || !s.reasoned): // after a tool's result, a model may have nothing to add
		out.Doubts.Add(llm.ReasonEmpty)
		return nil
	case mends && len(s.in.Offered.Tools) > 0: // an agent would take it for a finished task
		return flaw(llm.ReasonEmpty, detail)
	}
	return out.failOrDoubt(llm.ReasonEmpty, detail)
}
