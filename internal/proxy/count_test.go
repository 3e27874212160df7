package proxy_test

import (
	"testing"

	"proxyd/internal/standin"
)

func (r *rig) count(c standin.Client) reply {
	r.t.Helper()
	if c.Dialect == standin.Gemini {
		return r.post(c, "/v1beta/models/a:countTokens", `{"contents":[{"role":"user","parts":[{"text":"`+tokens(100)+`"}]}]}`)
	}
	return r.post(c, "/v1/messages/count_tokens", `{"model":"a","messages":[{"role":"user","content":"`+tokens(100)+`"}]}`)
}

func (got reply) wantCount(count, seated string) {
	got.t.Helper()
	contains(got.t, string(got.Raw), `okens":`+count)
	equal(got.t, "seated", got.sanctum("Seated"), seated)
	equal(got.t, "marked as an estimate", got.sanctum("Estimated") == "1", seated == "none")
}

func TestCountingAsksTheResolvedSeatAndNoOther(t *testing.T) {
	t.Parallel()
	for _, d := range []standin.Dialect{standin.Messages, standin.Gemini} {
		own := "$" + string(d) + ", quirks: {counts_tokens: true}"
		r := start(t, ladder(own, own))
		r.count(r.client(d)).wantCount("12", "a")
		for _, fault := range []standin.Script{failWith(500), rateLimited("100"), standin.Raw(200, "application/json", "{}")} {
			r.a.Play(fault)
			r.count(r.client(d)).wantCount("104", "none")
		}
		r.wantDials(4, 0)
		equal(t, "healthy", r.health("a").Healthy, true)
		r.server.Close()
		equal(t, "records", len(r.latest), 0)
	}
}

func TestCountingEstimatesForASeatThatCannotOrMayNot(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, quirks: {counts_tokens: true}", "$messages, private: true")+"agents: {intern: {models: [b]}, lawyer: {private: true}}")
	c := r.client(standin.Messages)
	for _, c := range []standin.Client{
		r.client(standin.Gemini), c.With("X-Sanctum-Private", "1"), c.With("X-Sanctum-Agent", "lawyer"), c.With("X-Sanctum-Agent", "intern"),
	} {
		r.count(c).wantCount("104", "none")
	}
	r.wantDials(0, 0)
}
