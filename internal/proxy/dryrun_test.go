package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/dialect/chat"
	"proxyd/internal/proxy"
	"proxyd/internal/standin"
)

func TestADryRunDialsAndRecordsNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat"+priced))
	for _, d := range standin.Dialects() {
		got := r.send(r.client(d).With("X-Sanctum-Dry-Run", "1"), streamed(withTools("Bash", "ipython"), true))
		equal(t, "status", got.Status, http.StatusOK)
		for _, part := range []string{
			`"requested":"a"`, `"seated":"b"`, `{"seat":"a","reason":"foreign_tools","detail":"ipython"`, `{"seat":"b","reason":"","detail":""`,
			`"tools":[{"name":"Bash","class":"safe","rule":"pascal_case"},{"name":"ipython","class":"foreign","rule":"interpreter"}]`,
		} {
			contains(t, string(got.Raw), part)
		}
	}
	equal(t, "a plan with no seat", r.dryRun(r.chat.With("X-Sanctum-Private", "1"), hello()).Seated, "none")
	r.server.Close()
	r.wantDials(0, 0)
	equal(t, "records", len(r.latest), 0)
	equal(t, "requests counted", r.totals().Requests, 0)
}

func TestExplainGivesTheDryRunsPlan(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat", "$chat"))
	r.b.Play(rateLimited("100"))
	r.send(r.chat, withTools("ipython"))
	_, body := standin.Chat.Encode(withTools("ipython"))
	want := r.dryRun(r.chat, withTools("ipython"))
	equal(t, "b's reason", want.Rungs[1].Reason, "cooling")
	for _, question := range []proxy.Question{{Model: "a", Tools: []string{"ipython"}}, {Body: body}} {
		got, err := r.proxy.Explain(t.Context(), question)
		must(t, err)
		equal(t, "plan", asJSON(t, []any{got.Seated, got.Rungs, got.Tools}), asJSON(t, []any{want.Seated, want.Rungs, want.Tools}))
	}
}

func TestADryRunListsWhatWouldBeDropped(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, max_tokens: 2000"))
	const body = `{"model":"a","seed":1,"max_tokens":3000,"messages":[{"role":"user","content":"Hello."}]}`
	plan, err := r.proxy.Explain(t.Context(), proxy.Question{Body: []byte(body), Dialect: chat.Dialect{}})
	must(t, err)
	const want = "max_tokens(3000->2000), seed"
	equal(t, "explain", strings.Join(plan.Dropped, ", "), want)
	for _, dry := range []string{"1", "0"} {
		equal(t, "the header", r.post(r.chat.With("X-Sanctum-Dry-Run", dry), "/v1/chat/completions", body).sanctum("Dropped"), want)
	}
}

func TestAnUnknownModelsErrorNamesOnlyWhatTheAgentMayUse(t *testing.T) {
	t.Parallel()
	r := start(t, "models: [{name: open, $chat}, {name: hidden, $chat}]\nagents: {default: {models: [open]}}")
	got := r.send(r.chat, hello()).wantError(http.StatusNotFound, "no seat serves")
	contains(t, string(got.Raw), "open")
	lacks(t, string(got.Raw), "hidden")
}
