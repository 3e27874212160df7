package proxy_test

import (
	"net/http"
	"testing"

	"proxyd/internal/standin"
)

func (r *rig) embed(c standin.Client) reply {
	r.t.Helper()
	return r.post(c, "/v1/embeddings", `{"model":"a","input":["one","three"]}`)
}

func TestEmbeddingsFallOnlyToTheSameModel(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_model: e5", "$chat, api_model: bge", "$messages, api_model: e5", "$responses, api_model: e5"+priced))
	r.a.Play(standin.Raw(200, "application/json", `{"object":"list","data":[]}`))
	got := r.embed(r.chat)
	equal(t, "why", got.sanctum("Route-Why"), "a=empty; b=cannot_carry(another model's vectors); c=cannot_carry(embeddings)")
	contains(t, string(got.Raw), `"embedding":[5,1,0.5]`)
	lacks(t, string(got.Raw), "sanctum")
	equal(t, "cost", got.record.Cost, standin.DefaultInput)

	r.embed(r.chat.With("X-Sanctum-Private", "1")).wantError(http.StatusBadRequest, "ALL SEATS FAILED")
	r.post(r.chat, "/v1/embeddings", `{"model":"a"}`).wantError(http.StatusBadRequest, "input is required")
	r.wantDials(1, 0, 0, 1)
}

func TestEmbeddingsReserveNoOutput(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced))
	reserved := make(chan int64, 1)
	r.a.Play(standin.Func(func(*standin.Request) standin.Script {
		reserved <- int64(r.totals().Reserved)
		return say("")
	}))
	equal(t, "status", r.embed(r.chat).Status, http.StatusOK)
	equal(t, "reserved", <-reserved, 6)
}
