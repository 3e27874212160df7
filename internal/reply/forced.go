package reply

import "proxyd/internal/llm"

// forcedTool holds an answer until it makes the call that the request forced, and fails one that ends without it.
type forcedTool struct {
	vendorCall bool // the vendor's own tool will do, whose work is an Opaque block
	met, prose bool
	held       Held
}

func (s *forcedTool) Push(e *llm.Event, out *Out) error {
	switch {
	case s.met:
		return out.Send(e)
	case e.Kind == llm.End:
		if stop := e.Ending.Stop; stop != llm.StopRefusal && (stop != llm.StopLength || s.prose) {
			return &llm.Failure{Reason: llm.ReasonNoToolCall, Cause: llm.Fumbled}
		}
	case e.Block != llm.Call && (e.Block != llm.Opaque || !s.vendorCall):
		s.prose = s.prose || e.Block == llm.Text
		s.held.Add(e, out)
		return nil
	}
	s.met = true
	return s.held.Release(e, out)
}
