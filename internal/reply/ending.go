package reply

import "proxyd/internal/llm"

// ending holds everything from the seat's stop reason to its last event, so that a reply which fails
// in its last moments never shows a normal ending. It makes the reason fit the calls that are left.
type ending struct {
	held   Held
	called bool
}

func (s *ending) Push(e *llm.Event, out *Out) error {
	s.called = s.called || e.Block == llm.Call
	switch {
	case e.Kind != llm.End && out.reply.Seat.Closing() && out.reply.in.flows(): // otherwise nothing is written before the end
		s.held.Add(e, out)
		return nil
	case e.Kind != llm.End:
	case e.Ending.Stop == llm.StopEnd && s.called:
		e.Ending.Stop = llm.StopCalls
	case e.Ending.Stop == llm.StopCalls && !s.called:
		e.Ending.Stop = llm.StopEnd
	}
	return s.held.Release(e, out)
}
