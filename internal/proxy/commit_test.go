package proxy_test

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

// never is a gate that does not open.
func never() <-chan struct{} { return make(chan struct{}) }

// keepAliveOf is the mark of a keep-alive that the dialect's clients count.
func keepAliveOf(d standin.Dialect) string {
	return map[standin.Dialect]string{
		standin.Messages: "event: ping", standin.Chat: ": keep-alive", standin.Responses: "event: response.in_progress", standin.Gemini: `{"text":""}`,
	}[d]
}

func impatient() setup {
	return setup{limits: proxy.Limits{HeadersAfter: time.Millisecond, KeepAlive: 2 * time.Millisecond}}
}

func TestAnOpeningIsNotContent(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		t.Parallel()
		r := start(t, ladder(own+", ttfb_timeout_secs: 0.05", own))
		for _, silent := range []standin.Script{standin.Hang(), standin.Say().HoldEnd(never()), say(" \n").HoldEnd(never())} {
			r.a.Play(silent)
			r.send(r.client(d), streamed(hello(), true)).wantSeated("b", "a=timeout")
		}
		for _, request := range r.a.Requests() {
			receive(t, request.Done())
		}
	})
}

func TestPingsDoNotPutOffTheWaitForContent(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, ttfb_timeout_secs: 0.05", "$messages"))
	pings := strings.SplitAfter(strings.Repeat("event: ping\ndata: {\"type\":\"ping\"}\n\n", 30_000), "\n\n")
	r.a.Play(standin.Raw(200, "text/event-stream", pings...).Pace(5 * time.Millisecond))
	r.send(r.client(standin.Messages), streamed(hello(), true)).wantSeated("b", "a=timeout")
}

func TestASeatWhoseContentIsBeingHeldIsAlive(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, ttfb_timeout_secs: 0.5", "$messages"))
	conv := streamed(withTools("Read"), true)
	conv.Choice = "Read" // so the text waits for the call
	r.a.Play(standin.Say(standin.Text(strings.Repeat("word ", 80)), standin.Call("c1", "Read", `{}`)).Pace(10 * time.Millisecond))
	r.send(r.client(standin.Messages), conv).wantSeated("a", "")

	r.a.Play(say("word").HoldEnd(never()))
	r.b.Play(standin.Say(standin.Call("c1", "Read", `{}`)))
	r.send(r.client(standin.Messages), conv).wantSeated("b", "a=timeout")
}

func TestContentCommitsAtOnceAndForGood(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]standin.Block{
		"text": standin.Text("mark"), "reasoning": standin.Reasoning("mark", "sig"), "call": standin.Call("c1", "mark", `{}`),
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, ladder("$messages", "$messages"))
			gate := make(chan struct{})
			r.a.Play(standin.Say(first).ThenError(529, "Overloaded").HoldEnd(gate))
			response := r.open(r.client(standin.Messages), streamed(withTools("mark"), true))
			r.readUntil(response, "mark", 1)
			close(gate)
			got := r.read(standin.Messages, response).wantError(http.StatusOK, "the answer from a was cut short (stream_error)")
			contains(t, string(got.Raw), "overloaded_error")
			equal(t, "outcome", got.record.Outcome, route.Cut)
			r.wantDials(1, 0)
		})
	}
}

func TestAnUnstreamedAnswerFallsBackUntilItIsWhole(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat")+"banner: false")
	half := say("one two").Unfinished().Bytes(standin.Chat, streamed(hello(), true))
	r.a.Play(standin.Raw(200, "text/event-stream", string(half)))
	equal(t, "text", r.ask().wantSeated("b", "a=stream_error").Text(), "from b")
}

func TestTheClientGetsTheFormThatItAskedFor(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own))
		for stream, other := range map[bool]string{true: "application/json", false: "text/event-stream"} {
			r.a.Play(standin.Raw(200, other, string(say("one two").Bytes(d, streamed(hello(), !stream)))))
			got := r.send(r.client(d), streamed(hello(), stream)).wantSeated("a", "")
			equal(t, "streamed", got.Streamed, stream)
			equal(t, "text", got.Text(), "one two")
		}
	})
}

func TestSilenceAfterCommitEndsInAnError(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own+", read_timeout_secs: 0.03", own))
		r.a.Play(say("one two").HoldEnd(never()))
		r.send(r.client(d), streamed(hello(), true)).wantError(http.StatusOK, "the answer from a was cut short (timeout)")
		r.wantDials(1, 0)
	})
}

func TestALongWaitGetsHeadersAndKeepAlivesAndStillFallsBack(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		for _, fallback := range []string{own, "$chat", "$messages"} {
			r := impatient().start(t, ladder(own, fallback))
			gate := make(chan struct{})
			r.a.Play(failWith(500).After(gate))
			response := r.open(r.client(d), streamed(hello(), true))
			r.readUntil(response, keepAliveOf(d), 3)
			close(gate)
			got := r.read(d, response).wantSeated("pending", "")
			contains(t, got.Text(), "ROUTE a → b (local · b) · via [a✗http_500]\n\nfrom b")
			equal(t, "the record's seat", got.record.Seated, "b")
		}
	})
}

