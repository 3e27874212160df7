package proxy_test

import (
	"net/http"
	"testing"

	"proxyd/internal/standin"
)

func picture() standin.Block { return standin.Image("image/png", "iVBORw0KGgo=") }

func TestImagesSkipASeatWithoutVision(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, vision: false", "$messages"))
	inPrompt, inResult := hello(), withTools("Shot")
	inPrompt.Turns = []standin.Turn{standin.User(standin.Text("What is this?"), picture())}
	inResult.Turns = append(inResult.Turns, standin.Assistant(standin.Call("c1", "Shot", `{}`)), standin.User(standin.Result("c1", "chart", picture())))
	for _, d := range standin.Dialects() {
		r.send(r.client(d), inPrompt).wantSeated("b", "a=cannot_carry(image)")
	}
	r.send(r.client(standin.Messages), inResult).wantSeated("b", "a=cannot_carry(image)")
	r.ask().wantSeated("a", "")
}

func TestWhatATranslationWouldLoseSkipsTheSeat(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$responses, quirks: {stateless: true}", "$responses"))
	r.c.Lenient()
	conv := hello()
	conv.Extra = map[string]any{"previous_response_id": "resp_1"}
	r.send(r.client(standin.Responses), conv).wantSeated("c", "a=cannot_carry(previous_response_id); b=cannot_carry(previous_response_id)")
	r.wantDials(0, 0, 1)
}

func TestAnAgentReachesOnlyItsModels(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat", "$chat")+`agents: {intern: {models: ["c*"]}}`)
	intern := r.chat.With("X-Sanctum-Agent", "intern")
	r.send(intern, hello()).wantSeated("c", "a=not_allowed; b=not_allowed")
	r.send(intern, standin.Prompt("b", "Hello.")).wantError(http.StatusBadRequest, "ALL SEATS FAILED requested=b · [b✗not_allowed]")
	r.wantDials(0, 0, 1)
}

func TestASeatWithNoKeyIsSkipped(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key_env: PROXYD_TEST_UNSET", `$chat, api_key_cmd: "exit 3"`, "$chat"))
	got := r.ask().wantSeated("c", "a=no_key; b=no_key")
	equal(t, "a's detail", got.record.Rungs[0].Detail, "PROXYD_TEST_UNSET is not set")
	equal(t, "b's detail", got.record.Rungs[1].Detail, "api_key_cmd: exit status 3")
	r.wantDials(0, 0, 1)
}

func TestNamesResolve(t *testing.T) {
	t.Parallel()
	r := start(t, `
models:
  - {name: exact, $chat, api_model: upstream}
  - {name: "wild-*", $chat}
model_aliases: {short: exact, "wild-special-*": exact}`)
	for name, upstream := range map[string]string{"exact": "upstream", "short": "upstream", "short[1m]": "upstream", "wild-special-1": "upstream"} {
		got := r.send(r.chat, standin.Prompt(name, "Hello.")).wantSeated("exact", "")
		equal(t, "requested", got.sanctum("Requested"), name)
		equal(t, "route", got.sanctum("Route"), "")
		equal(t, "upstream id", r.a.Last().Model, upstream)
	}
	r.send(r.chat, standin.Prompt("wild-7[1m]", "Hello.")).wantSeated("wild-*", "")
	equal(t, "upstream id", r.b.Last().Model, "wild-7")
	for _, d := range standin.Dialects() {
		got := r.send(r.client(d), standin.Prompt("nope", "Hello.")).wantError(http.StatusNotFound, `no seat serves the model "nope"`)
		contains(t, got.Error, "exact, wild-*, short")
	}
}
