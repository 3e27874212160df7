package llm

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"proxyd/internal/rawjson"
)

// Classify reads a seat's HTTP error, in the shape of any vendor.
func Classify(status int, header http.Header, body []byte, now time.Time) *Failure {
	var doc rawjson.Doc
	root, err := doc.Parse(body)
	if text := bytes.TrimSpace(body); err != nil && len(text) > 0 && !bytes.ContainsAny(text[:1], "<{[") {
		root, _ = doc.Parse(new(rawjson.Writer).Escape(text).Buf) // plain text is the message; a web page leaves the status to speak
	}
	f := classify(status, errorObject(root))
	f.Reason = HTTPReason(status)
	f.ReadWait(header, now)
	if status == http.StatusTooManyRequests {
		f.readUsageLimit(header, body, errorObject(root), now)
	}
	return f
}

// ErrorInside reads an error that came under a 200: a body or event that has an "error" member, or is one.
func ErrorInside(v rawjson.Value) *Failure {
	e := errorObject(v)
	f := classify(innerStatus(e), e)
	f.Reason, f.Detail = ReasonStreamError, "an error inside a 200"
	if f.Status == http.StatusTooManyRequests {
		f.readUsageLimit(nil, new(rawjson.Writer).Lit(`{"error":`).Raw(e.Raw()).Lit(`}`).Buf, e, time.Now())
	}
	return f
}

func classify(status int, e rawjson.Value) *Failure {
	said := clip(messageIn(e))
	f := &Failure{Status: status, Said: said, RetryAfter: retryDelay(e), Complaint: complaintOf(e, said)}
	if code := e.Get("code").Text(); len(code) <= 64 && !strings.ContainsFunc(code, endsName) {
		f.Code = code
	}
	if provider := e.Get("metadata").Get("raw").Text(); provider != "" {
		f.Said = clip(said + ": " + provider)
	}
	f.Cause = f.Complaint.cause(status)
	if f.Cause == TooLong && isAboutRate(&f.Complaint) {
		f.Detail = OverRate
	}
	if f.Cause == RateLimited && strings.Contains(f.Complaint.Text, "perday") {
		f.RetryAfter = max(f.RetryAfter, time.Hour) // Gemini suggests seconds even for a daily quota
	}
	return f
}

func errorObject(root rawjson.Value) rawjson.Value {
	if root.Kind() == rawjson.Array {
		root = root.First()
	}
	if e := root.Get("error"); e.Kind() == rawjson.Object {
		return e
	}
	return root
}

// messageIn finds an error's words, however its vendor nests them. Of a list of errors it takes the first few.
func messageIn(e rawjson.Value) string {
	const most = 4
	var found []string
	add := func(v rawjson.Value) {
		if text := messageIn(v); text != "" && !slices.Contains(found, text) {
			found = append(found, clip(text))
		}
	}
	switch {
	case e.Kind() == rawjson.String:
		return e.Text()
	case e.Get("loc").IsSet():
		return validatorText(e)
	case e.Kind() == rawjson.Object:
		for _, key := range [...]string{"error", "message", "Message", "msg", "detail", "errors"} {
			add(e.Get(key))
		}
	}
	for item := range e.Items() {
		if add(item); len(found) == most {
			break
		}
	}
	return strings.Join(found, "; ")
}

// validatorText words an error from a Python validator, without the input that it echoes.
func validatorText(e rawjson.Value) string {
	var path []string
	for step := range e.Get("loc").Items() {
		path = append(path, cmp.Or(step.Text(), string(step.Raw())))
	}
	return strings.TrimPrefix(strings.Join(path, "."), "body.") + ": " + e.Get("msg").Text()
}

func causeOfStatus(status int) Cause {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return BadRequest
	case http.StatusUnauthorized, http.StatusForbidden:
		return BadKey
	case http.StatusPaymentRequired:
		return NoCredit
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusGone:
		return NoModel
	case http.StatusRequestEntityTooLarge:
		return TooLong
	case http.StatusTooManyRequests:
		return RateLimited
	case http.StatusUnavailableForLegalReasons:
		return WrongRegion
	}
	if status >= http.StatusMultipleChoices && status < http.StatusBadRequest {
		return Redirected
	}
	return Unavailable
}

// innerStatus is the status that an error inside a 200 stands for.
func innerStatus(e rawjson.Value) int {
	if code := e.Get("code").Int(); code >= 400 && code < 600 {
		return int(code)
	}
	for _, field := range []string{"code", "type"} {
		word := e.Get(field).Text()
		switch word {
		case "invalid_request_error", "invalid_prompt", "invalid_encrypted_content", "data_residency_mismatch", "content_filter":
			return http.StatusBadRequest
		case "authentication_error", "invalid_api_key":
			return http.StatusUnauthorized
		case "billing_error":
			return http.StatusPaymentRequired
		case "permission_error":
			return http.StatusForbidden
		case "not_found_error", "model_not_found":
			return http.StatusNotFound
		case "request_too_large":
			return http.StatusRequestEntityTooLarge
		case "insufficient_quota", "slow_down", "ramp_limit_exceeded":
			return http.StatusTooManyRequests
		case "overloaded_error":
			return StatusOverloaded
		}
		// A failed response has only a code, from families that keep growing.
		switch {
		case containsAny(word, "image", "_policy", "policy_violation", "context_") && !strings.Contains(word, "server"):
			return http.StatusBadRequest
		case containsAny(word, "rate_limit", "too_many_requests", "spend_limit", "usage_limit", "credit_balance"):
			return http.StatusTooManyRequests
		}
	}
	return http.StatusBadGateway
}

// StatusOverloaded is Anthropic's status for a lack of capacity.
const StatusOverloaded = 529

// OverRate is the Detail of a request that was too long for a rate limit, which says nothing of the seat's window.
const OverRate = "the request alone is over the seat's limit of tokens a minute"
