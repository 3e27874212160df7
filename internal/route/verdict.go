package route

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"proxyd/internal/llm"
)

// AllFailed starts the message of most verdicts.
const AllFailed = "ALL SEATS FAILED "

// Verdict is the error for a request that no seat answered.
type Verdict struct {
	llm.Error
	// RetryAt is the earliest known recovery of a rate-limited ladder.
	RetryAt time.Time
	// Relay is set when the only seat's own HTTP error is the best answer, and should be passed on as it came.
	Relay bool
	// UsageLimit is set when the resolved seat's own 429 is the best answer.
	UsageLimit *llm.UsageLimit
}

// Verdict judges a plan that has been walked to its end. Said is what the caller may see of a seat's own words, if
// anything. The remedies are given only where asking again would not help.
func (p *Plan) Verdict(rungs []Rung, said, remedies string) Verdict {
	story := "requested=" + Printable(p.Request.Model) + " · " + losses(rungs, true)
	failed := AllFailed + story
	if said != "" {
		said = " · the seat said: " + said
	}
	contenders := slices.DeleteFunc(lastVisits(rungs), isIneligible)
	switch limit := p.usageLimit(lastVisits(rungs)); {
	case p.Caller.NoFallback:
		return Verdict{Error: llm.Error{Status: http.StatusServiceUnavailable, Message: "ROUTE FAILED " + story + said}}
	case limit != nil:
		return Verdict{Error: llm.Error{Status: http.StatusTooManyRequests, Message: failed}, UsageLimit: limit, Relay: p.isLoneSeat()}
	case len(contenders) > 0 && all(contenders, isTooLong):
		return Verdict{Error: llm.Error{Status: http.StatusBadRequest, Message: failed, Overflow: p.overflow(rungs)}, Relay: p.isLoneSeat()}
	case all(contenders, isRefusal):
		return Verdict{Error: llm.Error{Status: http.StatusBadRequest, Message: failed + remedies + said}, Relay: p.isLoneSeat()}
	}
	verdict := Verdict{Error: llm.Error{Status: http.StatusBadGateway, Message: failed + said}, Relay: p.isLoneSeat()}
	if contenders = slices.DeleteFunc(contenders, isRefusal); all(contenders, isRateLimit) {
		verdict.Status, verdict.RetryAt = http.StatusTooManyRequests, earliest(contenders)
	}
	return verdict
}

// usageLimit returns the resolved seat's limit, if the client can read it and no other seat failed in any other way.
func (p *Plan) usageLimit(rungs []Rung) (soonest *llm.UsageLimit) {
	for _, r := range rungs {
		switch c := &p.Candidates[r.Candidate]; {
		case r.UsageLimit == nil && r.Dialled:
			return nil
		case r.UsageLimit != nil && c.Home && c.Wire.Dialect == p.Dialect && (soonest == nil || r.UsageLimit.ResetsAt.Before(soonest.ResetsAt)):
			soonest = r.UsageLimit
		}
	}
	return soonest
}

// isLoneSeat reports whether the ladder is one seat, whose errors the client can read.
func (p *Plan) isLoneSeat() bool {
	only := &p.Candidates[0]
	return len(p.ladder.Steps) == 1 && len(p.ladder.Steps[0]) == 1 && (!only.Rewrite || only.Wire.Dialect == p.Dialect)
}

// lastVisits leaves out each rung whose seat was visited again, since only the second visit says why it lost.
func lastVisits(rungs []Rung) []Rung {
	var last []Rung
	for _, rung := range rungs {
		last = append(slices.DeleteFunc(last, func(r Rung) bool { return r.Candidate == rung.Candidate }), rung)
	}
	return last
}

func all(rungs []Rung, is func(Rung) bool) bool {
	return !slices.ContainsFunc(rungs, func(r Rung) bool { return !is(r) })
}

// isIneligible reports whether the seat could not have served this request at any length or any time today.
func isIneligible(r Rung) bool {
	return !r.Dialled && r.Reason != Context && r.Reason != Cooling && r.Reason != Busy
}

func isTooLong(r Rung) bool { return r.Reason == Context || r.Cause == llm.TooLong }

// isRefusal reports whether the same request would lose the same way again.
func isRefusal(r Rung) bool {
	return isTooLong(r) || slices.Contains([]llm.Cause{llm.BadRequest, llm.Unsupported, llm.BadSignature, llm.Moderated}, r.Cause)
}

func isRateLimit(r Rung) bool {
	return r.Cause == llm.RateLimited || r.Status == http.StatusTooManyRequests || r.Reason == Busy
}

func earliest(rungs []Rung) (first time.Time) {
	for _, r := range rungs {
		if !r.Until.IsZero() && (first.IsZero() || r.Until.Before(first)) {
			first = r.Until
		}
	}
	return first
}

// overflow gives sizes that a client can act on, even where a seat refused a prompt that the estimate thought would fit.
func (p *Plan) overflow(rungs []Rung) *llm.Overflow {
	var limit int64
	for _, rung := range rungs {
		if isTooLong(rung) {
			limit = max(limit, p.Candidates[rung.Candidate].Window)
		}
	}
	tokens := p.Survey.Tokens
	limit = cmp.Or(limit, tokens-margin(tokens))
	return &llm.Overflow{Tokens: max(tokens, limit+1), Limit: limit}
}
