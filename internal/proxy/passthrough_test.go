package proxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"proxyd/internal/standin"
)

func TestFurtherRoutesGoOnlyToASeatOfTheirDialect(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ path, dialect, field, answer string }{
		{"/v1/completions", "chat", "prompt", `{"choices":[{"text":"hi","finish_reason":"stop"}]}`},
		{"/v1/responses/compact", "responses", "input", `{"output":[{"type":"compaction"}]}`},
	} {
		seat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
			body, _ := io.ReadAll(q.Body)
			equal(t, "the request", q.URL.Path+string(body), c.path+`{"model":"upstream","`+c.field+`":"x"}`)
			_, _ = io.WriteString(w, c.answer)
		}))
		t.Cleanup(seat.Close)
		r := start(t, ladder("$messages", fmt.Sprintf("provider: local, dialect: %s, api_model: upstream, api_base: %q", c.dialect, seat.URL)))
		body := `{"model":"a","` + c.field + `":"x"}`
		got := r.post(r.chat, c.path, body)
		equal(t, "the reply", got.sanctum("Seated")+string(got.Raw), "b"+c.answer)
		r.post(r.chat.With("X-Sanctum-Private", "1"), c.path, body).wantError(http.StatusBadRequest, "ALL SEATS FAILED")
	}
}

func TestASeatThatLacksARouteDoesNotCool(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$messages"))
	r.a.Play(standin.Func(func(q *standin.Request) standin.Script {
		if q.Op == standin.OpEmbed {
			return failWith(404)
		}
		return say("from a")
	}))
	for range 4 {
		r.embed(r.chat)
	}
	r.send(r.chat, hello()).wantSeated("a", "")
}

func TestResponsesTokensAreEstimatedWhereNoSeatCounts(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	got := r.post(r.chat, "/v1/responses/input_tokens", `{"model":"a","input":"12345678"}`)
	equal(t, "the reply", got.sanctum("Estimated")+string(got.Raw), `1{"object":"response.input_tokens","input_tokens":6}`)
}

func TestAnyResponsesSeatIsAskedForItsOwnCount(t *testing.T) {
	t.Parallel()
	const path, count = "/v1/responses/input_tokens", `{"input_tokens":77}`
	seat := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		equal(t, "the path", q.URL.Path, path)
		_, _ = io.WriteString(w, count)
	}))
	t.Cleanup(seat.Close)
	r := start(t, ladder(fmt.Sprintf("provider: local, dialect: responses, api_base: %q", seat.URL)))
	equal(t, "the reply", string(r.post(r.chat, path, `{"model":"a","input":"x"}`).Raw), count)
}
