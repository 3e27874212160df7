package proxy

import (
	"proxyd/internal/route"
	"proxyd/internal/secret"
)

// hideSecrets makes the copy of the request that seats with hide_secrets get, once, or returns why the candidate must be skipped.
func (x *exchange) hideSecrets(c *route.Candidate) route.Rung {
	r := x.request
	if !c.HideSecrets || r.hidden != nil {
		return route.Rung{}
	}
	hider := secret.Hider{Key: x.placeholderKey, Agent: x.plan.Caller.Name}
	pieces, err := hider.Hide(r.body, &r.Request)
	if err != nil {
		return route.Rung{Reason: route.CannotCarry, Detail: err.Error()}
	}
	if pieces == nil {
		r.hidden = r
		return route.Rung{}
	}
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	hidden := x.room.requests.Get().(*request)
	hidden.charge.Hold, hidden.body, hidden.secrets = r.charge.Hold, hidden.body[:0], hider.Hidden
	if hidden.enlarge(&hidden.body, size) {
		for _, piece := range pieces {
			hidden.body = append(hidden.body, piece...)
		}
	}
	if hidden.parse(&x.endpoint) != nil {
		x.release(hidden)
		return route.Rung{Reason: route.CannotCarry, Detail: "a secret that cannot be replaced"}
	}
	r.hidden = hidden
	return route.Rung{}
}

// requestFor returns the request as a candidate may see it, once hideSecrets has passed the candidate.
func (x *exchange) requestFor(c *route.Candidate) *request {
	if c.HideSecrets {
		return x.request.hidden
	}
	return x.request
}
