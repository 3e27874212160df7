package llm

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/rawjson"
)

const longestWait = 365 * 24 * time.Hour

// ReadWait takes the wait that a failed reply's headers ask for, unless its body has asked for a daily quota's.
func (f *Failure) ReadWait(header http.Header, now time.Time) {
	wait := retryAfter(header, now)
	if wait > 0 && f.UsageLimit == nil && !strings.Contains(f.Complaint.Text, "perday") {
		f.RetryAfter = wait
	}
	if f.Status == http.StatusPaymentRequired && wait > 0 {
		f.Cause = RateLimited // OpenRouter, while other requests hold the credit
	}
}

func retryAfter(header http.Header, now time.Time) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms > 0 {
		return seconds(ms / 1000)
	}
	value := header.Get("Retry-After")
	if n, err := strconv.ParseFloat(value, 64); err == nil && n > 0 {
		return seconds(n)
	}
	if at, err := http.ParseTime(value); err == nil {
		return min(max(at.Sub(now), 0), longestWait)
	}
	return 0
}

func seconds(n float64) time.Duration {
	return time.Duration(min(n, longestWait.Seconds()) * float64(time.Second))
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

// readUsageLimit recognises a 429 for a spent subscription: Claude's by its headers, and ChatGPT's by its body.
func (f *Failure) readUsageLimit(header http.Header, body []byte, e rawjson.Value, now time.Time) {
	const unified, longestBody, unknownWait = "Anthropic-Ratelimit-Unified-", 8 << 10, time.Minute
	var reset int64
	switch {
	case len(body) > longestBody: // it would be kept while the seat cools
		return
	case header.Get(unified+"Status") == "rejected":
		reset, _ = strconv.ParseInt(header.Get(unified+"Reset"), 10, 64)
	case e.Get("type").Is("usage_limit_reached") || e.Get("code").Is("usage_limit_reached"):
		if reset = e.Get("resets_at").Int(); reset == 0 && e.Get("resets_in_seconds").IsSet() {
			reset = now.Unix() + e.Get("resets_in_seconds").Int()
		}
	default:
		return
	}
	f.Cause, f.UsageLimit = RateLimited, &UsageLimit{Header: header, Body: body}
	if left := reset - now.Unix(); left > 0 && float64(left) < longestWait.Seconds() {
		f.UsageLimit.ResetsAt = time.Unix(reset, 0).UTC()
		f.RetryAfter = f.UsageLimit.ResetsAt.Sub(now)
	}
	f.RetryAfter = cmp.Or(f.RetryAfter, unknownWait)
}
