package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/standin"
)

const (
	annKey, rootKey = "ann-key-0123456789", "root-key-0123456789"
	keyedAgents     = "agents: {ann: {key: " + annKey + "}, root: {key: " + rootKey + ", admin: true}}"
)

// asHost makes a client send another Host header to the same address.
type asHost struct {
	host string
	next http.RoundTripper
}

func (h asHost) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Host = h.host
	return h.next.RoundTrip(request)
}

func withHost(c standin.Client, host string) standin.Client {
	c.HTTP = &http.Client{Transport: asHost{host, c.HTTP.Transport}}
	return c
}

func TestOnceAnyAgentHasAKeyEveryCallerNeedsOne(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat")+keyedAgents)
	for _, d := range standin.Dialects() {
		c := r.client(d).With("X-Sanctum-Agent", "root")
		for _, key := range []string{"", "wrong", annKey[:10], annKey + "x"} {
			r.send(withKey(c, key), hello()).wantError(http.StatusUnauthorized, "proxyd needs one of its own agent keys")
		}
		r.send(c.With("X-Sanctum-Dry-Run", "1"), hello()).wantError(http.StatusUnauthorized, "")
		equal(t, "agent", r.send(withKey(c, annKey), hello()).wantSeated("a", "").record.Agent, "ann")
	}
	equal(t, "agent", r.send(r.chat.With("X-Sanctum-Key", annKey), hello()).record.Agent, "ann")
	r.count(r.client(standin.Messages)).wantError(http.StatusUnauthorized, "")
	r.get(r.chat, "/v1/models").wantError(http.StatusUnauthorized, "")
	r.wantDials(5)
}

func TestWithoutKeysTheAgentIsWhoItSays(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	for userAgent, want := range map[string]string{
		"claude-cli/2.1.358 (external, cli)": "claude-code", "codex_exec/0.177.3": "codex", "GeminiCLI-tui/0.72.0/m": "gemini-cli",
		"opencode/1.19.5 ai-sdk/5": "opencode", "curl/8": "unknown",
	} {
		equal(t, "agent", r.send(r.chat.With("User-Agent", userAgent), hello()).record.Agent, want)
	}
	named := r.chat.With("User-Agent", "codex").With("X-Sanctum-Agent", strings.Repeat("n", 5000))
	equal(t, "agent", r.send(named, hello()).record.Agent, strings.Repeat("n", 64)+"…")
}

func TestAWebPageCannotSpend(t *testing.T) {
	t.Parallel()
	open, anonymous, keyed := start(t, ladder("$chat")), start(t, ladder("$chat")+"allow_anonymous: true"), start(t, ladder("$chat")+keyedAgents)
	for _, c := range []struct {
		host, origin    string
		open, anonymous int
	}{
		{"localhost:4040", "", 200, 200},
		{"LOCALHOST", "", 200, 200},
		{"[::1]:4040", "", 200, 200},
		{"localhost:4040", "http://localhost:4040", 200, 200},
		{"localhost:4040", "http://localhost:3000", 403, 403},
		{"localhost:4040", "https://page.example", 403, 403},
		{"localhost:4040", "null", 403, 403},
		{"page.example:4040", "", 403, 200},
		{"localhost.page.example", "", 403, 200},
		{"127.0.0.1.page.example", "http://127.0.0.1.page.example", 403, 200},
	} {
		for r, want := range map[*rig]int{open: c.open, anonymous: c.anonymous, keyed: 200} {
			client := withKey(withHost(r.chat, c.host), annKey).With("Origin", c.origin)
			equal(t, "status for "+c.host+" from "+c.origin, r.send(client, hello()).Status, want)
		}
	}
	open.wantDials(4)
}

func TestARateOfNAllowsABurstOfN(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat")+"agents: {ann: {requests_per_minute: 1}, default: {requests_per_minute: 2}}")
	as := func(name string) standin.Client { return r.client(standin.Messages).With("X-Sanctum-Agent", name) }
	for range 3 {
		r.count(as("ann")).wantCount("104", "none")
		r.dryRun(as("ann"), hello())
	}
	for _, name := range []string{"ann", "stranger", "another"} {
		r.send(as(name), hello()).wantSeated("a", "")
	}
	for _, name := range []string{"ann", "a third"} {
		got := r.send(as(name), hello()).wantError(http.StatusTooManyRequests, "proxyd allows the agent")
		equal(t, "has Retry-After", got.Header.Get("Retry-After") != "", true)
	}
	r.wantDials(3)
}
