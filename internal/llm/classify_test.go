package llm

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"proxyd/internal/rawjson"
)

func says(message string) string { return fmt.Sprintf(`{"error":{"message":%q}}`, message) }

func coded(code string) string { return `{"error":{"message":"no","code":"` + code + `"}}` }

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		want   Cause
	}{
		{408, ``, Unavailable}, {500, says("oops"), Unavailable}, {529, `{"type":"error","error":{"type":"overloaded_error"}}`, Unavailable},
		{502, `<html>prompt is too long</html>`, Unavailable}, {302, ``, Redirected},
		{429, coded("slow_down"), RateLimited}, {404, `{"error":"no such model"}`, NoModel},

		{402, ``, NoCredit}, {400, says("Insufficient credits"), NoCredit}, {400, says("Budget has been exceeded"), NoCredit},
		{400, says("Your credit balance is too low"), NoCredit},
		{400, says("You have reached your API usage limits"), NoCredit},
		{429, `{"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}`, NoCredit},
		{429, `{"error":{"type":"insufficient_quota"}}`, NoCredit},
		{429, coded("project_spend_limit_exceeded"), NoCredit},
		{400, coded("organization_usage_limit_exceeded"), NoCredit},
		{429, `{"code":"exhausted","error":"Your team has used all available credits"}`, NoCredit},
		{402, says("This request requires more credits, or fewer max_tokens"), Unsupported},

		{401, ``, BadKey}, {403, says("no access"), BadKey},
		{400, says("Invalid API key"), BadKey}, {400, says("API key expired"), BadKey}, {400, says("This organization has been disabled"), BadKey},
		{400, `[{"error":{"code":400,"details":[{"reason":"API_KEY_INVALID"}]}}]`, BadKey},
		{400, `{"error":{"status":"FAILED_PRECONDITION"}}`, BadKey},
		{400, `{"error":{"details":{"error_code":"organization_on_hold"}}}`, BadKey},

		{413, ``, TooLong}, {400, says("prompt is too long: 9 > 8"), TooLong}, {400, coded("context_length_exceeded"), TooLong},
		{400, says("The maximum prompt length is 8"), TooLong}, {400, says("The input token count is over"), TooLong},
		{400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, TooLong},
		{422, `{"detail":"over the maximum context length"}`, TooLong},
		{400, "over the maximum context length\n", TooLong},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"prompt is too long\"}"}}}`, TooLong},

		{400, says("Invalid `signature` in `thinking` block"), BadSignature}, {400, says("It is bound to a different conversation"), BadSignature},
		{400, coded("invalid_encrypted_content"), BadSignature}, {404, says("Item with id 'rs_1' not found"), BadSignature},
		{400, says("Corrupted thought signature."), BadSignature},

		{400, says("Unsupported parameter: 'stop'"), Unsupported}, {400, says("tiny does not support tools"), Unsupported},
		{500, says("image input is not supported"), Unsupported}, {500, says("Failed to parse tool call arguments as JSON"), Unsupported},

		{403, says("This model requires moderation"), Moderated}, {400, coded("content_filter"), Moderated}, {403, says("Content violates the rules"), Moderated},

		{400, coded("cyber_policy"), Moderated}, {400, says("Content Exists Risk"), Moderated}, {400, coded("data_inspection_failed"), Moderated},
		{403, says("Your account was flagged for abuse"), BadKey}, {403, coded("denied_by_org_policy"), BadKey},
		{403, coded("unsupported_country_region_territory"), WrongRegion}, {403, says("This model is not available in your region."), WrongRegion},

		{400, says("messages: required"), BadRequest}, {422, ``, BadRequest},
		// The caller's own names, quoted back, say nothing of the account.
		{400, says("Invalid schema for function 'set_spend_limit'"), BadRequest},
		{400, says("Invalid schema for function 'run_moderation'"), BadRequest},
	} {
		f := Classify(c.status, nil, []byte(c.body), time.Time{})
		if f.Cause != c.want || f.Reason != HTTPReason(c.status) || f.Status != c.status {
			t.Errorf("%d %s: got %+v, want %s", c.status, c.body, f, c.want)
		}
	}
}

func TestClassifyReadsTheWait(t *testing.T) {
	const delay = `{"@type":"RetryInfo","retryDelay":"36s"}`
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		header http.Header
		body   string
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, ``, 7 * time.Second},
		{http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"1500"}}, ``, 1500 * time.Millisecond},
		{http.Header{"Retry-After": {now.Add(time.Minute).Format(http.TimeFormat)}}, ``, time.Minute},
		{http.Header{"Retry-After": {now.Add(-time.Minute).Format(http.TimeFormat)}}, ``, 0},
		{http.Header{"Retry-After": {"1e99"}}, ``, 365 * 24 * time.Hour},
		{http.Header{"Retry-After": {"NaN"}, "Retry-After-Ms": {"-1"}}, ``, 0},
		{nil, `{"error":{"details":[{},` + delay + `]}}`, 36 * time.Second},
		{nil, `{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]},` + delay + `]}}`, time.Hour},
	} {
		same(t, Classify(429, c.header, []byte(c.body), now).RetryAfter, c.want)
	}
	same(t, Classify(402, http.Header{"Retry-After": {"5"}}, nil, now).Cause, RateLimited)
}

func TestErrorInside(t *testing.T) {
	for body, want := range map[string]string{
		`{"type":"error","error":{"type":"overloaded_error"}}`:                "529 unavailable",
		`{"error":{"code":429}}`:                                              "429 rate_limited",
		`{"error":"it broke"}`:                                                "502 unavailable",
		`{"type":"error","code":"rate_limit_exceeded"}`:                       "429 rate_limited",
		`{"error":{"type":"invalid_request_error","code":"model_not_found"}}`: "404 no_model",
		coded("context_length_exceeded"):                                      "400 too_long",
		coded("credit_balance_exhausted"):                                     "429 no_credit",
		coded("project_spend_limit_exceeded"):                                 "429 no_credit",
		coded("image_too_large"):                                              "400 bad_request",
		coded("misalignment_policy_violation"):                                "400 moderated",
		`{"error":"The prompt is greater than the context length"}`:           "502 too_long",
		`{"error":"reading the prompt: context deadline exceeded"}`:           "502 unavailable",
		coded("bio_policy"):                                                   "400 moderated",
		coded("data_residency_mismatch"):                                      "400 unsupported",
	} {
		root, _ := new(rawjson.Doc).Parse([]byte(body))
		f := ErrorInside(root)
		same(t, fmt.Sprintf("%s %d %s", f.Reason, f.Status, f.Cause), "stream_error "+want)
	}
}

func TestSeatsWordsAreBoundedAndStayOutOfTheError(t *testing.T) {
	f := Classify(400, nil, []byte(says("x"+strings.Repeat("é", 5000))), time.Time{})
	same(t, len(f.Said), 1999)
	same(t, utf8.ValidString(f.Said), true)
	same(t, f.Error(), "http_400")
}

func TestAMessageIsFoundHoweverItIsNested(t *testing.T) {
	for body, want := range map[string]string{
		`{"message":{"detail":[{"loc":["body","seed"],"msg":"No","input":"secret"},{"loc":["body","top_k"],"msg":"No"}]}}`: "seed: No; top_k: No",
		`{"statusCode":400,"error":"Bad Request","message":"No seed"}`:                                                     "Bad Request; No seed",
		`{"detail":{"error":{"message":"No seed"}}}`:                                                                       "No seed",
		`{"errors":[{"code":5006,"message":"No seed"}],"success":false}`:                                                   "No seed",
		`{"Message":"No seed"}`: "No seed",
		`{"error":{"message":"Provider returned error","metadata":{"raw":"No seed"}}}`: "Provider returned error: No seed",
	} {
		same(t, Classify(400, nil, []byte(body), time.Time{}).Said, want)
	}
}
