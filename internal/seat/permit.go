package seat

import (
	"context"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// longestWait bounds the wait for a full seat.
const longestWait = 10 * time.Minute

// Permit is leave to make one attempt on a seat. It must be ended by Succeed, Fail or Release;
// calls after the first do nothing.
type Permit struct {
	roster     *Roster
	state      *state
	candidate  *route.Candidate
	credential credential
	keys       cooldownKeys
	trial      trial
	wasCooling bool // it is a trial, or is made in spite of a cooldown
	quotaTrial bool // it tests a credential that is over its ceiling, and has yet to be sent
	ended      bool
}

// Admit takes a slot on the candidate's seat and readies its credential, or returns why it cannot.
// The plan has asked the same of a snapshot, which may since have changed.
func (r *Roster) Admit(ctx context.Context, c *route.Candidate, caller Login) (admitted *Permit, skip route.Rung) {
	s := r.state(c.Seat.Name)
	if !s.slots.take() && (!c.Last || !awaitSlot(ctx, s)) {
		return nil, route.Rung{Reason: route.Busy}
	}
	defer func() { // also after a panic
		if admitted == nil {
			s.slots.giveBack()
		}
	}()
	p, problem := r.Borrow(ctx, c, caller)
	if p == nil {
		return nil, route.Rung{Reason: route.NoKey, Detail: problem}
	}
	var state route.SeatState
	now := r.now()
	if p.quotaTrial = s.quotas.admit(&state, p.credential.id, c.Seat.QuotaCeilingPct, now); state.OverCeiling != "" {
		return nil, state.Skip()
	}
	held, trial := r.cooldowns.admit(p.keys, now)
	if held.fill(&state); held.isSet() && !c.Trial && !c.Last {
		p.passOnTrials()
		return nil, state.Skip()
	}
	p.state, p.ended, p.trial, p.wasCooling = s, false, trial, trial != 0 || held.isSet()
	return p, route.Rung{}
}

// Borrow readies only a candidate's credential, or says why there is none. It is for a call outside the
// ladder, such as a count or a probe, which takes no slot and has no bearing on health.
func (r *Roster) Borrow(ctx context.Context, c *route.Candidate, caller Login) (*Permit, string) {
	s := r.state(c.Seat.Name)
	credential := s.credential(c, caller, r.now())
	if cache := s.keys.of(c.Seat, c.Credential.Key); cache.isFetched() && !c.Credential.Forwarded {
		credential.key = cache.fetch(ctx, r.now)
	}
	if credential.problem != "" {
		return nil, credential.problem
	}
	return &Permit{roster: r, state: s, candidate: c, credential: credential, keys: keysOf(c.SeatModel, credential.id), ended: true}, ""
}

// CredentialID is Permit.CredentialID for an attempt that is only planned.
func (r *Roster) CredentialID(c *route.Candidate, caller Login) string {
	return r.state(c.Seat.Name).credential(c, caller, r.now()).id
}

func awaitSlot(ctx context.Context, s *state) bool {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return s.slots.await(ctx)
}

// Forwarded reports whether the attempt uses the caller's own credential.
func (p *Permit) Forwarded() bool { return p.credential.forwarded() }

// CredentialID tells the attempt's key or login from others, without giving it away. It is empty for none.
func (p *Permit) CredentialID() string { return p.credential.id }

// NoteBill records that the seat has reported a cost.
func (p *Permit) NoteBill() { p.state.billed.Store(true) }

// Commit notes that the seat has begun a real answer, which ends its trial.
func (p *Permit) Commit() {
	if p.wasCooling {
		p.roster.cooldowns.reopen(p.keys)
		p.roster.log.Info("seat is back", "seat", p.candidate.Seat.Name)
	}
}

// Release ends an attempt that says nothing of the seat's health.
func (p *Permit) Release() {
	if p.ended {
		return
	}
	p.ended = true
	p.passOnTrials()
	p.state.slots.giveBack()
}

// passOnTrials leaves them to the next attempt, if this one has settled nothing. Otherwise a caller
// who never gets as far as an answer, such as one over its budget, could keep the seat from everyone.
func (p *Permit) passOnTrials() {
	if p.trial != 0 {
		p.roster.cooldowns.passOn(p.keys, p.trial, p.roster.now())
	}
	if p.quotaTrial {
		p.state.quotas.passOn(p.credential.id)
	}
}

// Succeed ends an attempt that gave a whole answer.
func (p *Permit) Succeed() {
	if !p.ended {
		p.state.tally.succeed(p.roster.now())
		p.roster.cooldowns.succeed(p.keys)
		p.Release()
	}
}

// Fail ends an attempt that did not. The caller's own mistakes count against no seat, and a seat
// that merely cannot serve this one request does not cool.
func (p *Permit) Fail(f *llm.Failure) {
	defer p.Release()
	if p.ended || f.Cause == llm.BadRequest || f.Cause == llm.Moderated || f.Cause == llm.BadKey && p.Forwarded() {
		return
	}
	p.state.tally.fail()
	switch f.Cause {
	case llm.TooLong, llm.BadSignature, llm.Unsupported, llm.Fumbled:
		return
	}
	if f.Status == http.StatusUnauthorized || f.Status == http.StatusForbidden && p.credential.aws != nil {
		p.state.keys.of(p.candidate.Seat, p.candidate.Credential.Key).expire() // there may be a newer one
	}
	now := p.roster.now()
	if length := p.roster.cooldowns.fail(p.keys, f, p.replayable(f.UsageLimit), p.trial, now); length > 0 {
		until := later(p.roster.cooldowns.check(p.keys, now).until, now.Add(length)) // the reset that status and why give
		p.roster.log.Warn("seat is cooling", "seat", p.candidate.Seat.Name, "for", until.Sub(now).Round(time.Second), "until", until.UTC().Format(time.RFC3339),
			"next_trial_in", length.Round(time.Second), "reason", f.Reason, "cause", f.Cause)
	}
}

// replayable is the part of a usage limit that may be given to later callers, or nil if it is too large to keep.
func (p *Permit) replayable(limit *llm.UsageLimit) *llm.UsageLimit {
	const largest = 8 << 10
	if limit == nil {
		return nil
	}
	header, size := http.Header{"Content-Type": limit.Header["Content-Type"]}, len(limit.Body)
	PassHeaders(header, limit.Header)
	for name, values := range header {
		size += len(name) + len(strings.Join(values, ", "))
	}
	if size > largest {
		return nil
	}
	return &llm.UsageLimit{ResetsAt: limit.ResetsAt, Header: header.Clone(), Body: p.RedactForCaller(limit.Body)}
}
