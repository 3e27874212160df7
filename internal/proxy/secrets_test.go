package proxy_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"proxyd/internal/standin"
)

const (
	madeUpLine = "Q7m2Xv9Kd4Lp8Rt1Wy6Zb3Nc5Hf0JsQ7m2Xv9Kd4Lp8Rt1Wy6Zb3Nc5Hf0Js"
	madeUpKey  = "-----BEGIN " + "PRIVATE KEY-----\n" + madeUpLine + "\n-----END " + "PRIVATE KEY-----"
)

var placeholder = regexp.MustCompile(`PROXYD_SECRET_\w+`)

func TestSecretsAreHiddenFromASeatAndItsFallbacksAndPutBack(t *testing.T) {
	t.Parallel()
	const foreign = " PROXYD_SECRET_00000000000000000000 P"
	for _, seat := range standin.Dialects() {
		r := start(t, ladder("$chat, hide_secrets: true", "$"+string(seat))+"banner: false")
		r.b.Play(standin.Func(func(q *standin.Request) standin.Script {
			seen := placeholder.FindString(q.Text())
			return standin.Say(standin.Text("Got "+seen+foreign), standin.Call("c1", "Write", fmt.Sprintf(`{"text":%q}`, seen)))
		}))
		r.a.Play(standin.Status(400, "Not today."))
		for _, client := range standin.Dialects() {
			for _, stream := range []bool{false, true} {
				conv := streamed(withTools("Write"), stream)
				conv.Turns = []standin.Turn{standin.User(standin.Text("Save " + madeUpKey))}
				got := r.send(r.client(client), conv).wantSeated("b", "a=http_400")
				var args struct{ Text string }
				must(t, json.Unmarshal([]byte(got.Calls()[0].Args), &args))
				equal(t, "text and arguments", got.Text()+args.Text, "Got "+madeUpKey+foreign+madeUpKey)
				equal(t, "the count", got.record.SecretsHidden, 1)

				r.send(r.client(client), conv.Then(got.Reply, standin.Result(got.Calls()[0].ID, "ok")))
				lacks(t, string(r.a.Last().Body)+string(r.b.Last().Body), madeUpLine)
			}
		}
	}
}

func TestCountsAndEmbeddingsHideSecretsToo(t *testing.T) {
	t.Parallel()
	text := asJSON(t, madeUpKey)
	r := start(t, ladder("$chat, hide_secrets: true"))
	r.post(r.chat, "/v1/embeddings", `{"model":"a","input":`+text+`}`)
	contains(t, string(r.a.Last().Body), "PROXYD_SECRET_")

	r = start(t, ladder("$messages, hide_secrets: true, quirks: {counts_tokens: true}"))
	r.post(r.client(standin.Messages), "/v1/messages/count_tokens", `{"model":"a","messages":[{"role":"user","content":`+text+`}]}`)
	contains(t, string(r.a.Last().Body), "PROXYD_SECRET_")
}
