package proxy

import (
	"net/http"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// findSeat walks the ladder until a seat commits, and returns the relay of its answer. If none does, it
// gives the client the error and returns nil.
func (x *exchange) findSeat() *relay {
	r := &x.request.Request
	head := llm.Head{ID: shortID(x.record.ID), Model: x.record.Requested, Created: x.record.Time.Unix(), WantsUsage: r.WantsUsage}
	if r.Stream {
		x.client.expectStream(head, x.record)
	}
	switch got := x.walk(x.tryLive); {
	case got.seated:
		return x.commit(head)
	case x.ctx.Err() != nil:
		x.interrupted()
	case got.final:
		x.handBack(x.attempt)
	default:
		x.giveUp()
	}
	return nil
}

// shortID is the end of a request id, short enough to be part of a message's or an item's.
func shortID(id string) string {
	const longest = 32
	return id[max(len(id)-longest, 0):]
}

// tryLive dials a candidate, and reads until its answer is real or has failed.
func (x *exchange) tryLive(c *route.Candidate) result {
	a, skip := x.prepare(c)
	if a == nil {
		if x.ctx.Err() != nil {
			return result{final: true}
		}
		return result{rung: skip}
	}
	x.prepareReply(a)
	x.openTeachably(a)
	switch {
	case x.ctx.Err() != nil:
		a.failure = nil // whatever broke, the seat is not to blame
		return result{rung: a.close(), final: true}
	case a.failure == nil:
		return result{seated: true, dropped: a.fit.Dropped, inner: seat.InnerRouteOf(c.Seat, a.header)}
	}
	x.failed = append(x.failed, a)
	x.said.add(x.record.ID, len(x.record.Rungs), a.failure.Said)
	return result{rung: a.close(), final: x.isCallersFault(a)}
}

// prepare takes what a candidate needs just before it is dialled: a slot, a credential and the money. A refusal is one more skip.
func (x *exchange) prepare(c *route.Candidate) (*attempt, route.Rung) {
	if skip := x.hideSecrets(c); skip.Reason != "" {
		return nil, skip
	}
	if c.Wait > 0 {
		select {
		case <-time.After(c.Wait):
		case <-x.ctx.Done():
			return nil, route.Rung{}
		}
	}
	permit, skip := x.seats.Admit(x.ctx, c, x.login)
	if permit == nil {
		return nil, skip
	}
	defer func() { // also after a panic
		if x.attempt == nil || x.attempt.permit != permit {
			permit.Release()
		}
	}()
	a := x.permitted(c, permit)
	if skip = x.reserve(a); skip.Reason != "" {
		return nil, skip
	}
	x.attempt = a
	return a, route.Rung{}
}

// permitted is an attempt that may be dialled.
func (x *exchange) permitted(c *route.Candidate, permit *seat.Permit) *attempt {
	a := x.newAttempt(c, &x.endpoint)
	a.permit, a.began, a.input.MaxBytes = permit, time.Now(), x.limits.BodyBytes
	a.startMS = millisecondsSince(x.record.Time)
	terms := x.plan.Caller // a copy, so that the plan can be let go
	a.call = seat.Call{Endpoint: x.endpoint.atSeat(x.record.Stream), From: x.from, SameDialect: c.Wire.Dialect == x.plan.Dialect, Terms: &terms, Via: x.via}
	return a
}

// commit seats the open attempt. After it there is no fallback.
func (x *exchange) commit(head llm.Head) *relay {
	a := x.attempt
	a.permit.Commit()
	x.noteChoice(a.candidate)
	x.record.SecretsHidden = len(x.requestFor(a.candidate).secrets)
	a.noteReply(x.record)
	x.record.FirstContentMS = millisecondsSince(x.record.Time)
	return &relay{attempt: a, client: &x.client, record: x.record, head: head, inArray: x.endpoint.inArray}
}

// conclude records how the relay of the committed attempt ended.
func (x *exchange) conclude() {
	a, rec := x.attempt, x.record
	a.noteReply(rec)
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
		x.said.add(rec.ID, len(rec.Rungs)-1, a.permit.Redact(a.failure.Said))
		x.fail(a.cutShort(rung), nil)
	}
}
