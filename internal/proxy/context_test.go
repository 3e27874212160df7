package proxy_test

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"proxyd/internal/standin"
)

// toolLoop is a history of about 10,200 tokens.
func toolLoop() standin.Conversation { return toolLoopOf(1000) }

// toolLoopOf is a first prompt and ten calls, whose results are of so many tokens each.
func toolLoopOf(size int) standin.Conversation {
	conv := withTools("Read")
	conv.System = "Be careful."
	for i := range 10 {
		id := fmt.Sprint("c", i)
		conv.Turns = append(conv.Turns, standin.Assistant(standin.Call(id, "Read", `{}`)), standin.User(standin.Block{Kind: standin.KindResult, ID: id, Name: "Read", Text: id + tokens(size)}))
	}
	return conv
}

func TestASmallSeatIsSkippedAndNotCooled(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 2000", "$chat, context_window: 8000"))
	byTools := hello()
	byTools.Tools = []standin.Tool{{Name: "Read", Description: tokens(3000)}}
	for _, d := range standin.Dialects() {
		r.send(r.client(d), standin.Prompt("a", tokens(3000))).wantSeated("b", "a=context")
		r.send(r.client(d), byTools).wantSeated("b", "a=context")
	}
	r.ask().wantSeated("a", "")
}

func TestTheOutputLimitIsLoweredAndReported(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		r := start(t, ladder(own+", context_window: 10000, max_tokens: 6000"))
		for _, c := range []struct{ prompt, asked, least, most int }{
			{10, 500, 500, 500}, {10, 32000, 6000, 6000}, {6000, 32000, 3000, 3999}, {8900, 32000, 1024, 1024},
		} {
			conv := standin.Prompt("a", tokens(c.prompt))
			conv.MaxTokens = c.asked
			got := r.send(r.client(d), conv).wantSeated("a", "")
			sent, note := r.a.Last().MaxTokens, ""
			if sent < c.least || sent > c.most {
				t.Errorf("%+v: the seat was allowed %d", c, sent)
			}
			if sent != c.asked {
				note = fmt.Sprintf("max_tokens(%d->%d)", c.asked, sent)
			}
			equal(t, "dropped", got.sanctum("Dropped"), note)
		}
	})
}

func TestAnAbsurdOutputLimitIsLoweredToo(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 10000"))
	conv := hello()
	conv.MaxTokens = math.MaxInt
	r.send(r.chat, conv).wantSeated("a", "")
	if sent := r.a.Last().MaxTokens; sent > 10000 {
		t.Errorf("the seat was allowed %d", sent)
	}
}

func TestOnlyTheLastSeatIsTriedOnABorderlineEstimate(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 9000", "$chat, context_window: 9000"))
	r.send(r.chat, standin.Prompt("a", tokens(8300))).wantSeated("b", "a=context")
}

func TestWhatFitsNowhereGetsTheDialectsOwnOverflowError(t *testing.T) {
	t.Parallel()
	wording := map[standin.Dialect]string{
		standin.Messages:  "prompt is too long: 9004 tokens > 4000 maximum",
		standin.Chat:      "This model's maximum context length is 4000 tokens",
		standin.Responses: "Your input exceeds the context window",
		standin.Gemini:    "The input token count (9004) exceeds",
	}
	r := start(t, ladder("$chat, context_window: 2000", "$chat, context_window: 4000", "$chat", "$chat, api_key_env: PROXYD_TEST_UNSET"))
	r.c.Play(failWith(413))
	for _, d := range standin.Dialects() {
		got := r.send(r.client(d), standin.Prompt("a", tokens(9000))).wantError(http.StatusBadRequest, wording[d])
		equal(t, "why", got.sanctum("Route-Why"), "a=context; b=context; c=http_413; d=no_key")
	}
}

func TestAfterASeatsOverflowOnlyLargerOnesAreTried(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 8000", "$chat, context_window: 8000", "$chat, context_window: 9000"))
	r.a.Play(standin.Status(400, "This model's maximum context length is 8000 tokens"))
	r.ask().wantSeated("c", "a=http_400; b=context")
}

