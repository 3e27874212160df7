package proxy

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/report"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// giveUp gives the client the error for a ladder on which no seat answered.
func (x *exchange) giveUp() {
	x.record.Outcome = route.Failed
	var last *attempt
	var said string
	for _, last = range x.failed {
		said = cmp.Or(saidToCaller(last), said)
	}
	verdict := x.plan.Verdict(x.record.Rungs, said, remedies(x.record.Rungs))
	if verdict.Relay && last != nil && last.refusal != nil {
		x.passOn(last)
		return
	}
	if limit := verdict.UsageLimit; limit != nil {
		x.passOnLimit(limit, &verdict.Error)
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

// saidToCaller is what the caller may see of a seat's words: what it found wrong with the request or said of the caller's own
// login, and what the resolved seat sent under a 200, such as a bridge's notice. Other errors may name the operator's account.
func saidToCaller(a *attempt) string {
	const longest = 400
	aboutRequest := slices.Contains([]llm.Cause{llm.BadRequest, llm.Unsupported, llm.BadSignature}, a.failure.Cause)
	if aboutRequest || a.permit.Forwarded() || a.status == http.StatusOK && a.candidate.Home {
		return route.Printable(route.Clip(a.failure.Said, longest))
	}
	return ""
}

func remedies(rungs []route.Rung) (text string) {
	for _, rung := range rungs {
		if remedy := report.Remedy(rung); !strings.Contains(text, remedy) {
			text += " · " + remedy
		}
	}
	return text
}

// isCallersFault reports whether a failure should go back to the caller, and the ladder stop: a refusal of its
// content or of its own login, or of a field that it wrote itself for this very seat. When in doubt, it is not.
func (x *exchange) isCallersFault(a *attempt) bool {
	switch f, c := a.failure, a.candidate; f.Cause {
	case llm.BadRequest, llm.Unsupported:
		return (f.Cause == llm.BadRequest || a.refusedOwnWords) && c.Home && !c.Rewrite && c.Trim == nil && x.wroteRefusedField(a)
	case llm.BadKey:
		return a.permit.Forwarded() && f.Status == http.StatusUnauthorized
	default:
		return f.Cause == llm.Moderated
	}
}

// wroteRefusedField reports whether the error points at a field or header that reached the seat as the caller wrote it.
func (x *exchange) wroteRefusedField(a *attempt) bool {
	complaint := &a.failure.Complaint
	if strings.HasPrefix(a.failure.Said, route.AllFailed) { // another proxyd has found that the caller is not to blame
		return false
	}
	extra, _ := new(rawjson.Doc).Parse(a.candidate.Seat.ExtraBody) // without one, it has no members
	for key := range extra.Members() {
		if complaint.Names(strings.ToLower(key.String())) {
			return false
		}
	}
	headers := slices.DeleteFunc(slices.Collect(maps.Keys(x.from.Header)), func(name string) bool {
		return !strings.HasPrefix(name, "Anthropic-") && !strings.HasPrefix(name, "Openai-") && !strings.HasPrefix(name, "X-Codex-")
	})
	return complaint.PointsAtField(x.request.Root, headers)
}

// handBack gives the client a seat's refusal that no other seat should overrule.
func (x *exchange) handBack(a *attempt) {
	x.record.Outcome = route.Failed
	if a.refusal != nil && !a.candidate.Rewrite {
		x.passOn(a)
		return
	}
	x.fail(errorOf(a.failure), nil)
}

// passOn gives the client a seat's own HTTP error as it came.
func (x *exchange) passOn(a *attempt) {
	headers := http.Header{"Content-Type": a.header["Content-Type"]}
	seat.PassHeaders(headers, a.header)
	x.record.Status = x.client.failWith(x.record, headers, errorOf(a.failure), []byte(a.permit.Redact(string(a.refusal))))
}

// passOnLimit gives the client the 429 of its spent subscription, from which it shows the reset and resumes by itself.
func (x *exchange) passOnLimit(limit *llm.UsageLimit, summary *llm.Error) {
	headers := http.Header{}
	seat.PassHeaders(headers, limit.Header)
	if headers.Get("Retry-After") != "" && !limit.ResetsAt.IsZero() { // the 429 may be minutes old
		headers.Del("Retry-After-Ms")
		setRetryAfter(headers, time.Until(limit.ResetsAt))
	}
	x.record.Status = x.client.failWith(x.record, headers, summary, limit.Body)
}

func errorOf(f *llm.Failure) *llm.Error {
	return &llm.Error{Status: f.Status, Code: f.Code, Message: cmp.Or(f.Said, http.StatusText(f.Status))}
}

func setRetryAfter(h http.Header, wait time.Duration) {
	h.Set("Retry-After", strconv.Itoa(int(max((wait+time.Second-1)/time.Second, 1))))
}
