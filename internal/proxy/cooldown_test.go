package proxy_test

import (
	"context"
	"testing"
	"time"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

func TestASeatCoolsAtItsThirdFailureInARowAndComesBackByATrial(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	down := failWith(500)
	r.a.Play(standin.Sequence(down, down, say("up"), down, down, down, say("up")))
	for _, why := range []string{"a=http_500", "a=http_500", "", "a=http_500", "a=http_500", "a=http_500"} {
		equal(t, "why", r.ask().sanctum("Route-Why"), why)
	}
	r.ask().wantSeated("b", "a=cooling")
	equal(t, "healthy", r.health("a").Healthy, false)
	r.skip(2 * time.Minute)
	r.ask().wantSeated("a", "")
	r.ask().wantSeated("a", "")
	equal(t, "healthy", r.health("a").Healthy, true)
}

func TestRetryAfterCoolsAtOnceButNeverForFiveMinutes(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Sequence(rateLimited("432000"), say("up")))
	r.ask().wantSeated("b", "a=http_429")
	r.ask().wantSeated("b", "a=cooling")
	r.skip(5*time.Minute - time.Second)
	r.ask().wantSeated("a", "")
}

func TestWhenEverySeatIsCoolingTheFirstIsTried(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Sequence(rateLimited("200"), say("up")))
	r.b.Play(rateLimited("200"))
	r.ask().wantError(429, "ALL SEATS FAILED")
	r.ask().wantSeated("a", "")
	equal(t, "healthy", r.health("a").Healthy, true)
	r.wantDials(2, 1)
}

func TestACooldownThatEndsDuringAnEarlierRungIsOver(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.b.Play(standin.Sequence(rateLimited("100"), say("up")))
	r.send(r.chat, standin.Prompt("b", "Hello."))
	r.a.Play(standin.Func(func(*standin.Request) standin.Script {
		r.skip(2 * time.Minute)
		return failWith(504)
	}))
	r.ask().wantSeated("b", "a=http_504")
}

func TestOnlyAnEmptyAccountCoolsTheSeatsThatShareItsKey(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key: shared", "$chat, api_key: other", "$chat, api_key: shared"))
	r.b.Play(failWith(500))
	r.a.Play(rateLimited("100"))
	r.ask().wantSeated("c", "a=http_429; b=http_500")

	r.roster.EndCooldown("a")
	r.a.Play(failWith(402))
	equal(t, "why", r.ask().sanctum("Route-Why"), "a=http_402; b=http_500; c=cooling")
	r.b.Play(say("up"))
	r.ask().wantSeated("b", "a=cooling")
	equal(t, "c is healthy", r.health("c").Healthy, false)
}

func TestACooldownBelongsToOneModelAndOneCredential(t *testing.T) {
	t.Parallel()
	r := start(t, `
models: [{name: "m-*", $chat, forward_auth: true}, {name: b, $chat}]
fallbacks: {"m-*": [b]}`)
	r.a.Play(standin.Sequence(rateLimited("200"), say("up")))
	ann, bob := r.chat.With("Authorization", "Bearer ann"), r.chat.With("Authorization", "Bearer bob")
	r.send(ann, standin.Prompt("m-1", "Hello.")).wantSeated("b", "m-*=http_429")
	r.send(bob, standin.Prompt("m-1", "Hello.")).wantSeated("m-*", "")
	r.send(ann, standin.Prompt("m-2", "Hello.")).wantSeated("m-*", "")
	r.send(ann, standin.Prompt("m-1", "Hello.")).wantSeated("b", "m-*=cooling")
}

func TestStreamsThatAreCutCountAsFailures(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(say("one").Unfinished())
	for range 3 {
		r.send(r.chat, streamed(hello(), true)).wantError(200, "the answer from a was cut short")
	}
	r.ask().wantSeated("b", "a=cooling")
}

func TestATrialThatProvesNothingGoesToTheNextCaller(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*rig){
		"over its budget": func(r *rig) {
			r.send(r.chat.With("X-Sanctum-Agent", "broke"), hello()).wantSeated("b", "a=budget")
		},
		"too long": func(r *rig) {
			r.a.Play(failWith(413))
			r.ask().wantSeated("b", "a=http_413")
		},
		"cancelled": func(r *rig) {
			r.a.Play(standin.Hang())
			ctx, leave := context.WithCancel(r.t.Context())
			go func() { _, _ = r.chat.Send(ctx, hello()) }()
			r.arrival(r.a, 2)
			leave()
			r.awaitOutcome(route.Cancelled)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, ladder("$chat, price: {input: 1, output: 1}", "$chat")+"agents: {broke: {daily_cap_usd: 0}}")
			r.a.Play(rateLimited("100"))
			r.ask()
			r.skip(2 * time.Minute)
			spoil(r)
			r.a.Play(say("up"))
			r.ask().wantSeated("a", "")
		})
	}
}

func TestAnErrorOutsideAnyEventIsReadLikeOneInside(t *testing.T) {
	t.Parallel()
	const bare = "{\n  \"error\": {\"code\": 429, \"message\": \"Slow down.\", \"status\": \"RESOURCE_EXHAUSTED\"}\n}"
	for _, ending := range []string{"", "\n", "\n\n"} {
		r := start(t, ladder("$gemini"))
		r.a.Play(standin.Raw(200, "text/event-stream", ": waiting\n\n", bare+ending))
		conversation := hello()
		conversation.Stream = true
		r.send(r.client(standin.Gemini), conversation).wantError(429, "ALL SEATS FAILED")
	}
}

func TestAPromptQuotedInARefusalCoolsNothing(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key: dummy-seat"))
	r.a.Play(standin.Sequence(standin.Status(400, "1 validation error: {'loc': 'messages', 'input': 'why is there insufficient balance?'}"), say("up")))
	equal(t, "status", r.ask().Status, 400)
	equal(t, "healthy", r.health("a").Healthy, true)
}

func TestASeatIsFailingFromItsCooldownUntilItAnswers(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(standin.Sequence(failWith(500), failWith(500), failWith(500), say("up")))
	for range 3 {
		r.ask()
	}
	r.skip(time.Minute)
	equal(t, "cooling is over, but it is failing", r.health("a").Healthy && r.health("a").Failing, true)
	r.ask().wantSeated("a", "")
	equal(t, "failing", r.health("a").Failing, false)
}
