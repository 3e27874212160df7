package route

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// A resort reports whether a candidate that has lost, or would be skipped, is worth trying after all,
// and readies it. The rung of that visit must not suit the same resort again.
type resort func(w *walk, c *Candidate, loss *Rung) bool

// resorts are tried in order, each on every candidate.
var resorts = [...]resort{borderlineFit, waitForSlot, trialWhileCooling, despiteCatalogue, despiteFlaw, trimHistory}

// lastResort returns a candidate to try when none is open, or nil.
func (w *walk) lastResort() *Candidate {
	for _, suits := range resorts {
		for _, i := range w.order {
			c, loss := w.Candidates[i], w.loss(i)
			if !suits(w, &c, &loss) {
				continue
			}
			if c.Last, c.Skip = true, w.seats[i].Skip(); c.Skip.Reason != NoKey && c.Skip.Reason != Quota { // no resort overrides these
				c.Skip = Rung{}
			}
			return &c
		}
	}
	return nil
}

// borderlineFit lets the last seat that could serve judge for itself, if the estimate is too close to call.
func borderlineFit(w *walk, c *Candidate, loss *Rung) bool {
	mayFit := func(c Candidate) bool {
		return c.Skip.Reason == Context && c.Prompt-margin(c.Prompt)+w.leastOutput(&c) <= c.Window
	}
	return loss.Reason == Context && mayFit(*c) && !w.isTooSmall(c) && !slices.ContainsFunc(w.Candidates[c.index+1:], mayFit)
}

// despiteCatalogue tries a seat that only the catalogue's figures skip, since those may be stale.
func despiteCatalogue(w *walk, c *Candidate, loss *Rung) bool {
	if !c.onlyCatalogueSkips || loss.Last || loss.Reason != c.Skip.Reason {
		return false
	}
	w.ignoreCatalogue(c)
	return true
}

// ignoreCatalogue fits the output to the config's window alone, if only the catalogue's figures skip the candidate.
func (p *Plan) ignoreCatalogue(c *Candidate) {
	if c.onlyCatalogueSkips {
		c.Window = c.Seat.ContextWindow
		p.fitOutput(c)
	}
}

// despiteFlaw goes back to a seat whose answer had a flaw that an agent can put right, once all that followed it have failed.
func despiteFlaw(_ *walk, _ *Candidate, loss *Rung) bool { return loss.Passable && !loss.Last }

func waitForSlot(_ *walk, _ *Candidate, loss *Rung) bool { return loss.Reason == Busy && !loss.Last }

// trialWhileCooling holds only while nothing has been dialled: a cooldown must never be all that stops a request.
// Over a quota's ceiling it is not.
func trialWhileCooling(w *walk, c *Candidate, loss *Rung) bool {
	c.Trial = true
	return loss.Reason == Cooling && w.seats[c.index].OverCeiling == "" && !slices.ContainsFunc(w.rungs, func(r Rung) bool { return r.Dialled })
}

// trimHistory shortens the history for a seat that allows it and could not hold the whole.
func trimHistory(w *walk, c *Candidate, loss *Rung) bool {
	window := c.Window
	switch {
	case !c.Seat.TrimHistory || loss.Trimmed || w.Operation != llm.Generate:
		return false
	case loss.Cause == llm.TooLong: // the seat knows better than the estimate
		window = min(cmp.Or(window, c.Prompt), c.Prompt) * 3 / 4
	case loss.Reason != Context:
		return false
	}
	for _, output := range []int64{min(cmp.Or(w.wantedOutput(c), window), window/4), 0} {
		room := window - max(output, w.leastOutput(c))
		if cut, saved, ok := translate.Trim(w.Request.Messages, c.Prompt-room+margin(room)); ok {
			c.Cut, c.Trim = cut, &Trim{Before: c.Prompt, After: c.Prompt - saved, Cap: cmp.Or(c.Window, window), Messages: cut.Len()}
			c.Prompt, c.Trial = c.Trim.After, true
			w.fitOutput(c)
			return contextGate(w.Plan, c).Reason == ""
		}
	}
	return false
}
