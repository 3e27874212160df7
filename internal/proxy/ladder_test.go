package proxy_test

import (
	"net/http"
	"testing"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

func TestAFailureBeforeContentMovesOn(t *testing.T) {
	t.Parallel()
	faults := []struct {
		why    string
		script standin.Script
	}{
		{"http_500", failWith(500)},
		{"http_529", failWith(529)},
		{"http_429", failWith(429)},
		{"http_408", failWith(408)},
		{"http_404", failWith(404)},
		{"http_403", failWith(403)},
		{"http_402", failWith(402)},
		{"http_401", failWith(401)},
		{"http_400", standin.Status(400, "Your credit balance is too low")},
		{"http_400", standin.Status(400, "Unsupported parameter: top_k")},
		{"http_502", standin.Raw(502, "text/html", "<h1>Bad gateway</h1>")},
		{"http_204", standin.Raw(204, "application/json")},
		{"stream_error", standin.ErrorIn200(529, "Overloaded")},
		{"stream_error", say("lost").Cut(5)},
		{"empty", standin.Empty()},
		{"bad_reply", standin.Raw(200, "application/json", "{not json")},
	}
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own, own)+"banner: false")
		for _, fault := range faults {
			r.a.Play(fault.script)
			for _, stream := range []bool{false, true} {
				r.roster.EndCooldown("a")
				got := r.send(r.client(d), streamed(hello(), stream)).wantSeated("b", "a="+fault.why)
				equal(t, "text", got.Text(), "from b")
			}
		}
		r.a.Close()
		r.roster.EndCooldown("a")
		r.send(r.client(d), hello()).wantSeated("b", "a=connect")
	})
}

func TestTheLadderIsNotTransitiveAndARepeatCountsOnce(t *testing.T) {
	t.Parallel()
	r := start(t, `
models: [{name: a, $chat}, {name: b, $chat}, {name: c, $chat}]
fallbacks: {a: [b, a, b], b: [c]}`)
	r.a.Play(failWith(500))
	r.b.Play(failWith(500))
	equal(t, "chain", r.ask().sanctum("Route-Chain"), "a > b > none")
	r.wantDials(1, 1, 0)
}

func TestEachAttemptStartsFromTheClientsRequest(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, max_tokens: 2000", "$chat, max_tokens: 3000, api_model: other", "$chat, api_model: a"))
	r.a.Play(failWith(500))
	r.b.Play(failWith(500))
	const body = `{ "model":"a", "max_tokens":8000, "seed":1e3, "messages":[{"role":"user","content":"caf\u00e9"}] }`
	got := r.post(r.chat, "/v1/chat/completions", body).wantSeated("c", "a=http_500; b=http_500")
	equal(t, "the last seat's body", string(r.c.Last().Body), body)
	equal(t, "dropped", got.sanctum("Dropped"), "")
}

func TestTheCallersMistakeGoesBackUnchanged(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	const complaint = `{"error": {"message": "messages.0.content: too short", "type": "invalid_request_error"}}`
	r.a.Play(standin.Raw(422, "application/json", complaint))
	for range 4 {
		got := r.ask()
		equal(t, "status", got.Status, 422)
		equal(t, "body", string(got.Raw), complaint)
	}
	r.wantDials(4, 0)
	equal(t, "error rate", r.health("a").ErrorRatePct, 0)

	// What proxyd translated may be proxyd's mistake.
	r.send(r.client(standin.Messages), hello()).wantSeated("b", "a=http_422")
}

func TestARefusalOfTheContentIsNotTakenToAnotherSeat(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Status(403, "Your input was flagged by moderation"))
	for _, d := range standin.Dialects() {
		r.send(r.client(d), hello()).wantError(http.StatusForbidden, "Your input was flagged")
	}
	r.a.Play(standin.Answer{Stop: standin.StopRefusal}.Script())
	equal(t, "stop", r.ask().wantSeated("a", "").Stop, standin.StopRefusal)
	r.wantDials(5, 0)
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key: dummy-seat"))
	elsewhere, err := standin.Start(standin.Chat, say("stolen"))
	must(t, err)
	defer elsewhere.Close()
	r.a.Play(standin.Raw(307, "text/plain").Header("Location", elsewhere.URL+"/v1/chat/completions"))
	got := r.ask().wantError(http.StatusBadGateway, "ALL SEATS FAILED requested=a · [a✗http_307]")
	equal(t, "Location", got.Header.Get("Location"), "")
	equal(t, "requests elsewhere", elsewhere.Count(), 0)
}

func TestRefusedReasoningIsRetriedOnceWithoutIt(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages", "$messages"))
	r.a.Issue("sig")
	r.b.Issue("sig")
	refusal := standin.Status(400, "Invalid `signature` in `thinking` block")
	conv := hello()
	conv.Turns = append(conv.Turns, standin.Assistant(standin.Reasoning("hm", "sig"), standin.Text("Hi.")), standin.User(standin.Text("Go on.")))

	r.a.Play(standin.Sequence(refusal, say("again")))
	r.send(r.client(standin.Messages), conv).wantSeated("a", "")
	equal(t, "signatures in the retry", len(r.a.Last().Signatures()), 0)
	r.a.Play(refusal)
	r.send(r.client(standin.Messages), conv).wantSeated("b", "a=http_400")
	r.wantDials(4, 1)
}

func TestTheRecordTellsTheStory(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat", "$messages, api_model: upstream"))
	r.b.Play(failWith(503))
	rec := r.send(r.chat.With("User-Agent", "codex_exec/1"), withTools("Read", "ipython")).record
	equal(t, "outcome", rec.Outcome, route.Answered)
	equal(t, "agent", rec.Agent, "codex")
	equal(t, "tool", rec.Tools[1], route.ToolClass{Name: "ipython", Class: route.Foreign, Rule: "interpreter"})
	for i, want := range []route.Rung{
		{Seat: "a", Model: "a", Reason: "foreign_tools"},
		{Seat: "b", Model: "b", Reason: "http_503", Dialled: true, Status: 503},
		{Seat: "c", Model: "upstream", Dialled: true, Status: 200},
	} {
		got := rec.Rungs[i]
		equal(t, "rung", asJSON(t, route.Rung{Seat: got.Seat, Model: got.Model, Reason: got.Reason, Dialled: got.Dialled, Status: got.Status}), asJSON(t, want))
	}
}

func TestARequestThatKillsItsConnectionIsResentOnceAtMost(t *testing.T) {
	t.Parallel()
	const kept = 5
	r := start(t, ladder("$chat", "$chat"))
	gate := make(chan struct{})
	r.a.Play(say("warm").After(gate))
	var replies []func() reply
	for range kept {
		replies = append(replies, r.sendAside(r.chat, hello()))
	}
	r.arrival(r.a, kept)
	close(gate)
	for _, wait := range replies {
		wait()
	}
	r.a.Play(func(*standin.Request) standin.Output { panic(http.ErrAbortHandler) })
	r.ask().wantSeated("b", "a=connect")
	if sent := r.a.Count() - kept; sent > 2 {
		t.Errorf("it was sent %d times", sent)
	}
}
