package proxy_test

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"
	"time"

	"proxyd/internal/standin"
)

// refusing answers 400 with the message whenever the body holds the text.
func refusing(text, message string) standin.Script {
	return standin.Func(func(q *standin.Request) standin.Script {
		if bytes.Contains(q.Body, []byte(text)) {
			return standin.Status(400, message)
		}
		return say("from a")
	})
}

func TestA400GoesBackOnlyIfItPointsAtTheCallersOwnField(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat", "$chat"))
	r.a.Play(standin.Status(400, "messages.0: no good"))
	r.send(r.chat, hello()).wantError(http.StatusBadRequest, "messages.0")
	r.a.Play(standin.Status(400, "Wording that nobody has seen (Q17)."))
	r.b.Play(standin.Status(400, "messages.0: no good"))
	for range 4 { // and nothing cools
		r.send(r.chat, hello()).wantSeated("c", "a=http_400; b=http_400")
	}
}

func TestAnEchoOfThePromptCoolsNothing(t *testing.T) {
	t.Parallel()
	const words = "your credit balance is too low"
	r := start(t, ladder("$chat, api_key: some-key", "$chat"))
	r.a.Play(refusing(words, "Cannot read '"+words+"'"))
	got := r.send(r.chat, standin.Prompt("a", words)).wantSeated("b", "a=http_400")
	r.send(r.chat, hello()).wantSeated("a", "")

	contains(t, r.proxy.WithSaid(got.record).Rungs[0].Said, words)
	lacks(t, asJSON(t, got.record)+r.logged(), "credit balance")
}

func TestARefusalTeachesOnlyItsOwnAgent(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_model: upstream", "$chat"))
	r.a.Play(refusing(`"temperature"`, "Unknown argument: temperature"))
	const body = `{"model":"a","temperature":0.5,"top_p":0.5,"messages":[{"role":"user","content":"Hello."}]}`
	ask := func(c standin.Client) reply {
		got := r.post(c, "/v1/chat/completions", body)
		equal(t, "dropped", got.sanctum("Dropped"), "temperature")
		return got.wantSeated("a", "")
	}
	equal(t, "resends", asJSON(t, ask(r.chat).record.Rungs[0].Resends), `[{"status":400,"without":"temperature","config":"quirks: {refuses: [temperature]}"}]`)
	ask(r.chat)
	equal(t, "the plan", r.post(r.chat.With("X-Sanctum-Dry-Run", "1"), "/v1/chat/completions", body).sanctum("Dropped"), "temperature")
	r.wantDials(3, 0)
	ask(r.chat.With("X-Sanctum-Agent", "bo"))
	r.wantDials(5, 0)
}

func TestASeatIsAskedAgainTwiceAtMost(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Status(400, "No temperature, top_p or max_tokens here"))
	const body = `{"model":"a","max_tokens":9000,"temperature":0.5,"top_p":0.5,"messages":[{"role":"user","content":"Hello."}]}`
	for range 2 { // what did not work is not remembered
		r.post(r.client(standin.Messages), "/v1/messages", body).wantSeated("b", "a=http_400")
	}
	r.wantDials(6, 2)
}

func TestACallerOfTheVeryModelSeesItsOwnRefusal(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(refusing(`"temperature"`, "Unsupported parameter: 'temperature'"))
	r.post(r.chat, "/v1/chat/completions", `{"model":"a","temperature":0.5,"messages":[{"role":"user","content":"Hello."}]}`).wantError(http.StatusBadRequest, "Unsupported")
	r.wantDials(1, 0)
}

func TestAnotherSeatsReasoningIsRefusedOnceAndTheSeatKeepsItsOwn(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages"))
	r.a.Issue("early", "foreign", "late")
	r.a.Play(refusing("foreign", "messages.3.content.0: Invalid `signature` in `thinking` block"))
	conv := hello()
	for _, signature := range []string{"early", "foreign", "late"} {
		conv.Turns = append(conv.Turns, standin.Assistant(standin.Reasoning("hm", signature), standin.Text("Hi.")), standin.User(standin.Text("Go on.")))
		r.send(r.inSession("s"), conv).wantSeated("a", "")
	}
	equal(t, "signatures", fmt.Sprint(r.a.Last().Signatures()), "[early late]")
	r.wantDials(4)
}

