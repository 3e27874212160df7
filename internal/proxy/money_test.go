package proxy_test

import (
	"context"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

// priced makes a token of input cost 1 micro-dollar, and one of output 100.
const priced = ", price: {input: 1, output: 100}"

func (r *rig) totals() ledger.Totals {
	r.t.Helper()
	today, err := r.ledger.Today(r.t.Context())
	must(r.t, err)
	return today["unknown"]
}

func TestEachKindOfTokenIsPricedOnce(t *testing.T) {
	t.Parallel()
	eachDialect(t, func(t *testing.T, _ standin.Dialect, own string) {
		r := start(t, ladder(own+", price: {input: 10, output: 100, cache_read: 1}"))
		r.a.Play(standin.Answer{Blocks: []standin.Block{standin.Text("hi")}, Usage: standin.Usage{Input: 10, CacheWrite: 1000, CacheRead: 500, Output: 20}}.Script())
		const cost = 1010*10 + 500 + 20*100
		for _, d := range standin.Dialects() {
			for _, stream := range []bool{false, true} {
				rec := r.send(r.client(d), streamed(hello(), stream)).record
				equal(t, "cost", rec.Cost, cost)
				equal(t, "estimated", rec.Usage.Estimated, false)
			}
		}
		equal(t, "totals", r.totals(), ledger.Totals{Spent: 8 * cost, Requests: 8, Tokens: 8 * 1530})
	})
}

func TestTheWorstCaseIsReserved(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		seat          string
		asked, output int
	}{{"", 500, 500}, {", max_tokens: 2000", 9000, 2000}, {", max_tokens: 2000", 0, 2000}, {"", 0, 32000}} {
		r := start(t, ladder("$chat"+priced+c.seat))
		r.a.Play(standin.Hang())
		conv := standin.Prompt("a", tokens(96))
		conv.MaxTokens = c.asked
		r.sendAside(r.chat, conv)
		r.arrival(r.a, 1)
		equal(t, "reserved", r.totals().Reserved, llm.Micros(100+100*c.output))
	}
}

func TestConcurrentRequestsOvershootACapByOneAtMost(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced, "$chat")+"agents: {default: {daily_cap_usd: 1}}")
	gate := make(chan struct{})
	r.a.Play(say("dear").After(gate))
	conv := hello()
	conv.MaxTokens = 4000 // $0.40
	var replies []func() reply
	for range 20 {
		replies = append(replies, r.sendAside(r.chat, conv))
	}
	r.arrival(r.b, 17)
	close(gate)
	for _, wait := range replies {
		must(t, wait().Err())
	}
	r.wantDials(3, 17)
}

func TestAtItsCapAnAgentKeepsItsFreeSeats(t *testing.T) {
	t.Parallel()
	for _, period := range []string{"daily", "monthly"} {
		r := start(t, ladder("$chat"+priced, "$chat")+"agents: {default: {"+period+"_cap_usd: 0.0005}, rich: {}}")
		r.ask().wantSeated("a", "")
		r.send(r.chat.With("X-Sanctum-Agent", "renamed"), hello()).wantSeated("b", "a=budget")
		r.send(r.chat.With("X-Sanctum-Agent", "rich"), hello()).wantSeated("a", "")
		equal(t, "the dry run's reason", r.dryRun(r.chat, hello()).Rungs[0].Reason, route.Budget)
	}
	r := start(t, ladder("$chat"+priced)+"agents: {default: {daily_cap_usd: 0}}")
	contains(t, r.ask().wantError(http.StatusBadRequest, "ALL SEATS FAILED requested=a · [a✗budget] · The budget resets at ").Error, "00:00 UTC")
}

func TestWhatAnAttemptWithoutUsageIsCharged(t *testing.T) {
	t.Parallel()
	words := standin.Answer{Blocks: []standin.Block{standin.Text(tokens(50))}, NoUsage: true}.Script()
	for name, c := range map[string]struct {
		script standin.Script
		want   llm.Micros
	}{
		"whole":              {words, 100 + 50*100},
		"cut":                {words.Unfinished(), 100 + 50*100},
		"an HTTP error":      {failWith(500), 0},
		"an error in a 200":  {standin.ErrorIn200(529, "Overloaded"), 0},
		"an empty 200":       {standin.Empty(), 0},
		"an error after all": {words.ThenError(500, "Lost"), 100 + 50*100},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, ladder("$chat"+priced))
			r.a.Play(c.script)
			rec := r.send(r.chat, streamed(standin.Prompt("a", tokens(96)), true)).record
			equal(t, "spent", r.totals().Spent, c.want)
			equal(t, "estimated", rec.Usage.Estimated, c.want > 0)
		})
	}
}

