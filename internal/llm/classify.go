package llm

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/rawjson"
)

// sign is wording or a code that tells a cause better than the status does.
type sign struct {
	cause    Cause
	statuses []int // the statuses under which it counts
	phrases  []string
}

// signs are tried in order, against the lower-cased message and codes of the error.
func signs() []sign {
	invalid := []int{400, 413, 422}
	return []sign{
		{NoCredit, []int{400, 402, 403, 429}, []string{"credit balance is too low", "usage limits", "spend_limit", "insufficient_quota",
			"credit_balance_exhausted", "usage_limit_exceeded", "available credits", "insufficient balance"}},
		{BadKey, invalid, []string{"api_key_invalid", "api key not valid", "incorrect api key", "failed_precondition", "organization_on_hold"}},
		{TooLong, []int{400, 413, 422, 500}, []string{"prompt is too long", "context_length_exceeded", "maximum context length", "maximum prompt length",
			"input token count", "exceed_context_size", "exceeds the context window", "exceed context limit", "input is too long"}},
		{BadSignature, []int{400, 404, 422}, []string{"`signature`", ".signature", "thinking signature", "thought signature", "thought_signature",
			"encrypted_content", "encrypted content", "bound to a different conversation", "redacted_thinking", "item with id 'rs_"}},
		{Moderated, []int{400, 403}, []string{"moderation", "was flagged", "content_policy", "content_filter", "content management policy"}},
		{Unsupported, invalid, []string{"unsupported", "not supported", "does not support", "doesn't support", "enable-auto-tool-choice",
			"previous_response_not_found"}},
		// llama.cpp answers 500 to what it cannot do.
		{Unsupported, []int{500}, []string{"image input is not supported", "unsupported tool type", "failed to parse tool call arguments", "failed to parse tools"}},
	}
}

// Classify reads a seat's HTTP error, in the shape of any vendor.
func Classify(status int, header http.Header, body []byte, now time.Time) *Failure {
	var doc rawjson.Doc
	root, _ := doc.Parse(body) // a body that is not JSON leaves the status to speak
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
	const longestMessage = 2000
	e := errorObject(root)
	said := cmp.Or(e.Get("message").Text(), e.Text(), e.Get("detail").Text())
	said = said[:min(len(said), longestMessage)]
	f := &Failure{Status: status, Cause: causeOfStatus(status), Said: said, RetryAfter: cmp.Or(wait, retryDelay(e))}

	details := e.Get("details").Raw()
	text := strings.ToLower(strings.Join([]string{said, e.Get("type").Text(), e.Get("code").Text(), e.Get("status").Text(),
		e.Get("metadata").Get("error_type").Text(), string(details[:min(len(details), longestMessage)])}, " "))
	for _, s := range signs() {
		if slices.Contains(s.statuses, status) && slices.ContainsFunc(s.phrases, func(p string) bool { return strings.Contains(text, p) }) {
			f.Cause = s.cause
			break
		}
	}
	switch {
	case status == http.StatusPaymentRequired && f.RetryAfter > 0:
		f.Cause = RateLimited // OpenRouter, while other requests hold the credit
	case status == http.StatusPaymentRequired && strings.Contains(text, "fewer max_tokens"):
		f.Cause = Unsupported // OpenRouter: this request is too dear, and a smaller one would pass
	case f.Cause == RateLimited && strings.Contains(text, "perday"):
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
		switch string(e.Get(field).Word()) {
		case "invalid_request_error", "invalid_prompt", "context_length_exceeded", "invalid_encrypted_content":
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
