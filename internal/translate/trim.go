package translate

import (
	"slices"

	"proxyd/internal/llm"
)

// Cut is the middle of a history, to be left out: the messages from From up to To, but for the one
// at Spared. The zero Cut leaves nothing out.
type Cut struct {
	From, To int
	Spared   int // the user's latest prompt, if it lies between; else 0
}

// Has reports whether the message at i is left out.
func (c Cut) Has(i int) bool { return c.From <= i && i < c.To && (i != c.Spared || i == 0) }

// Len counts the messages left out.
func (c Cut) Len() int {
	if c.Spared > 0 {
		return c.To - c.From - 1
	}
	return c.To - c.From
}

func (c Cut) apply(history []llm.Message) []llm.Message {
	kept := make([]llm.Message, 0, len(history)-c.Len())
	for i := range history {
		if !c.Has(i) {
			kept = append(kept, history[i])
		}
	}
	return kept
}

// Trim finds the smallest cut that saves at least the given tokens, and what it does save. It keeps
// all that comes before the assistant's first turn, the user's latest prompt, the last exchange, and
// every call with its result.
func Trim(history []llm.Message, excess int64) (cut Cut, saved int64, ok bool) {
	first := slices.IndexFunc(history, isPrompt)
	from := first + slices.IndexFunc(history[first+1:], func(m llm.Message) bool { return m.Role == llm.Assistant }) + 1
	if first < 0 || from == first {
		return Cut{}, 0, false
	}
	latest := first
	for i := range history {
		if isPrompt(history[i]) {
			latest = i
		}
	}
	cut.From = from
	for i := from + 1; i < len(history); i++ {
		if i-1 == latest {
			cut.Spared = latest
		} else {
			saved += tokensPerMessage + tokensOf(history[i-1].Parts)
		}
		if saved >= excess && mayResumeAt(history, i, latest) {
			cut.To = i
			return withoutDanglingSystem(history, cut), saved, true
		}
	}
	return Cut{}, 0, false
}

func isPrompt(m llm.Message) bool { return m.Role == llm.User && !llm.Has(m.Parts, llm.Result) }

// mayResumeAt reports whether a history may go on at i without parting a call from its result: at the
// start of one of the assistant's turns, or at a latest prompt that no result follows.
func mayResumeAt(history []llm.Message, i, latest int) bool {
	if history[i].Role == llm.Assistant {
		return history[i-1].Role != llm.Assistant
	}
	if i != latest {
		return false
	}
	for _, m := range history[i:] {
		if m.Role == llm.Assistant {
			break
		}
		if llm.Has(m.Parts, llm.Result) {
			return false
		}
	}
	return true
}

// withoutDanglingSystem widens a cut that would leave a system message between two of the user's, which Anthropic refuses.
func withoutDanglingSystem(history []llm.Message, cut Cut) Cut {
	if cut.Spared > 0 || history[cut.To].Role == llm.User {
		for history[cut.From-1].Role == llm.System {
			cut.From--
		}
	}
	return cut
}
