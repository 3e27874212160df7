package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// statusClientLeft is the status recorded for a client that hung up.
const statusClientLeft = 499

// exchange is one request, from its first byte to its record.
type exchange struct {
	*Proxy
	ctx      context.Context
	from     *http.Request
	endpoint endpoint
	client   client
	ladder   // its plan is nil until the request is admitted, and after commit
	// ignoreAbort unhooks the exchange from Proxy.Abort.
	ignoreAbort func() bool

	request *request // nil after commit
	attempt *attempt // the latest
	failed  []*attempt
	// unrecorded is set for a dry run or a count that went well, which is no request for an answer.
	unrecorded bool
}

// serve is the whole life of a request.
//
// It and the relay keep small stack frames, by leaving their work to functions that return. net/http
// writes headers 5 KB below them, and past 8 KB the stack doubles for as long as the stream is open.
func (p *Proxy) serve(w http.ResponseWriter, r *http.Request, e endpoint) {
	x := p.newExchange(w, r, &e)
	defer x.finish()

	switch refusal := x.admit(); {
	case refusal != nil:
		x.refuse(refusal)
	case access.IsOn(r.Header, "X-Sanctum-Dry-Run"):
		x.dryRun()
	case e.operation == llm.Count:
		x.countTokens()
	default:
		if relay := x.findSeat(); relay != nil {
			x.releaseRequest()
			relay.run()
			x.conclude()
		}
	}
}

func (p *Proxy) newExchange(w http.ResponseWriter, r *http.Request, e *endpoint) *exchange {
	ctx, cancel := context.WithCancelCause(r.Context())
	record := &route.Record{ID: p.newID(), Time: time.Now(), Agent: "unknown", Dialect: e.name(), Seated: route.None}
	return &exchange{
		Proxy: p, ctx: ctx, from: r, endpoint: *e, request: requests.Get().(*request),
		ladder:      ladder{record: record, roster: p.seats},
		client:      client{w: w, dialect: e.dialect, limits: &p.limits, leave: cancel},
		ignoreAbort: context.AfterFunc(p.aborted, func() { cancel(errShuttingDown) }),
	}
}

// refuse turns a request away before its ladder.
func (x *exchange) refuse(refusal *llm.Error) {
	const longestProblem = 300
	x.record.Outcome, x.record.Problem = route.Refused, route.Clip(refusal.Message, longestProblem)
	if refusal.Status == http.StatusServiceUnavailable {
		setRetryAfter(x.client.w.Header(), time.Second)
	}
	x.fail(refusal, nil)
}

// fail ends the exchange with an error, and any further headers if it is not too late for those.
func (x *exchange) fail(failure *llm.Error, headers http.Header) {
	x.record.Status = x.client.fail(x.record, headers, failure)
}

// interrupted ends an exchange whose context has ended: the client has left, proxyd is stopping, or a keep-alive has panicked.
func (x *exchange) interrupted() {
	if b, ok := errors.AsType[*bug](context.Cause(x.ctx)); ok {
		x.reportBug(b)
		return
	}
	x.record.Outcome, x.record.Status = route.Cancelled, statusClientLeft
	if errors.Is(context.Cause(x.ctx), errShuttingDown) {
		x.record.Problem = errShuttingDown.Error()
		x.fail(&llm.Error{Status: http.StatusServiceUnavailable, Message: "proxyd is shutting down: try again in a moment"}, nil)
	}
}

// releaseRequest gives up the request's body. The plan goes too, since it points into it.
func (x *exchange) releaseRequest() {
	if x.request != nil {
		x.release(x.request)
		x.request, x.plan, x.failed = nil, nil, nil
	}
}

// finish runs last, whatever happened. A panic costs this request and no more.
func (x *exchange) finish() {
	if cause := recover(); cause != nil {
		x.reportBug(&bug{cause, debug.Stack()})
	}
	if x.attempt != nil {
		x.attempt.close()
	}
	x.client.close()
	x.ignoreAbort()
	x.releaseRequest()
	if !x.unrecorded {
		x.complete()
		x.observe(x.record)
	}
}

// bug is a panic that has been recovered.
type bug struct {
	cause any
	stack []byte
}

func (b *bug) Error() string { return fmt.Sprint(b.cause) }

func (x *exchange) reportBug(b *bug) {
	x.log.Error("a request panicked", "id", x.record.ID, "panic", b.Error(), "stack", string(b.stack))
	x.record.Outcome, x.record.Problem, x.unrecorded = route.Failed, "a bug in proxyd", false
	x.fail(&llm.Error{Status: http.StatusInternalServerError, Message: "a bug in proxyd ended this request; its log has the details"}, nil)
}
