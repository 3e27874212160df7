package route

import (
	"cmp"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// What is reserved where neither the request nor the seat gives a figure.
const unstatedWindow, unstatedOutput, unstatedSearches = 200_000, 32_000, 10

// These keep the product of an output limit and a number of answers from overflowing.
const mostOutput, mostAnswers = 1 << 40, 32_767

// Demand is the most that the request can use at the candidate, for a reservation.
func (p *Plan) Demand(c *Candidate) config.Demand {
	r := p.Request
	d := config.Demand{Prompt: c.Prompt, ServiceTier: r.ServiceTier(), LongCache: r.WantsLongCache()}
	d.Output, _ = p.OutputLimit(c)
	if r.RefersToInput() {
		d.Prompt = max(d.Prompt, cmp.Or(c.Seat.ContextWindow, c.Catalogued().ContextWindow, unstatedWindow))
	}
	if slices.ContainsFunc(r.Tools, func(t llm.Tool) bool { return t.Kind == llm.Vendor }) {
		d.Searches = unstatedSearches
	}
	if extra := p.extraBody(c); extra.IsSet() {
		asked := llm.Request{Root: extra}
		d.LongCache = d.LongCache || asked.WantsLongCache()
		if tier, price := asked.ServiceTier(), p.Price(c); price != nil && price.Multiplier(tier) > price.Multiplier(d.ServiceTier) {
			d.ServiceTier = tier
		}
		if extra.Lookup("web_search_options").IsSet() {
			d.Searches = unstatedSearches
		}
	}
	return d
}

// OutputLimit is the most that the candidate's answers may run to together, and how many there may be.
func (p *Plan) OutputLimit(c *Candidate) (tokens, answers int64) {
	if !p.Operation.HasOutput() {
		return 0, 1
	}
	most := output{each: cmp.Or(c.MaxTokens, p.Request.MaxTokens, ownLimit(c)), answers: max(p.Request.Answers, 1)}
	if extra := p.extraBody(c); extra.IsSet() {
		most.raise(extra, ownLimit(c))
	}
	answers = min(most.answers, mostAnswers)
	return min(most.each, mostOutput) * answers, answers
}

// extraBody is absent unless the candidate is sent one. It is merged last, so it can ask for more than the request does.
func (p *Plan) extraBody(c *Candidate) (extra rawjson.Value) {
	if len(c.Seat.ExtraBody) > 0 && p.Operation == llm.Generate {
		extra, _ = new(rawjson.Doc).Parse(c.Seat.ExtraBody)
	}
	return extra
}

// ownLimit is the most that the candidate writes for a request that sets no limit.
func ownLimit(c *Candidate) int64 {
	return cmp.Or(c.Seat.MaxTokens, c.Catalogued().MaxTokens, unstatedOutput)
}

type output struct{ each, answers int64 }

// raise lifts the figures to what the fields of an extra_body ask for, in any server's spelling.
// A field that removes the output limit, with null or a number that is not positive, asks for unlimited.
func (o *output) raise(fields rawjson.Value, unlimited int64) {
	for key, value := range fields.Members() {
		switch name := strings.ToLower(strings.ReplaceAll(key.String(), "_", "")); {
		case name == "generationconfig" && value.Kind() == rawjson.Object:
			o.raise(value, unlimited)
		case name == "generationconfig", name == "npredict", strings.HasPrefix(name, "max") && strings.HasSuffix(name, "tokens"):
			o.each = max(o.each, cmp.Or(max(value.Int(), 0), unlimited))
		case name == "n", name == "bestof", name == "candidatecount":
			o.answers = max(o.answers, value.Int())
		}
	}
}
