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
	until, cause, trial := r.cooldowns.admit(p.keys, r.now())
	if !until.IsZero() && !c.Trial && !c.Last {
		return nil, route.Rung{Reason: route.Cooling, Until: until, Cause: cause}
	}
	p.state, p.ended, p.trial, p.wasCooling = s, false, trial, trial != 0 || !until.IsZero()
	return p, route.Rung{}
}

// Borrow readies only a candidate's credential, or says why there is none. It is for a call outside the
// ladder, such as a count or a probe, which takes no slot and has no bearing on health.
func (r *Roster) Borrow(ctx context.Context, c *route.Candidate, caller Login) (*Permit, string) {
	s := r.state(c.Seat.Name)
	credential, problem := s.credential(c, caller, r.now())
	if c.Credential.Key.Cmd != "" && !c.Credential.Forwarded {
		credential, problem = s.key.run(ctx, c.Seat, r.now).credential()
	}
	if problem != "" {
		return nil, problem
	}
	return &Permit{roster: r, state: s, candidate: c, credential: credential, keys: keysOf(c.SeatModel, credential), ended: true}, ""
}

func awaitSlot(ctx context.Context, s *state) bool {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return s.slots.await(ctx)
}

// Forwarded reports whether the attempt uses the caller's own credential.
func (p *Permit) Forwarded() bool { return p.credential.forwarded() }

// Redact takes the seat's keys out of what the seat said, since some servers quote a key that they refuse.
func (p *Permit) Redact(said string) string {
	const shortestKey = 6 // anything shorter is a placeholder, and would match ordinary words
	for _, key := range append(p.candidate.Seat.Secrets(), p.credential.key.Reveal()) {
		key = strings.TrimPrefix(key, "Bearer ")
		if len(key) >= shortestKey {
			said = strings.ReplaceAll(said, key, "[redacted]")
		}
	}
	return said
}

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
	if p.trial != 0 {
		p.roster.cooldowns.passOn(p.keys, p.trial, p.roster.now())
	}
	p.state.slots.giveBack()
}

// Succeed ends an attempt that gave a whole answer.
func (p *Permit) Succeed() {
	if !p.ended {
		p.state.tally.attempt(false)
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
	p.state.tally.attempt(true)
	switch f.Cause {
	case llm.TooLong, llm.BadSignature, llm.Unsupported, llm.Fumbled:
		return
	}
	if f.Status == http.StatusUnauthorized {
		p.state.key.expire() // its file or command may have a newer one
	}
	if length := p.roster.cooldowns.fail(p.keys, f, p.trial, p.roster.now()); length > 0 {
		p.roster.log.Warn("seat is cooling", "seat", p.candidate.Seat.Name, "for", length, "reason", f.Reason, "cause", f.Cause)
	}
}
