package proxy_test

import (
	"net/http"
	"strconv"
	"testing"

	"proxyd/internal/standin"
)

func rateLimited(seconds string) standin.Script { return failWith(429).Header("Retry-After", seconds) }

func TestTheErrorTable(t *testing.T) {
	t.Parallel()
	unsupported := standin.Status(400, "Unsupported parameter: top_k")
	tooLong := standin.Status(400, "prompt is too long")
	const keyless, tiny = "$chat, api_key_env: PROXYD_TEST_UNSET", "$chat, context_window: 10"
	for _, c := range []struct {
		name, config string
		scripts      []standin.Script
		status       int
		story        string
	}{
		{"gates", ladder(keyless, keyless), nil, 400, "[a✗no_key · b✗no_key] · Give the seat a key"},
		{"a gate and a refusal", ladder("$chat", keyless), []standin.Script{unsupported}, 400, "[a✗http_400 · b✗no_key]"},
		{"a refusal and a small seat", ladder("$chat", tiny), []standin.Script{unsupported}, 400, "[a✗http_400 · b✗context]"},
		{"rate limits", ladder("$chat", "$chat"), []standin.Script{failWith(429), standin.ErrorIn200(429, "Slow down")}, 429, "[a✗http_429 · b✗stream_error]"},
		{"a rate limit among gates", ladder("$chat", "$chat", keyless, tiny), []standin.Script{tooLong, failWith(429)}, 429, "[a✗http_400 · b✗http_429 · c✗no_key · d✗context]"},
		{"a rate limit and an outage", ladder("$chat", "$chat"), []standin.Script{failWith(429), failWith(503)}, 502, "[a✗http_429 · b✗http_503]"},
		{"bad keys", ladder("$chat", "$chat"), []standin.Script{failWith(401), failWith(401)}, 502, "[a✗http_401 · b✗http_401]"},
		{"an outage and a small seat", ladder("$chat", tiny), []standin.Script{failWith(500)}, 502, "[a✗http_500 · b✗context]"},
		{"a lone seat with no HTTP error", ladder("$chat"), []standin.Script{standin.Empty()}, 502, "[a✗empty]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := start(t, c.config)
			for i, script := range c.scripts {
				r.seats[i].Play(script)
			}
			for _, d := range standin.Dialects() {
				for _, stream := range []bool{false, true} {
					r.roster.EndCooldown("a")
					r.roster.EndCooldown("b")
					got := r.send(r.client(d), streamed(hello(), stream)).wantError(c.status, "ALL SEATS FAILED requested=a · "+c.story)
					equal(t, "seated", got.sanctum("Seated"), "none")
					equal(t, "has Retry-After", got.Header.Get("Retry-After") != "", c.status == 429)
				}
			}
		})
	}
}

func TestNoFallbackIsTheNamedSeatOrA503(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat"))
	r.send(r.chat.With("X-Sanctum-No-Fallback", "1"), hello()).wantSeated("a", "")
	r.a.Play(failWith(429))
	for _, d := range standin.Dialects() {
		c := r.client(d).With("X-Sanctum-No-Fallback", "1")
		r.send(c, hello()).wantError(http.StatusServiceUnavailable, "ROUTE FAILED requested=a · [a✗http_429]")
		r.send(c, withTools("ipython")).wantError(http.StatusServiceUnavailable, "ROUTE FAILED requested=a · [a✗foreign_tools(ipython)]")
	}
	r.wantDials(5, 0)
}

func TestALoneSeatsErrorPassesAsItCame(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages"))
	const body = `{"type":"error", "error":{"type":"rate_limit_error","message":"Weekly limit"}, "request_id":"req_1"}`
	r.a.Play(standin.Raw(429, "application/json", body).Header("Retry-After", "900").
		Header("Anthropic-Ratelimit-Unified-Status", "rejected").Header("X-Should-Retry", "false").Header("Set-Cookie", "a=b"))
	for _, stream := range []bool{false, true} { // the second finds the seat cooling
		got := r.send(r.client(standin.Messages), streamed(hello(), stream)).wantError(429, "Weekly limit")
		equal(t, "body", string(got.Raw), body)
		for name, want := range map[string]string{
			"Retry-After": "900", "Anthropic-Ratelimit-Unified-Status": "rejected", "X-Should-Retry": "false", "Set-Cookie": "", "X-Sanctum-Route-Why": "a=http_429",
		} {
			equal(t, name, got.Header.Get(name), want)
		}
	}
	r.ask().wantError(429, "ALL SEATS FAILED") // a client of another dialect could not read it
}

func TestALoneSeatsErrorPassesEvenIfAQuirkRewroteTheRequest(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$responses, quirks: {function_tools_only: true}"))
	r.a.Play(standin.Status(503, "Loading the model"))
	conv := hello()
	conv.Tools = []standin.Tool{{Name: "apply_patch", Type: "custom"}}
	r.send(r.client(standin.Responses), conv).wantError(503, "Loading the model")
}

func TestRetryAfterIsTheEarliestRecovery(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat", "$chat"))
	r.a.Play(rateLimited("9000"))
	r.b.Play(rateLimited("200"))
	r.c.Play(rateLimited("5000"))
	for _, why := range []string{"a=http_429; b=http_429; c=http_429", "a=http_429; b=cooling; c=cooling"} {
		got := r.ask().wantError(429, "ALL SEATS FAILED")
		equal(t, "why", got.sanctum("Route-Why"), why)
		if wait, _ := strconv.Atoi(got.Header.Get("Retry-After")); wait < 100 || wait > 200 {
			t.Errorf("Retry-After is %d, want what is left of 200", wait)
		}
	}
}

func TestASeatsComplaintReachesTheCallerButNotTheRecord(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages"))
	r.a.Play(standin.Status(400, "bad text: plum\nsecond line"))
	got := r.ask().wantError(400, "ALL SEATS FAILED")
	contains(t, got.Error, `the seat said: bad text: plum\nsecond line`)
	lacks(t, asJSON(t, got.record), "plum")
}

func TestASeatThatQuotesItsKeyIsRedacted(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"api_key: dummy-seat-key", `headers: {Authorization: "Bearer dummy-seat-key"}`} {
		r := start(t, ladder("$chat, "+key))
		for _, script := range []standin.Script{standin.Status(401, "Bad key dummy-seat-key"), say("one").ThenError(401, "Bad key dummy-seat-key")} {
			r.a.Play(script)
			got := r.send(r.chat, streamed(hello(), true))
			contains(t, got.Error, "Bad key [redacted]")
			lacks(t, string(got.Raw), "dummy-seat-key")
		}
	}
}
