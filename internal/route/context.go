package route

import (
	"cmp"
	"fmt"
	"strings"

	"proxyd/internal/llm"
)

// outputFloor is the least that an output limit is lowered to in order to fit a window.
const outputFloor = 1024

// margin is how far an estimate of so many tokens may be off.
func margin(tokens int64) int64 { return tokens / 8 }

// addCatalogue fills in what the seat's config leaves out. A caller that asks for the very model in its own dialect knows better.
func (p *Plan) addCatalogue(c *Candidate) {
	if asked, _, _ := strings.Cut(p.Request.Model, "["); c.Model != asked || c.Wire.Dialect != p.Dialect {
		known := c.Catalogued()
		c.Window, c.Ceiling = cmp.Or(c.Window, known.ContextWindow), cmp.Or(c.Ceiling, known.MaxTokens, c.Wire.Quirks.MaxOutput)
		c.vision = c.vision && !known.NoVision
	}
}

// contextGate skips a seat whose window has no room for the prompt and the least output. Operations
// without output pass: a count needs no room, and a batch of embeddings has the window for each input.
func contextGate(p *Plan, c *Candidate) Rung {
	if window, output := c.Window, p.leastOutput(c); window > 0 && p.Operation.HasOutput() && c.Prompt+output > window {
		return Rung{Reason: Context, Detail: fmt.Sprintf("about %d tokens and %d of output, in a window of %d", c.Prompt, output, window)}
	}
	return Rung{}
}

// wantedOutput is the output limit that the seat would get if its window were endless, or 0 for none.
func (p *Plan) wantedOutput(c *Candidate) int64 {
	asked, ceiling := p.Request.MaxTokens, c.Ceiling
	switch {
	case !p.Operation.HasOutput():
		return 0
	case asked == 0 && c.Rewrite:
		return cmp.Or(c.Seat.MaxTokens, min(c.Wire.Quirks.DefaultMaxTokens, cmp.Or(ceiling, c.Wire.Quirks.DefaultMaxTokens)))
	case asked == 0 && p.Price(c) != nil:
		return c.Seat.MaxTokens // the reservation counts on it
	case ceiling > 0:
		return min(asked, ceiling)
	}
	return asked
}

func (p *Plan) leastOutput(c *Candidate) int64 {
	return min(cmp.Or(p.wantedOutput(c), outputFloor), outputFloor)
}

// fitOutput lowers the output limit to what the seat can give.
func (p *Plan) fitOutput(c *Candidate) {
	limit, window := p.wantedOutput(c), c.Window
	if window > 0 && limit > 0 && limit > window-c.Prompt {
		limit = max(window-c.Prompt-margin(c.Prompt), p.leastOutput(c))
	}
	if c.MaxTokens = limit; limit == p.Request.MaxTokens {
		c.MaxTokens = 0
	}
}

// Changes names what the plan itself alters in the request on its way to the candidate.
func (p *Plan) Changes(c *Candidate) llm.Notes {
	var notes llm.Notes
	if asked := p.Request.MaxTokens; c.MaxTokens > 0 && asked > 0 {
		notes.Add(fmt.Sprintf("max_tokens(%d->%d)", asked, c.MaxTokens))
	}
	if c.Trim != nil {
		notes.Add(fmt.Sprintf("history(trimmed %d messages)", c.Trim.Messages))
	}
	return notes
}
