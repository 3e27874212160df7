package reply

import "proxyd/internal/llm"

// doubts notes what is odd about a reply's ending, and fails nothing.
type doubts struct{ in *Input }

func (s doubts) Push(e *llm.Event, out *Out) error {
	const longPrompt, leastShare = 8000, 3 // an estimate can be far off, but not by so much on so long a text
	if e.Kind == llm.End {
		if read := e.Ending.Usage.Prompt(); read > 0 && s.in.PromptTokens > longPrompt && read*leastShare < s.in.PromptTokens {
			out.Doubts.Add(UnreadPrompt)
		}
		if e.Ending.Unknown {
			out.Doubts.Add(UnknownStop)
		}
	}
	return out.Send(e)
}