func TestALadderThatFailsAfterItsHeadersEndsInAnErrorEvent(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		for config, message := range map[string]string{ladder(own): "Busy now", ladder(own, own+", api_key_env: PROXYD_TEST_UNSET"): "ALL SEATS FAILED"} {
			r := impatient().start(t, config)
			gate := make(chan struct{})
			r.a.Play(standin.Status(503, "Busy now").After(gate))
			response := r.open(r.client(d), streamed(hello(), true))
			close(gate)
			equal(t, "outcome", r.read(d, response).wantError(http.StatusOK, message).record.Outcome, route.Failed)
		}
	})
}

func TestAQuietCommittedStreamGetsKeepAlives(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		for _, seat := range []string{own, "$chat"} {
			r := setup{limits: proxy.Limits{KeepAlive: 2 * time.Millisecond}}.start(t, ladder(seat))
			gate := make(chan struct{})
			r.a.Play(say("one two").HoldEnd(gate))
			response := r.open(r.client(d), streamed(hello(), true))
			mark := keepAliveOf(d)
			if seat == "$responses" {
				mark = "event: keepalive"
			}
			r.readUntil(response, mark, 3)
			close(gate)
			equal(t, "text", r.read(d, response).wantSeated("a", "").Text(), "one two")
		}
	})
}

func TestAClientThatLeavesCancelsItsSeatAndBlamesNobody(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	for i, script := range []standin.Script{standin.Hang(), say("one").HoldEnd(never()), standin.Hang(), say("one").HoldEnd(never())} {
		r.a.Play(script)
		ctx, leave := context.WithCancel(t.Context())
		go func() { _, _ = r.chat.Send(ctx, streamed(hello(), i < 2)) }()
		request := r.arrival(r.a, i+1)
		leave()
		receive(t, request.Done())
		equal(t, "cancelled at the seat", request.Cancelled(), true)
		equal(t, "status", r.awaitOutcome(route.Cancelled).Status, 499)
	}
	r.wantDials(4, 0)
	equal(t, "error rate", r.health("a").ErrorRatePct, 0)
}

func TestAbortEndsOpenRequestsWithAnError(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat"))
	r.a.Play(say("one").HoldEnd(never()))
	committed := r.open(r.chat, streamed(hello(), true))
	waiting := r.sendAside(r.chat, hello())
	r.arrival(r.a, 2)
	r.proxy.Abort()
	r.read(standin.Chat, committed).wantError(http.StatusOK, "proxyd is shutting down")
	equal(t, "why", waiting().wantError(http.StatusServiceUnavailable, "proxyd is shutting down").sanctum("Route-Why"), "")
	r.wantDials(2, 0)
}

// Over HTTP/2, a write deadline resets the stream when it passes, even with nothing being written.
func TestASlowSeatIsNotTakenForASlowClient(t *testing.T) {
	t.Parallel()
	r := setup{http2: true, limits: proxy.Limits{BodyTime: time.Second, WriteTime: time.Second}}.start(t, ladder("$chat"))
	r.a.Play(say("late").Delay(2200 * time.Millisecond))
	whole, stream := r.sendAside(r.chat, hello()), r.sendAside(r.chat, streamed(hello(), true))
	whole().wantSeated("a", "")
	stream().wantSeated("a", "")
}

func TestAStopForCallsWithNoCallIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, own := range []string{"$chat", "$messages"} { // the others have no such stop reason
		for _, stream := range []bool{false, true} {
			r := start(t, ladder(own, "$chat"))
			r.a.Play(standin.Answer{Stop: standin.StopCalls}.Script())
			r.send(r.chat, streamed(withTools("Bash"), stream)).wantSeated("b", "a=bad_reply")
		}
	}
}

func TestACallOfAnotherToolThanTheOneDemandedIsNoAnswer(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own, "$chat"))
		r.a.Play(standin.Say(standin.Call("call_1", "Other", "{}")))
		r.b.Play(standin.Say(standin.Call("call_1", "Wanted", "{}")))
		conv := withTools("Other", "Wanted")
		conv.Choice = "Wanted"
		r.send(r.client(d), conv).wantSeated("b", "a=bad_reply")
	})
}

func TestAnErrorAfterTheEndingIsNotRelayed(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	conv := streamed(hello(), true)
	r.a.Play(standin.Raw(200, "text/event-stream", string(say("whole").Bytes(standin.Chat, conv))+"data: {\"error\":{\"message\":\"late\"}}\n\n"))
	lacks(t, string(r.send(r.chat, conv).wantSeated("a", "").Raw), "late")
}
