package proxy

import (
	"cmp"
	"net/http"
	"strconv"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// climb walks the ladder until a seat commits, and returns the relay of its answer. If none does, it
// gives the client the error and returns nil. No other function tries a second seat.
func (x *exchange) climb(plan *route.Plan) *relay {
	r := &x.request.Request
	head := llm.Head{ID: shortID(x.record.ID), Model: x.record.Requested, Created: x.record.Time.Unix(), WantsUsage: r.WantsUsage}
	if r.Stream {
		x.client.expectStream(head, x.record)
	}
	var last *attempt // the latest to fail
	var said string   // a seat's complaint about the request
	for step := plan.Next(); step != nil; step = plan.Next() {
		a, skip := x.prepare(plan, step)
		if a != nil {
			a.open(x.ctx, x.request)
		}
		switch {
		case x.ctx.Err() != nil:
			x.abandon(plan, step, a)
			return nil
		case a == nil:
			plan.Lose(step, skip)
		case a.failure == nil:
			return x.commit(plan, step, head)
		default:
			last = a
			plan.Lose(step, a.close())
			if a.isCallersFault() {
				x.handBack(a)
				return nil
			}
			said = cmp.Or(a.complaint(), said)
		}
	}
	x.giveUp(plan.Verdict(said), last)
	return nil
}

// shortID is the end of a request id, short enough to be part of a message's or an item's.
func shortID(id string) string {
	const longest = 32
	return id[max(len(id)-longest, 0):]
}

// prepare takes what a step needs just before it is dialled: a slot, a credential and the money. A refusal is one more skip.
func (x *exchange) prepare(plan *route.Plan, step *route.Step) (*attempt, route.Rung) {
	permit, skip := x.seats.Admit(x.ctx, step, x.who.Login)
	if permit == nil {
		return nil, skip
	}
	x.attempt = x.newAttempt(plan, step, permit)
	if x.seats.Costs(step.Seat) {
		if err := x.attempt.meter.reserve(plan.OutputLimit(step)); err != nil {
			permit.Release()
			return nil, overBudget(err)
		}
	}
	return x.attempt, route.Rung{}
}

// commit seats the open attempt. After it there is no fallback.
func (x *exchange) commit(plan *route.Plan, step *route.Step, head llm.Head) *relay {
	a := x.attempt
	a.permit.Commit()
	plan.Seat(step, a.target.Dropped)
	x.record.FirstContentMS = millisecondsSince(x.record.Time)
	side := x.record.Diverted && isSideRequest(x.from.Header, x.record.ToolCount > 0)
	relay := &relay{attempt: a, client: &x.client, record: x.record, head: head, inArray: x.endpoint.inArray}
	if banner := plan.Banner(side); banner != "" {
		relay.banner = rawjson.Quote(banner)
	}
	return relay
}

// conclude records how the relay of the committed attempt ended.
func (x *exchange) conclude() {
	a, rec := x.attempt, x.record
	if a.restorer.Omitted {
		rec.Dropped = append(rec.Dropped, "reply_block")
	}
	if !a.whole && x.ctx.Err() != nil {
		a.failure = nil // whatever broke, the seat is not to blame
	}
	rung := a.close()
	rec.Rungs[len(rec.Rungs)-1] = rung
	switch {
	case a.whole:
		rec.Outcome, rec.Status = route.Answered, http.StatusOK
	case a.failure == nil:
		x.interrupted()
	default:
		rec.Outcome = route.Cut
		x.fail(a.cutShort(rung), nil)
	}
}

// abandon ends the ladder of an exchange that was interrupted.
func (x *exchange) abandon(plan *route.Plan, step *route.Step, a *attempt) {
	if a != nil {
		a.failure = nil
		plan.Lose(step, a.close())
	}
	x.interrupted()
}

// handBack gives the client a seat's refusal that no other seat should overrule.
func (x *exchange) handBack(a *attempt) {
	x.record.Outcome = route.Failed
	if a.refusal != nil && !a.step.Rewrite {
		x.passOn(a)
		return
	}
	x.fail(&llm.Error{Status: a.failure.Status, Message: cmp.Or(a.failure.Said, http.StatusText(a.failure.Status))}, nil)
}

// passOn gives the client a seat's own HTTP error as it came.
func (x *exchange) passOn(a *attempt) {
	headers := http.Header{"Content-Type": a.header["Content-Type"]}
	seat.PassHeaders(headers, a.header)
	failure := &llm.Error{Status: a.failure.Status, Message: cmp.Or(a.failure.Said, http.StatusText(a.failure.Status))}
	x.record.Status = x.client.failWith(x.record, headers, failure, []byte(a.permit.Redact(string(a.refusal))))
}

func (x *exchange) giveUp(verdict route.Verdict, last *attempt) {
	x.record.Outcome = route.Failed
	if verdict.Relay && last != nil && last.refusal != nil {
		x.passOn(last)
		return
	}
	headers := http.Header{}
	if verdict.Status == http.StatusTooManyRequests {
		const unknownWait = 5 * time.Second // without the header, Codex gives up at once
		wait := unknownWait
		if !verdict.RetryAt.IsZero() {
			wait = time.Until(verdict.RetryAt)
		}
		setRetryAfter(headers, wait)
	}
	x.fail(&verdict.Error, headers)
}

func setRetryAfter(h http.Header, wait time.Duration) {
	h.Set("Retry-After", strconv.Itoa(int(max((wait+time.Second-1)/time.Second, 1))))
}
