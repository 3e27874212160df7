package llm

import (
	"net/http"
	"strconv"
	"time"
)

// Failure is why an attempt on a seat gave no whole answer.
type Failure struct {
	// Reason is the code in the request's record: a Reason constant, an HTTPReason, or a flaw that package reply names.
	Reason string
	Cause  Cause
	// Detail is in proxyd's own words, and safe to store.
	Detail string
	// Status is the seat's HTTP status, or the one that an error inside a 200 stands for.
	Status int
	// RetryAfter is the wait that the seat asked for, if any.
	RetryAfter time.Duration
	// Said is the seat's own message. It may quote the prompt, so it is never logged or stored.
	Said string
	// Passable is set for a flawed answer that would have been passed on, had no other seat been left.
	Passable bool
	// Code is the seat's own name for the error, if it gave one.
	Code      string
	Complaint Complaint
	// UsageLimit is set when the failure is a subscription's. RetryAfter then lasts until its reset, if that is known.
	UsageLimit *UsageLimit
}

// UsageLimit is a seat's 429 for a spent subscription, kept as it came: a client shows when the limit resets only if it gets that.
type UsageLimit struct {
	ResetsAt time.Time // zero if unknown
	Header   http.Header
	Body     []byte
}

func (f *Failure) Error() string {
	if f.Detail == "" {
		return f.Reason
	}
	return f.Reason + ": " + f.Detail
}

// The reasons of a Failure, beside those of HTTPReason.
const (
	ReasonConnect     = "connect"
	ReasonTimeout     = "timeout"
	ReasonStreamError = "stream_error"
	ReasonEmpty       = "empty"
	ReasonBadReply    = "bad_reply"
	ReasonNoToolCall  = "no_tool_call"
	ReasonLoop        = "loop" // the answer repeats itself
)

// HTTPReason is the reason for an error status.
func HTTPReason(status int) string { return "http_" + strconv.Itoa(status) }

// Cause is what a failure means, whichever vendor worded it. It decides whether the ladder moves on and what cools.
type Cause string

// The causes.
const (
	Unavailable  Cause = "unavailable"   // unreachable, overloaded, broken or too slow
	RateLimited  Cause = "rate_limited"  // this model, for a while
	NoCredit     Cause = "no_credit"     // the whole account
	BadKey       Cause = "bad_key"       // the credential is wrong or lacks permission
	WrongRegion  Cause = "wrong_region"  // the provider does not serve this part of the world
	Redirected   Cause = "redirected"    // the URL is not the API's own
	NoModel      Cause = "no_model"      // the server does not have the model
	TooLong      Cause = "too_long"      // the prompt does not fit
	BadSignature Cause = "bad_signature" // the history holds reasoning that the seat did not issue
	Unsupported  Cause = "unsupported"   // a fair request that this seat cannot serve
	BadRequest   Cause = "bad_request"   // it found the request invalid, for no reason that proxyd knows
	Moderated    Cause = "moderated"     // refused for its content
	Fumbled      Cause = "fumbled"       // the model botched this one answer
)

// BadReply is the failure of a seat that broke its dialect's protocol. The problem is in proxyd's own words.
func BadReply(problem string) *Failure {
	return &Failure{Reason: ReasonBadReply, Cause: Unavailable, Detail: problem}
}

// StreamError is the failure of a reply that broke off.
func StreamError(detail string) *Failure {
	return &Failure{Reason: ReasonStreamError, Cause: Unavailable, Detail: detail}
}

// Empty is the failure of a seat that answered 200 with no answer.
func Empty(detail string) *Failure {
	return &Failure{Reason: ReasonEmpty, Cause: Unavailable, Detail: detail}
}

// Fumble is the failure of a seat that says its model botched the answer, as with a malformed call.
func Fumble(problem string) *Failure {
	return &Failure{Reason: ReasonBadReply, Cause: Fumbled, Detail: problem}
}

// Looped is the failure of a seat that stopped its model for repeating itself.
func Looped() *Failure {
	return &Failure{Reason: ReasonLoop, Cause: Fumbled, Detail: "the seat stopped it for repetition"}
}
