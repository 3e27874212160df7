package route

import (
	"cmp"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Demand is the most that the request can use at the candidate, for a reservation.
func (p *Plan) Demand(c *Candidate) config.Demand {
	const unknownWindow, searches = 200_000, 10
	r := p.Request
	d := config.Demand{Prompt: c.Prompt, Output: p.OutputLimit(c), ServiceTier: r.ServiceTier(), LongCache: r.WantsLongCache()}
	if r.RefersToInput() {
		d.Prompt = max(d.Prompt, cmp.Or(c.Seat.ContextWindow, c.Catalogued().ContextWindow, unknownWindow))
	}
	if slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Kind == llm.Vendor }) {
		d.Searches = searches
	}
	if len(c.Seat.ExtraBody) > 0 { // it is merged last, so it can ask for more than the request does
		var doc rawjson.Doc
		extra, _ := doc.Parse(c.Seat.ExtraBody)
		asked := llm.Request{Root: extra}
		d.ServiceTier, d.LongCache = cmp.Or(asked.ServiceTier(), d.ServiceTier), d.LongCache || asked.WantsLongCache()
		for key, value := range extra.Members() {
			if name := string(key.Bytes()); strings.HasPrefix(name, "max_") && strings.HasSuffix(name, "tokens") {
				d.Output = max(d.Output, min(value.Int(), 1<<30)*max(r.Answers, 1))
			}
		}
		d.Output *= min(max(extra.Get("n").Int(), 1), 128)
	}
	return d
}