func TestAUsageLimitReachesItsOwnClientAsItCame(t *testing.T) {
	t.Parallel()
	const body = `{"error":{"type":"usage_limit_reached","resets_at":%d}}`
	reset := time.Now().Add(3 * time.Hour)
	limit := standin.Raw(429, "application/json", fmt.Sprintf(body, reset.Unix()))
	r := start(t, ladder("$responses", "$chat"))
	r.a.Play(limit)
	codex := r.client(standin.Responses)
	for range 2 { // dialled, then cooling
		contains(t, r.send(codex, hello()).Text(), "(usage limit, resets "+reset.UTC().Format("2006-01-02 15:04 UTC")+")")
	}
	r.b.Play(failWith(500))
	r.send(codex, hello()).wantError(http.StatusBadGateway, "ALL SEATS FAILED")
	r.b.Play(limit)
	got := r.send(codex, hello())
	equal(t, "the reply", fmt.Sprint(got.Status, string(got.Raw)), fmt.Sprint(429, fmt.Sprintf(body, reset.Unix())))
	r.wantDials(1, 4)
}

func TestAPolicysCodeSurvivesInsideA200(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$responses", "$chat"))
	r.a.Play(standin.Raw(200, "text/event-stream", `data: {"type":"response.failed","response":{"error":{"code":"novel_policy","message":"No."}}}`+"\n\n"))
	got := r.send(r.client(standin.Responses), streamed(hello(), true)).wantError(http.StatusBadRequest, "No.")
	contains(t, string(got.Raw), `"code":"novel_policy"`)
	r.wantDials(1, 0)
}

func TestACallerIsNotBlamedForWhatOthersWrote(t *testing.T) {
	t.Parallel()
	const body = `{"model":"a","temperature":1,"messages":[{"role":"user","content":"Hello."}]}`
	for keys, message := range map[string]string{
		"extra_body: {temperature: 3}": "temperature must be at most 2",
		"api_key: the-seats-own":       "invalid x-api-key",
		"forward_auth: true":           "API key not valid",
		"api_model: another-proxyd":    "ALL SEATS FAILED requested=m · the seat said: messages[0]: no good",
	} {
		r := start(t, ladder("$chat, "+keys, "$chat"))
		r.a.Play(standin.Status(400, message))
		r.post(r.chat.With("X-Api-Key", "dummy-login"), "/v1/chat/completions", body).wantSeated("b", "a=http_400")
	}
}

func TestALoneBridgesNoticeReachesTheCaller(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge))
	r.a.Play(say("You've hit your limit · resets 4pm (UTC)"))
	contains(t, string(r.send(r.chat, hello()).wantError(http.StatusTooManyRequests, "ALL SEATS FAILED").Raw), "resets 4pm")
}

func TestACallerHearsOfItsOwnAccountAndOfNoOther(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, forward_auth: true", "$chat, api_key: the-operators"))
	r.a.Play(standin.Status(400, "You are out of extra usage"))
	r.b.Play(standin.Status(402, "Account 17 is empty"))
	got := string(r.send(withKey(r.chat, "dummy-login"), hello()).wantError(http.StatusBadGateway, "ALL SEATS FAILED").Raw)
	contains(t, got, "out of extra usage")
	lacks(t, got, "Account 17")
}

func TestARequestOverARateLimitSaysNothingOfAWindow(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 131072", "$chat, context_window: 131072"))
	r.a.Play(standin.Status(413, "Request too large on tokens per minute (TPM)"))
	r.send(r.chat, hello()).wantSeated("b", "a=http_413")
}
