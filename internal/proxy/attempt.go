package proxy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"proxyd/internal/config"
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

	resends []route.Resend
	// refusedOwnWords is set when the seat refused something optional that the caller wrote for this very model.
	refusedOwnWords bool
	rung            route.Rung
}

func (l *ladder) newAttempt(c *route.Candidate, e *endpoint) *attempt {
	a := &attempt{candidate: c, dialect: e.dialect, codec: e.codec(), nonce: l.record.ID, answer: new(answer)}
	if c.Rewrite {
		a.dialect = dialect.Named(c.Wire.Dialect)
		a.codec = a.dialect
	}
	return a
}

// open dials the seat and reads until its answer is real, or sets a.failure.
func (a *attempt) open(ctx context.Context, r *request) {
	if a.failure = a.try(ctx, r); a.failure != nil {
		a.failure.IgnoreEcho(r.body)
		a.failure.ReadWait(a.header, time.Now())
		a.failure.Said = a.permit.Redact(a.failure.Said)
		if limit := a.failure.UsageLimit; limit != nil {
			limit.Body = []byte(a.permit.Redact(string(limit.Body)))
		}
	}
}

// hasWorked reports whether the seat may charge for what it did before it failed.
func (a *attempt) hasWorked() bool {
	reply := &a.reply.Seat
	return reply.OutputBytes() > 0 || reply.HasOutput || reply.Usage.HasBill
}

// reset readies a refused attempt to be opened again.
func (a *attempt) reset() {
	a.hangUp()
	a.answer, a.refusal, a.meter.reached = new(answer), nil, false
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
	a.charge.Hold = r.charge.Hold
	if a.status != http.StatusOK {
		return a.readRefusal()
	}
	a.meter.reached = true
	a.input.Stream, a.input.Secrets = r.Stream, r.secrets
	a.prepareForResponse()
	failure := a.reply.Open(a.input, a.header, response.ContentLength, a.answer)
	a.opened(r.Stream)
	a.meter.unread = a.reply.Unread
	return failure
}

// encode makes the seat's body from the client's original.
func (a *attempt) encode(r *request) *seat.Body {
	if !r.beginEncoding(a.candidate.Rewrite) {
		return seat.Lend(nil) // the context has ended, so nothing is sent
	}
	job := translate.Job{Request: &r.Request, Seat: a.dialect, Fit: &a.fit, Issuer: llm.IssuerOf(a.candidate.Seat.Name), Cut: a.candidate.Cut, Nonce: a.nonce}
	var pieces [][]byte
	if a.candidate.Rewrite {
		a.input.Terms = job.Rewrite(&r.rewritten)
		pieces = [][]byte{r.rewritten.Buf}
	} else {
		pieces, a.input.Terms = job.Forward(a.codec)
	}
	return r.lend(pieces)
}

func (a *attempt) readRefusal() *llm.Failure {
	const longestRefusal, refusalTime = 1 << 20, 5 * time.Second
	a.watch.hurry(refusalTime)
	body, err := io.ReadAll(io.LimitReader(a.answer, longestRefusal))
	failure := llm.Classify(a.status, a.header, body, time.Now())
	switch {
	case failure.Cause == llm.NoModel && a.call.Endpoint != config.Generate && a.call.Endpoint != config.GenerateStream:
		failure.Cause, a.refusal = llm.Unsupported, body // a seat that lacks a further route still answers the usual one
	case a.status < http.StatusBadRequest:
		failure.Detail = "proxyd follows no redirect and takes no other success than 200"
	case err == nil && len(body) < longestRefusal:
		a.refusal = body
	}
	return failure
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
	if a.failure.Cause == llm.Moderated { // a client must not retry it
		return &llm.Error{Status: http.StatusBadRequest, Code: a.failure.Code, Message: message}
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
	a.rung = a.candidate.Rung(route.Rung{StartMS: a.startMS, Resends: a.resends})
	a.rung.Usage, a.rung.Cost = a.settle()
	a.rung.Dialled, a.rung.Status, a.rung.DurationMS = true, a.status, millisecondsSince(a.began)
	switch f := a.failure; {
	case f != nil:
		a.permit.Fail(f)
		a.rung.Reason, a.rung.Detail, a.rung.Cause, a.rung.UsageLimit, a.rung.Passable = f.Reason, f.Detail, f.Cause, f.UsageLimit, f.Passable
		if f.UsageLimit != nil && !f.UsageLimit.ResetsAt.IsZero() {
			a.rung.Until = f.UsageLimit.ResetsAt
		} else if f.RetryAfter > 0 {
			a.rung.Until = time.Now().Add(f.RetryAfter)
		}
	case a.whole:
		a.permit.Succeed()
	default:
		a.permit.Release()
	}
	return a.rung
}
