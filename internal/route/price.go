package route

import "proxyd/internal/config"

// Price is what the candidate charges. It is nil if that is nothing, or not known.
func (p *Plan) Price(c *Candidate) *config.Price {
	if p.subscribed(c) {
		return c.Seat.Price
	}
	return c.Price()
}

// Unpriced reports whether the candidate bills at a price that neither the config nor the catalogue gives.
func (p *Plan) Unpriced(c *Candidate) bool {
	return c.Seat.Bills && !c.Seat.StatesPrice() && !p.subscribed(c) && c.Price() == nil
}

// Costs reports whether an attempt at the candidate is expected to cost money.
func (p *Plan) Costs(c *Candidate) bool { return p.Price(c) != nil || p.Unpriced(c) }

// subscribed reports whether the candidate presents the caller's subscription, which no list price describes.
func (p *Plan) subscribed(c *Candidate) bool { return c.Credential.Forwarded && p.OAuth }
