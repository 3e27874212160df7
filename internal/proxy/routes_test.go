package proxy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"proxyd/internal/config"
	"proxyd/internal/standin"
)

func (r *rig) get(c standin.Client, path string) reply {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, c.URL+path, nil)
	must(r.t, err)
	if c.Header != nil {
		request.Header = c.Header
	}
	response, err := c.HTTP.Do(request)
	must(r.t, err)
	return r.read(c.Dialect, response)
}

func TestTheModelListsHoldWhatTheAgentMayAskFor(t *testing.T) {
	t.Parallel()
	r := start(t, `
models: [{name: a, $chat}, {name: org/b, $chat}, {name: "wild-*", $chat}]
pools: {pool: [a, org/b]}
model_aliases: {short: a}
agents: {intern: {models: [org/b]}}`)
	list := func(c standin.Client, path string) string {
		var lists struct {
			Data, Models []struct{ ID, Name, Object, Type string }
		}
		must(t, json.Unmarshal(r.get(c, path).Raw, &lists))
		return fmt.Sprint(append(lists.Data, lists.Models...))
	}
	intern := r.chat.With("X-Sanctum-Agent", "intern")
	equal(t, "all", list(r.chat, "/v1/models?limit=1000"), "[{a  model model} {org/b  model model} {pool  model model} {short  model model}]")
	equal(t, "the intern's", list(intern, "/v1/models"), "[{org/b  model model} {pool  model model}]")
	equal(t, "Gemini's", list(intern, "/v1beta/models"), "[{ models/org/b  } { models/pool  }]")
	contains(t, string(r.get(r.chat, "/v1/models/org/b").Raw), `"id":"org/b"`)
	r.get(intern, "/v1/models/a").wantError(http.StatusNotFound, "no seat serves")
}

func TestOtherRoutesAndMethodsGetAnErrorInTheirDialect(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	equal(t, "Allow", r.get(r.client(standin.Messages), "/v1/messages").wantError(http.StatusMethodNotAllowed, "").Header.Get("Allow"), "POST")
	r.get(r.chat.With("Upgrade", "websocket"), "/v1/responses").wantError(http.StatusUpgradeRequired, "")
	r.post(r.chat, "/v1/images/generations", "{}").wantError(http.StatusNotFound, "no such route")
	for _, call := range []string{"a", "a:predict", ":generateContent"} {
		r.post(r.client(standin.Gemini), "/v1beta/models/"+call, "{}").wantError(http.StatusNotFound, "no such route")
	}
	r.wantDials(0)
}

func TestGeminisStreamWithoutSSEIsAnArray(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	_, body := standin.Gemini.Encode(hello())
	var chunks []json.RawMessage
	must(t, json.Unmarshal(r.post(r.client(standin.Gemini), "/v1beta/models/a:streamGenerateContent", string(body)).Raw, &chunks))
	equal(t, "text", standin.Gemini.Parse(chunks[0], false).Text(), "from a")
}

func TestARequestThatComesRoundAgainIsStopped(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"local", "deepseek"} {
		r := start(t, ladder("$chat, api_key: dummy"))
		// Should the guard fail, max_concurrency and the timeout end the loop.
		looped, err := config.Parse("config.yaml", fmt.Appendf(nil, "models: [{name: a, provider: %s, api_base: %q, max_concurrency: 2, ttfb_timeout_secs: 20}]", provider, r.server.URL))
		must(t, err)
		must(t, r.roster.Apply(looped))
		r.config = looped
		r.ask().wantError(http.StatusLoopDetected, "this request has been through this proxyd already")
	}
}