func TestHistoryIsTrimmedOnlyAsALastResort(t *testing.T) {
	t.Parallel()
	degraded := regexp.MustCompile(`^\[sanctum-proxy\] ⚠ DEGRADED CONTEXT · 10\d{3}→\d{4} tok \(cap 6000\) · actions=\[[^]]+\] · double-check facts\n\nfrom a$`)
	eachDialect(t, func(t *testing.T, d standin.Dialect, own string) {
		for _, seat := range []string{own, "$chat"} {
			r := start(t, ladder(seat+", context_window: 6000, trim_history: true", "$chat")+"banner: false")
			r.send(r.client(d), toolLoop()).wantSeated("b", "a=context")

			r.b.Play(failWith(500))
			for _, stream := range []bool{false, true} {
				got := r.send(r.client(d), streamed(toolLoop(), stream)).wantSeated("a", "a=context; b=http_500")
				if !degraded.MatchString(got.Text()) {
					t.Errorf("the answer is %q", got.Text())
				}
				contains(t, got.sanctum("Dropped"), "history(trimmed")
				sent := r.a.Last()
				results := sent.Blocks(standin.KindResult)
				equal(t, "what is kept", sent.System+sent.Text(), "Be careful.Hello.")
				equal(t, "calls", len(sent.Blocks(standin.KindCall)), len(results))
				if len(results) > 4 || !strings.Contains(results[len(results)-1].Text, "c9") {
					t.Errorf("%d results were kept, or not the latest", len(results))
				}
				r.send(r.client(d), hello().Then(got.Reply, standin.Text("Thanks.")))
				equal(t, "the history", r.a.Last().Text(), "Hello.\nfrom a\nThanks.")
			}
		}
	})
}

func TestATrimForAForcedToolIsStatedOnlyInAHeader(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 6000, trim_history: true"))
	r.a.Play(standin.Say(standin.Call("next", "Read", `{}`)))
	conv := toolLoop()
	conv.Choice = "Read"
	got := r.send(r.chat, conv).wantSeated("a", "a=context")
	equal(t, "text", got.Text(), "")
	contains(t, got.sanctum("Dropped"), "history(trimmed")
}

func TestASeatsOwnOverflowOutweighsTheEstimateInATrim(t *testing.T) {
	t.Parallel()
	sevenAtMost := standin.Func(func(q *standin.Request) standin.Script {
		if len(q.Blocks(standin.KindResult)) > 7 {
			return standin.Status(400, "prompt is too long")
		}
		return say("fits")
	})
	const window, trims = "$chat, context_window: 50000", "$chat, context_window: 50000, trim_history: true"
	for config, want := range map[string][2]string{ladder(trims): {"a", "a=http_400"}, ladder(window, trims): {"b", "a=http_400; b=context"}} {
		r := start(t, config)
		for _, s := range r.seats {
			s.Play(sevenAtMost)
		}
		contains(t, r.send(r.chat, toolLoop()).wantSeated(want[0], want[1]).Text(), "DEGRADED CONTEXT")
	}
}

func TestThePlanDoesNotSeatAKeylessSeatByTrimmingForIt(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 6000, trim_history: true, api_key_env: PROXYD_TEST_UNSET"))
	equal(t, "seated", r.dryRun(r.chat, toolLoop()).Seated, "none")
}

func TestOneHugePromptIsNeverTrimmed(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, context_window: 2000, trim_history: true"))
	r.send(r.client(standin.Messages), standin.Prompt("a", tokens(9000))).wantError(http.StatusBadRequest, "prompt is too long")
	r.wantDials(0)
}

func TestATrimmedRequestsRefusalIsNotTheCallersFault(t *testing.T) {
	t.Parallel()
	const trims = "$chat, context_window: 6000, trim_history: true"
	r := start(t, ladder(trims, trims))
	r.a.Play(standin.Status(400, "messages.3: this message is invalid"))
	r.send(r.chat, toolLoop()).wantSeated("b", "a=context; b=context; a=http_400")
}
