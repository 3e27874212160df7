package route

import (
	"cmp"
	"fmt"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// outputFloor is the least that an output limit is lowered to in order to fit a window.
const outputFloor = 1024

// margin is how far an estimate of so many tokens may be off.
func margin(tokens int64) int64 { return tokens / 8 }

// contextGate lowers the output limit to what the seat can give, and skips a seat with no room for the floor.
func contextGate(p *Plan, s *Step) Rung {
	if window := s.Seat.ContextWindow; !p.fitOutput(s) {
		return Rung{Reason: Context, Detail: fmt.Sprintf("about %d tokens and %d of output, in a window of %d", s.Prompt, p.leastOutput(s), window)}
	}
	return Rung{}
}

// wantedOutput is the output limit that the seat would get if its window were endless, or 0 for none.
func (p *Plan) wantedOutput(s *Step) int64 {
	asked, ceiling := p.facts.Request.MaxTokens, s.Seat.MaxTokens
	switch {
	case asked == 0 && s.Rewrite:
		return cmp.Or(ceiling, s.Wire.Quirks.DefaultMaxTokens)
	case asked == 0 && s.Seat.Priced() && p.facts.Dialect != Embeddings:
		return ceiling // the reservation counts on it
	case ceiling > 0:
		return min(asked, ceiling)
	}
	return asked
}

func (p *Plan) leastOutput(s *Step) int64 {
	if p.facts.Dialect == Embeddings {
		return 0
	}
	return min(cmp.Or(p.wantedOutput(s), outputFloor), outputFloor)
}

// fitOutput sets the step's output limit, and reports whether the prompt leaves room for it.
func (p *Plan) fitOutput(s *Step) bool {
	limit, window := p.wantedOutput(s), s.Seat.ContextWindow
	if window > 0 && limit > 0 && limit > window-s.Prompt {
		limit = max(window-s.Prompt-margin(s.Prompt), p.leastOutput(s))
	}
	if s.MaxTokens = limit; limit == p.facts.Request.MaxTokens {
		s.MaxTokens = 0
	}
	// A batch of embeddings is many inputs, and the window is for each.
	return window == 0 || p.facts.Dialect == Embeddings || s.Prompt+p.leastOutput(s) <= window
}

// spareBorderline lets the last seat that could serve judge for itself, if the estimate is too close to call.
func (p *Plan) spareBorderline() {
	for i := range slices.Backward(p.steps) {
		step := &p.steps[i]
		if step.lost.Reason == Context && step.Prompt-margin(step.Prompt)+p.leastOutput(step) <= step.Seat.ContextWindow {
			step.lost = stateGate(p, step)
			return
		}
		if step.open() {
			return
		}
	}
}

// trim shortens the history for a seat that allows it and could not hold the whole, and reports whether it then fits.
func (p *Plan) trim(s *Step) bool {
	window := s.Seat.ContextWindow
	switch {
	case !s.Seat.TrimHistory:
		return false
	case s.lost.Cause == llm.TooLong: // the seat knows better than the estimate
		window = min(cmp.Or(window, s.Prompt), s.Prompt) * 3 / 4
	case s.lost.Reason != Context:
		return false
	}
	for _, output := range []int64{min(cmp.Or(p.wantedOutput(s), window), window/4), 0} {
		room := window - max(output, p.leastOutput(s))
		if cut, saved, ok := translate.Trim(p.facts.Request.Messages, s.Prompt-room+margin(room)); ok {
			s.Cut, s.Trim = cut, &Trim{Before: s.Prompt, After: s.Prompt - saved, Cap: cmp.Or(s.Seat.ContextWindow, window), Messages: cut.Len()}
			s.Prompt, s.Trial = s.Trim.After, true // it is the last hope, so a cooldown does not stop it
			return p.fitOutput(s)
		}
	}
	return false
}

// Changes names what the plan itself alters in the request on its way to the step's seat.
func (p *Plan) Changes(s *Step) llm.Notes {
	var notes llm.Notes
	if asked := p.facts.Request.MaxTokens; s.MaxTokens > 0 && asked > 0 {
		notes.Add(fmt.Sprintf("max_tokens(%d->%d)", asked, s.MaxTokens))
	}
	if s.Trim != nil {
		notes.Add(fmt.Sprintf("history(trimmed %d messages)", s.Trim.Messages))
	}
	return notes
}
