package proxy_test

import (
	"fmt"
	"net/http"
	"testing"
)

// inFrontOf starts a proxyd whose only seat is the given one.
func inFrontOf(t *testing.T, inner *rig, seatKeys, more string) *rig {
	return setup{node: "outer"}.start(t, fmt.Sprintf("models: [{name: a, provider: local, api_base: %q, %s}]\n%s", inner.server.URL, seatKeys, more))
}

func TestASecondProxydKeepsTheCallersTerms(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, hop, agent, header, value string }{
		"private by header": {"$chat", "private: true", "", "X-Sanctum-Private", "1"},
		"private by seat":   {"$chat", "private: true", "", "X-Other", "1"},
		"owner by header":   {bridge, "", "", "X-Sanctum-Tool-Owner", "client"},
		"owner by entry":    {bridge, "", "agents: {default: {tool_owner: client}}", "X-Other", "1"},
	} {
		t.Run(name, func(t *testing.T) {
			inner := start(t, ladder(c.first, "$chat, private: true"))
			outer := inFrontOf(t, inner, c.hop, c.agent)
			got := outer.send(outer.chat.With(c.header, c.value), hello())
			inner.wantDials(0, 1)
			equal(t, "route", got.sanctum("Route"), "diverted")
			contains(t, got.Text(), "ROUTE a → b")
		})
	}
}

func TestASecondProxydDoesNotFallBackWhenToldNotTo(t *testing.T) {
	t.Parallel()
	inner := start(t, ladder("$chat", "$chat"))
	inner.a.Play(failWith(500))
	outer := inFrontOf(t, inner, "", "")
	outer.send(outer.chat.With("X-Sanctum-No-Fallback", "1"), hello()).wantError(http.StatusServiceUnavailable, "ROUTE FAILED")
	inner.wantDials(1, 0)
	equal(t, "with the banner off", outer.send(outer.chat.With("X-Sanctum-Banner", "off"), hello()).Text(), "from b")
}

func TestABridgeBehindASecondProxydIsNamed(t *testing.T) {
	t.Parallel()
	outer := inFrontOf(t, start(t, ladder(bridge)), "", "")
	equal(t, "tools", outer.send(outer.chat, withTools("Bash")).sanctum("Tools"), "host")
}
