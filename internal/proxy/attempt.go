package proxy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"proxyd/internal/dialect"
	"proxyd/internal/llm"
	"proxyd/internal/reply"
	"proxyd/internal/report"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/translate"
)

// How long a seat may take over its first content. The longer time is for an answer that comes all
// at once, or when there is no other seat to turn to.
const (
	firstContentTime        = 2 * time.Minute
	patientFirstContentTime = 10 * time.Minute
)

// attempt is one try at one seat. It cannot write to the client, so until a relay takes it over,
// failing costs nothing but time.
type attempt struct {
	candidate *route.Candidate
	dialect   llm.Dialect // the seat's
	codec     llm.Codec
	call      seat.Call
	fit       llm.Fit
	nonce     string
	input     reply.Input
	permit    *seat.Permit
	meter     meter
	began     time.Time
	startMS   float64

	*answer

	failure *llm.Failure
	refusal []byte // the body of an HTTP error
	whole   bool   // the answer has come to its end
	closed  bool
	rung    route.Rung
}

func (l *ladder) newAttempt(c *route.Candidate, e *endpoint) *attempt {
	a := &attempt{candidate: c, dialect: e.dialect, codec: e.codec(), nonce: l.record.ID, answer: new(answer)}
	if c.Rewrite {
		a.dialect = dialect.Named(c.Wire.Dialect)
		a.codec = a.dialect
	}
	a.fit = llm.Fit{
		Model: c.Model, Quirks: c.Wire.Quirks, MaxTokens: c.MaxTokens, Verbatim: l.plan.Verbatim(c),
		NeedsUsage: c.Seat.Price != nil || c.Seat.Bills, Dropped: l.plan.Changes(c),
	}
	return a
}

// open dials the seat and reads until its answer is real, or sets a.failure.
func (a *attempt) open(ctx context.Context, r *request) {
	a.failure = a.try(ctx, r)
	if a.failure != nil && a.failure.Cause == llm.BadSignature && ctx.Err() == nil {
		// Some reasoning in the history is another seat's, and its signature does not say whose.
		a.hangUp()
		a.answer, a.refusal, a.fit.NoReasoning = new(answer), nil, true
		a.failure = a.try(ctx, r)
	}
	if a.failure != nil {
		a.failure.Said = a.permit.Redact(a.failure.Said)
	}
}

func (a *attempt) try(ctx context.Context, r *request) *llm.Failure {
	wait := firstContentTime
	if !r.Stream || a.candidate.Seat.HostTools || a.candidate.Last {
		wait = patientFirstContentTime
	}
	a.call.Body = a.encode(r)
	defer a.call.Body.Recall()
	response, err := a.permit.Send(a.watch.start(ctx, cmp.Or(a.candidate.Seat.TTFBTimeout, wait), a.candidate.Seat.ReadTimeout), &a.call)
	if err != nil {
		a.meter.reached = a.call.Sent() && (ctx.Err() != nil || a.watch.expired() != nil)
		return cmp.Or(a.watch.expired(), seat.Unreachable(err))
	}
	a.body, a.header, a.status = response.Body, response.Header, response.StatusCode
	if a.status != http.StatusOK {
		return a.readRefusal()
	}
	a.meter.reached = true
	a.input.Stream = r.Stream
	a.prepareForResponse()
	failure := a.reply.Open(a.input, a.header, response.ContentLength, a.answer)
	a.meter.unread = a.reply.Unread
	return failure
}

// encode makes the seat's body from the client's original.
func (a *attempt) encode(r *request) *seat.Body {
	if !r.beginEncoding(a.candidate.Rewrite) {
		return seat.Lend(nil) // the context has ended, so nothing is sent
	}
	defer r.recount()
	job := translate.Job{Request: &r.Request, Seat: a.dialect, Fit: &a.fit, Issuer: llm.IssuerOf(a.candidate.Seat.Name), Cut: a.candidate.Cut, Nonce: a.nonce}
	var pieces [][]byte
	if a.candidate.Rewrite {
		a.input.Terms = job.Rewrite(&r.rewritten)
		pieces = [][]byte{r.rewritten.Buf}
	} else {
		pieces, a.input.Terms = job.Forward(a.codec)
	}
	return seat.Lend(pieces)
}

func (a *attempt) readRefusal() *llm.Failure {
	const longestRefusal, refusalTime = 1 << 20, 5 * time.Second
	a.watch.hurry(refusalTime)
	body, err := io.ReadAll(io.LimitReader(a.body, longestRefusal))
	failure := llm.Classify(a.status, a.header, body, time.Now())
	switch {
	case a.status < http.StatusBadRequest:
		failure.Detail = "proxyd follows no redirect and takes no other success than 200"
	case err == nil && len(body) < longestRefusal:
		a.refusal = body
	}
	return failure
}

// isCallersFault reports whether the failure should go back to the caller, and the ladder stop: an
// invalid request that proxyd did not rewrite, a refusal of its content, or of the caller's own login.
func (a *attempt) isCallersFault() bool {
	switch a.failure.Cause {
	case llm.BadRequest:
		return !a.candidate.Rewrite && a.candidate.Trim == nil
	case llm.BadKey:
		return a.permit.Forwarded() && a.failure.Status != http.StatusForbidden
	}
	return a.failure.Cause == llm.Moderated
}

// complaint is what the seat said was wrong with the request, which only the caller may see.
func (a *attempt) complaint() string {
	const longest = 400
	if cause := a.failure.Cause; cause == llm.BadRequest || cause == llm.Unsupported || cause == llm.BadSignature {
		return route.Printable(route.Clip(a.failure.Said, longest))
	}
	return ""
}

// cutShort is the error that ends a committed answer.
func (a *attempt) cutShort(rung route.Rung) *llm.Error {
	status := http.StatusBadGateway
	if a.failure.Status == llm.StatusOverloaded || a.failure.Status == http.StatusTooManyRequests {
		status = a.failure.Status // clients pace their retries by these
	}
	message := fmt.Sprintf("the answer from %s was cut short (%s). %s", rung.Seat, rung.Reason, report.Explain(rung))
	if a.failure.Said != "" {
		message += " The seat said: " + a.permit.Redact(a.failure.Said)
	}
	return &llm.Error{Status: status, Message: message}
}

// close hangs up, settles, tells the seat's health how it went, and returns the attempt's rung. Later calls only return that.
func (a *attempt) close() route.Rung {
	if a.closed {
		return a.rung
	}
	a.closed = true
	a.hangUp()
	a.rung = a.candidate.Rung(route.Rung{StartMS: a.startMS})
	a.rung.Usage, a.rung.Cost = a.settle()
	a.rung.Dialled, a.rung.Status, a.rung.DurationMS = true, a.status, millisecondsSince(a.began)
	switch f := a.failure; {
	case f != nil:
		a.permit.Fail(f)
		a.rung.Reason, a.rung.Detail, a.rung.Cause, a.rung.UsageLimit = f.Reason, f.Detail, f.Cause, f.UsageLimit
		if f.RetryAfter > 0 {
			a.rung.Until = time.Now().Add(f.RetryAfter)
		}
	case a.whole:
		a.permit.Succeed()
	default:
		a.permit.Release()
	}
	return a.rung
}
