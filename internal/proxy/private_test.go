package proxy_test

import (
	"net/http"
	"testing"
)

func TestAPrivateSeatFallsOnlyToPrivateOnes(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, private: true", "$chat", "$chat, private: true"))
	r.a.Play(failWith(503))
	r.ask().wantSeated("c", "a=http_503; b=private")
	r.c.Play(failWith(503))
	r.send(r.chat.With("X-Sanctum-Private", "0"), hello()).wantError(http.StatusBadGateway, "ALL SEATS FAILED requested=a · [a✗http_503 · b✗private · c✗http_503]")
	r.wantDials(2, 0, 2)
}

func TestAHeaderOrAnAgentMakesARequestPrivate(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat, private: true")+"agents: {lawyer: {private: true}}")
	for _, value := range []string{"1", "TRUE", "yes", "ture"} {
		r.send(r.chat.With("X-Sanctum-Private", value), hello()).wantSeated("b", "a=private")
	}
	r.send(r.chat.With("X-Sanctum-Agent", "lawyer").With("X-Sanctum-Private", "0"), hello()).wantSeated("b", "a=private")
	r.send(r.chat.With("X-Sanctum-Private", "0"), hello()).wantSeated("a", "")
}

func TestNoLastResortLetsAPrivatePromptOut(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 6000, trim_history: true", "$chat, context_window: 10500"))
	r.send(r.chat.With("X-Sanctum-Private", "1"), toolLoop()).wantError(http.StatusBadRequest, "ALL SEATS FAILED requested=a · [a✗private · b✗private]")
	r.wantDials(0, 0)
}
