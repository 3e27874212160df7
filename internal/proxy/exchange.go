package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/memory"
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

	hold      memory.Hold
	uploading atomic.Bool // the body has not been read to its end

	request *request // nil until the caller is known, and after commit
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
	x := &exchange{
		Proxy: p, ctx: ctx, from: r, endpoint: *e,
		ladder:      ladder{record: record, roster: p.seats},
		client:      client{w: w, dialect: e.dialect, limits: &p.limits, leave: cancel},
		ignoreAbort: context.AfterFunc(p.aborted, func() { cancel(errShuttingDown) }),
	}
	x.uploading.Store(true)
	return x
}

// refuse turns a request away before its ladder.
func (x *exchange) refuse(refusal *llm.Error) {
	const longestProblem = 300
	refusal = cmp.Or(x.lackOfRoom(context.Cause(x.ctx)), refusal)
	if refusal.Status == statusClientLeft {
		x.interrupted()
		return
	}
	x.record.Outcome, x.record.Problem = route.Refused, route.Clip(refusal.Message, longestProblem)
	if x.isStillSending() {
		_ = http.NewResponseController(x.client.w).EnableFullDuplex() // or the server would wait for the body first
	}
	x.turnAway(refusal)
}

// turnAway ends the exchange with an error of proxyd's own.
func (x *exchange) turnAway(failure *llm.Error) {
	headers := http.Header{}
	if failure.Status == http.StatusServiceUnavailable {
		setRetryAfter(headers, time.Second)
	}
	if x.isStillSending() || x.from.ProtoMajor == 1 && x.ctx.Err() != nil {
		headers.Set("Connection", "close")
	}
	x.fail(failure, headers)
}

// fail ends the exchange with an error, and any further headers if it is not too late for those.
func (x *exchange) fail(failure *llm.Error, headers http.Header) {
	x.record.Status = x.client.fail(x.record, headers, failure)
}

// interrupted ends an exchange whose context has ended: the client has left, there is no memory for it, proxyd is stopping, or a keep-alive has panicked.
func (x *exchange) interrupted() {
	cause := context.Cause(x.ctx)
	if b, ok := errors.AsType[*bug](cause); ok {
		x.reportBug(b)
		return
	}
	if failure := x.lackOfRoom(cause); failure != nil {
		x.record.Outcome, x.record.Problem, x.unrecorded = route.Failed, failure.Message, false
		x.turnAway(failure)
		return
	}
	x.record.Outcome = route.Cancelled
	if errors.Is(cause, errShuttingDown) {
		x.record.Problem = errShuttingDown.Error()
		x.fail(&llm.Error{Status: http.StatusServiceUnavailable, Message: "proxyd is shutting down: try again in a moment"}, nil)
		return
	}
	// A client that has closed only its sending side is still reading, and would take silence for an empty 200.
	x.turnAway(&llm.Error{Status: statusClientLeft, Message: "the client closed its side of the connection, which cancels the request"})
	x.record.Status = statusClientLeft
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
	x.hold.Close()
	if !x.unrecorded {
		x.complete()
		x.observe(x.record)
	}
	if x.isStillSending() {
		x.discardUpload()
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
