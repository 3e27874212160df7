package proxy_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"proxyd/internal/standin"
)

// wire is everything that a seat was sent.
func wire(q *standin.Request) string { return fmt.Sprint(q.Path, q.Query, q.Header, string(q.Body)) }

func credentialOf(q *standin.Request) string {
	return q.Header.Get("Authorization") + q.Header.Get("X-Api-Key") + q.Header.Get("X-Goog-Api-Key")
}

func withKey(c standin.Client, key string) standin.Client {
	c.Key = key
	return c
}

func TestASeatGetsItsOwnKeyAndNotTheCallers(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own+", api_key: dummy-seat", own))
		r.a.Play(failWith(500))
		for _, from := range standin.Dialects() {
			r.send(withKey(r.client(from), "dummy-client").With("Openai-Organization", "dummy-client"), hello())
			header := map[standin.Dialect]string{standin.Messages: "X-Api-Key", standin.Gemini: "X-Goog-Api-Key"}[d]
			if header == "" {
				equal(t, "bearer", r.a.Last().Header.Get("Authorization"), "Bearer dummy-seat")
			} else {
				equal(t, header, r.a.Last().Header.Get(header), "dummy-seat")
			}
			lacks(t, wire(r.a.Last())+wire(r.b.Last()), "dummy-client")
			equal(t, "the keyless seat's credential", credentialOf(r.b.Last()), "")
		}
	})
}

func TestGeminisKeyInTheQueryIsACredentialToo(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$gemini", "$gemini, forward_auth: true"))
	r.a.Play(failWith(500))
	path, body := standin.Gemini.Encode(hello())
	r.post(r.client(standin.Gemini), path+"?key=dummy-client&access_token=dummy-client&API_KEY=dummy-client&k%65y=dummy-client", string(body)).wantSeated("b", "a=http_500")
	lacks(t, wire(r.a.Last()), "dummy-client")
	equal(t, "forwarded", credentialOf(r.b.Last()), "dummy-client")
}

func TestForwardAuthPrefersTheCallersLogin(t *testing.T) {
	t.Parallel()
	for _, own := range []string{"api_key: dummy-seat", "headers: {X-Api-Key: dummy-seat}"} {
		r := start(t, ladder("$messages, forward_auth: true, "+own))
		r.send(r.client(standin.Messages).With("Authorization", "Bearer dummy-login"), hello())
		equal(t, "a subscription", credentialOf(r.a.Last()), "Bearer dummy-login")
		r.send(withKey(r.client(standin.Gemini), "dummy-login"), hello())
		equal(t, "another dialect's key", r.a.Last().Header.Get("X-Api-Key"), "dummy-login")
		r.ask()
		equal(t, "no login", credentialOf(r.a.Last()), "dummy-seat")
	}
}

func TestAProxydKeyIsNeverForwarded(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, forward_auth: true, api_key: dummy-seat")+"agents: {ann: {key: ann-key-0123456789}, bob: {key: bob-key-0123456789}}")
	for _, d := range standin.Dialects() {
		r.send(withKey(r.client(d), "ann-key-0123456789").With("X-Sanctum-Key", "bob-key-0123456789"), hello()).wantSeated("a", "")
		equal(t, "credential", credentialOf(r.a.Last()), "dummy-seat")
		lacks(t, wire(r.a.Last()), "-key-0123456789")
	}
	r.send(withKey(r.client(standin.Messages), "ann-key-0123456789").With("Authorization", "Bearer dummy-login"), hello())
	equal(t, "a login beside the key", credentialOf(r.a.Last()), "Bearer dummy-login")
}

func TestA401OnTheCallersLoginGoesBackAndCoolsNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, forward_auth: true", "$chat"))
	r.a.Play(standin.Status(401, "OAuth token has expired"))
	for _, d := range standin.Dialects() {
		r.send(withKey(r.client(d), "dummy-login"), hello()).wantError(http.StatusUnauthorized, "OAuth token has expired")
	}
	r.wantDials(4, 0)
	equal(t, "error rate", r.health("a").ErrorRatePct, 0)
}

func TestAKeyFileIsReadAgain(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "key")
	r := start(t, ladder(fmt.Sprintf("$chat, api_key_file: %q", path), "$chat"))
	r.ask().wantSeated("b", "a=no_key")
	for _, key := range []string{"first", "second"} {
		must(t, os.WriteFile(path, []byte(key+"\n"), 0o600))
		r.skip(2 * time.Second)
		r.ask().wantSeated("a", "")
		equal(t, "credential", credentialOf(r.a.Last()), "Bearer "+key)
	}
}

func TestPromptsAndKeysAreNeitherLoggedNorRecorded(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key: seat-plum", "$messages, forward_auth: true")+"agents: {ann: {key: agent-plum-0123456789}}")
	c := r.chat.With("X-Sanctum-Key", "agent-plum-0123456789").With("Authorization", "Bearer login-plum")
	r.a.Play(standin.Status(500, "cannot answer plum").Header("Retry-After", "1"))
	r.b.Play(say("plum").ThenError(500, "plum"))
	kept := asJSON(t, r.send(c, streamed(standin.Prompt("a", "plum"), true)).record) + asJSON(t, r.send(withKey(r.chat, "wrong-plum"), hello()).record)
	for _, body := range []string{
		`plum`, `{"model":"a","messages":"plum"}`, `{"model":"a","messages":["plum"]}`,
		`{"model":"a","messages":[{"role":"user","content":"plum\x"}]}`,
	} {
		kept += asJSON(t, r.post(c, "/v1/chat/completions", body).record.Problem)
	}
	contains(t, r.logged(), "seat is cooling")
	lacks(t, kept+r.logged(), "plum")
}

func TestKeysInASeatsURLAndHeadersAreRedactedFromItsErrors(t *testing.T) {
	t.Parallel()
	seat, err := standin.Start(standin.Chat, standin.Status(401, "refused dummy-query and dummy-header"))
	must(t, err)
	defer seat.Close()
	r := start(t, ladder(`provider: local, api_base: "`+seat.URL+`?key=dummy-query", headers: {x-gateway-api-key: dummy-header}`))
	got := string(r.ask().Raw)
	contains(t, got, "refused")
	lacks(t, got, "dummy-")
}