func TestACancelledStreamIsNotFree(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced))
	r.a.Play(say(tokens(50)).HoldEnd(never()))
	ctx, leave := context.WithCancel(t.Context())
	response, err := r.chat.Open(ctx, streamed(standin.Prompt("a", tokens(96)), true))
	must(t, err)
	defer response.Body.Close()
	r.readUntil(response, tokens(50), 1)
	leave()
	equal(t, "usage", r.awaitOutcome(route.Cancelled).Usage, llm.Usage{Input: 100, Output: 50, Estimated: true})
	equal(t, "spent", r.totals().Spent, 100+50*100)
}

func TestARungThatLostAfterWorkingIsChargedToo(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced, "$chat"+priced))
	r.b.Play(standin.Say(standin.Call("c1", "save", `{}`)))
	conv := withTools("save")
	conv.Choice = "save"
	const each = standin.DefaultInput + 100*standin.DefaultOutput
	equal(t, "cost", r.send(r.chat, conv).wantSeated("b", "a=no_tool_call").record.Cost, 2*each)
	equal(t, "spent", r.totals().Spent, 2*each)
}

func TestAProvidersOwnBillWins(t *testing.T) {
	t.Parallel()
	for _, price := range []string{priced, ""} {
		r := start(t, ladder("$chat"+price))
		r.a.Play(standin.Raw(200, "application/json",
			`{"choices":[{"message":{"role":"assistant","content":"hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"cost":0.25}}`))
		r.ask()
		equal(t, "totals", r.totals(), ledger.Totals{Spent: 250_000, Requests: 1, Tokens: 2})
	}
}

func TestSpendIsStoredBeforeTheEndingIsSent(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := setup{ledger: openLedger(t, dir)}.start(t, ladder("$messages"+priced))
	r.a.Play(say("one").HoldAt(1000, never()))
	r.readUntil(r.open(r.client(standin.Messages), streamed(hello(), true)), "event: message_stop", 1)
	disk, err := ledger.OpenReader(ledger.Options{StateDir: dir, Now: spendClock})
	must(t, err)
	defer disk.Close()
	today, err := disk.Today(t.Context())
	must(t, err)
	equal(t, "on disk", today["unknown"].Spent, standin.DefaultInput+100*standin.DefaultOutput)
}

func TestALostStoreStopsOnlyCappedAgentsPricedSeats(t *testing.T) {
	t.Parallel()
	notADirectory := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(notADirectory, nil, 0o600))
	r := setup{ledger: openLedger(t, notADirectory)}.start(t, ladder("$chat"+priced, "$chat")+"agents: {capped: {daily_cap_usd: 50}}")
	r.send(r.chat.With("X-Sanctum-Agent", "capped"), hello()).wantSeated("b", "a=budget")
	r.ask().wantSeated("a", "")
}

func TestWhatIsReservedIsWhatTheSeatMayUse(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced+", max_tokens: 2000"))
	r.a.Play(standin.Hang())
	conv := standin.Prompt("a", tokens(96))
	conv.Extra = map[string]any{"n": 3}
	r.sendAside(r.chat, conv)
	r.arrival(r.a, 1)
	equal(t, "the limit sent", r.a.Last().MaxTokens, 2000)
	equal(t, "reserved", r.totals().Reserved, 100+3*100*2000)
}

func TestAnUnstreamedAnswerThatBreaksOffIsCharged(t *testing.T) {
	t.Parallel()
	for _, script := range []standin.Script{say(tokens(5000)).Cut(20_000), say(tokens(5000)).Truncate(20_000)} {
		r := start(t, ladder("$chat"+priced, "$chat"))
		r.a.Play(script)
		usage := r.ask().record.Rungs[0].Usage
		equal(t, "output", usage.Output, 5000)
		equal(t, "estimated", usage.Estimated, true)
	}
}

func TestARequestThatNeverLeftIsNotCharged(t *testing.T) {
	t.Parallel()
	mute, err := net.Listen("tcp", "127.0.0.1:0") // it never completes a TLS handshake
	must(t, err)
	defer mute.Close()
	r := start(t, ladder(`provider: local, api_base: "https://`+mute.Addr().String()+`", ttfb_timeout_secs: 0.05`+priced, "$chat"))
	equal(t, "cost", r.ask().wantSeated("b", "a=timeout").record.Cost, 0)
}

func TestAFreeSeatThatSendsBillsComesUnderTheCap(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"daily_cap_usd", "task_cap_usd"} {
		r := start(t, ladder("$chat", "$chat")+"agents: {default: {"+limit+": 1}}")
		r.a.Play(standin.Raw(200, "application/json", `{"id":"1","object":"chat.completion","model":"a","choices":[{"index":0,"finish_reason":"stop",`+
			`"message":{"role":"assistant","content":"hi"}}],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2,"cost":2}}`))
		me := r.inSession("s")
		r.send(me, steps(0)).wantSeated("a", "")
		equal(t, "the dry run", r.dryRun(me, steps(1)).Seated, "b")
		r.send(me, steps(1)).wantSeated("b", "a=budget")
	}
}
