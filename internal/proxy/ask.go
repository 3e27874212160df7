package proxy

import (
	"context"

	"proxyd/internal/config"
	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/reply"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// Ask puts a request of proxyd's own to one seat, past every gate, and returns the whole answer. It is
// checked like any other, but is not metered and has no bearing on the seat's health.
func Ask(ctx context.Context, seats *seat.Roster, target config.SeatModel, r *llm.Request) (*llm.Reply, *llm.Failure) {
	c := route.Direct(target, len(r.Tools) > 0)
	permit, problem := seats.Borrow(ctx, c, seat.Login{})
	if permit == nil {
		return nil, &llm.Failure{Reason: route.NoKey, Detail: problem}
	}
	wire := dialect.Named(c.Wire.Dialect)
	a := &attempt{
		candidate: c,
		dialect:   wire,
		codec:     wire,
		fit:       llm.Fit{Model: target.Model, Quirks: c.Wire.Quirks, MaxTokens: r.MaxTokens},
		permit:    permit,
		answer:    new(answer),
		input:     reply.Input{MaxBytes: Limits{}.orDefaults().BodyBytes},
	}
	defer func() { a.hangUp() }()
	if a.open(ctx, &request{Request: *r}); a.failure != nil {
		return nil, a.failure
	}
	return a.reply.Blocks(), nil
}
