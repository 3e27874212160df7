package reply

import "proxyd/internal/llm"

// allAnswers fails a reply that merely stopped arriving while more alternatives were due.
type allAnswers struct{ wanted int64 }

func (s allAnswers) Push(e *llm.Event, out *Out) error {
	if e.Kind == llm.End && e.Ending.Answers > 0 && e.Ending.Answers < s.wanted {
		return llm.StreamError("it closed before all the answers that were asked for")
	}
	return out.Send(e)
}
