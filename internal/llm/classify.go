package llm

import (
	"bytes"
	"cmp"
	"net/http"
	"strconv"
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
	f := classify(status, root, retryAfter(header, now))
	f.Reason = HTTPReason(status)
	return f
}

// ErrorInside reads an error that came under a 200: a body or event that has an "error" member, or is one.
func ErrorInside(v rawjson.Value) *Failure {
	f := classify(innerStatus(errorObject(v)), v, 0)
	f.Reason, f.Detail = ReasonStreamError, "an error inside a 200"
	return f
}

func classify(status int, root rawjson.Value, wait time.Duration) *Failure {
	e := errorObject(root)
	said := clip(cmp.Or(e.Get("message").Text(), e.Text(), e.Get("detail").Text()))
	f := &Failure{Status: status, Cause: causeOfStatus(status), Said: said, RetryAfter: cmp.Or(wait, retryDelay(e))}
	words := wordingOf(e, said)
	for _, s := range signs() {
		if s.fits(status, words) {
			f.Cause = s.cause
			break
		}
	}
	switch {
	case status == http.StatusPaymentRequired && f.RetryAfter > 0:
		f.Cause = RateLimited // OpenRouter, while other requests hold the credit
	case status == http.StatusPaymentRequired && strings.Contains(words.all, "fewer max_tokens"):
		f.Cause = Unsupported // OpenRouter: this request is too dear, and a smaller one would pass
	case f.Cause == RateLimited && strings.Contains(words.all, "perday"):
		f.RetryAfter = max(f.RetryAfter, time.Hour) // Gemini suggests seconds even for a daily quota
	}
	return f
}

func errorObject(root rawjson.Value) rawjson.Value {
	if root.Kind() == rawjson.Array {
		root = root.First()
	}
	if e := root.Get("error"); e.IsSet() {
		return e
	}
	return root
}

func causeOfStatus(status int) Cause {
	switch status {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return BadRequest
	case http.StatusUnauthorized, http.StatusForbidden:
		return BadKey
	case http.StatusPaymentRequired:
		return NoCredit
	case http.StatusNotFound:
		return NoModel
	case http.StatusRequestEntityTooLarge:
		return TooLong
	case http.StatusTooManyRequests:
		return RateLimited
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
		case "invalid_request_error", "invalid_prompt", "context_length_exceeded", "invalid_encrypted_content", "exceed_context_size_error",
			"data_residency_mismatch", "bio_policy", "content_filter":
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
		case "rate_limit_error", "rate_limit_exceeded", "insufficient_quota", "slow_down", "ramp_limit_exceeded":
			return http.StatusTooManyRequests
		case "overloaded_error":
			return StatusOverloaded
		}
		// A failed response has only a code, from families that keep growing.
		switch {
		case containsAny(word, []string{"image", "policy_violation"}) && !strings.Contains(word, "server"):
			return http.StatusBadRequest
		case containsAny(word, []string{"spend_limit", "usage_limit", "credit_balance"}):
			return http.StatusTooManyRequests
		}
	}
	return http.StatusBadGateway
}

// StatusOverloaded is Anthropic's status for a lack of capacity.
const StatusOverloaded = 529

func retryAfter(header http.Header, now time.Time) time.Duration {
	const longest = 365 * 24 * time.Hour
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return time.Duration(min(ms*float64(time.Millisecond), float64(longest)))
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds*float64(time.Second), float64(longest)))
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(at.Sub(now), 0), longest)
	}
	return 0
}

// retryDelay reads the wait that Gemini puts in the body.
func retryDelay(e rawjson.Value) time.Duration {
	for detail := range e.Get("details").Items() {
		if delay, err := time.ParseDuration(detail.Get("retryDelay").Text()); err == nil {
			return max(delay, 0)
		}
	}
	return 0
}
