package proxy_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

// listed is a * seat of a provider that bills, and a free fallback, under a catalogue of two models.
func listed(t *testing.T, rest string) *rig {
	seat, err := standin.Start(standin.Messages, say("from the vendor"))
	must(t, err)
	t.Cleanup(seat.Close)
	path := filepath.Join(t.TempDir(), "api.json")
	must(t, os.WriteFile(path, []byte(`{"anthropic":{"models":{"m-small":{"cost":{"input":1,"output":100}},"m-big":{"cost":{"input":10,"output":1000}}}}}`), 0o600))
	r := start(t, fmt.Sprintf(`catalogue: %q
models: [{name: "m-*", provider: anthropic, api_base: %q, forward_auth: true}, {name: b, $chat}]
fallbacks: {"m-*": [b]}
`, path, seat.URL)+rest)
	r.a = seat
	return r
}

func (r *rig) askListed(model string, headers ...string) reply {
	client := withKey(r.client(standin.Messages), callersLogin)
	for i := 0; i < len(headers); i += 2 {
		client = client.With(headers[i], headers[i+1])
	}
	return r.send(client, standin.Prompt(model, "Hello."))
}

func TestEachModelOfAGlobHasItsOwnPrice(t *testing.T) {
	t.Parallel()
	const small = standin.DefaultInput + 100*standin.DefaultOutput
	r := listed(t, "agents: {capped: {daily_cap_usd: 100}}")
	equal(t, "the small one", r.askListed("m-small").record.Cost, small)
	equal(t, "the big one", r.askListed("m-big").record.Cost, 10*small)
	r.askListed("m-big-turbo").wantSeated("m-*", "")
	r.askListed("m-big-turbo", "X-Sanctum-Agent", "capped").wantSeated("b", "m-*=budget")
}

func TestASubscriptionPaysNoListPrice(t *testing.T) {
	t.Parallel()
	r := listed(t, "agents: {broke: {daily_cap_usd: 0}}")
	for _, model := range []string{"m-big", "m-unheard-of"} {
		got := r.askListed(model, "X-Sanctum-Agent", "broke", "Anthropic-Beta", "claude-code-20250219,oauth-2025-04-20").wantSeated("m-*", "")
		equal(t, "the cost with the flag", got.record.Cost, 0)
	}
	r.a.Play(say("hi").Header("Anthropic-Ratelimit-Unified-Status", "allowed"))
	equal(t, "the cost with quota headers", r.askListed("m-big").record.Cost, 0)
}

func TestAnAdvisorIsPricedAsItsOwnModel(t *testing.T) {
	t.Parallel()
	r := listed(t, "")
	r.a.Play(standin.Raw(200, "application/json", `{"type":"message","id":"m","role":"assistant","model":"m-small","content":[{"type":"text","text":"hi"}],"stop_reason":"end_turn",
		"usage":{"input_tokens":5,"output_tokens":1,"iterations":[{"type":"message","input_tokens":5,"output_tokens":1},
		{"type":"advisor_message","model":"m-big","input_tokens":300,"output_tokens":20}]}}`))
	equal(t, "cost", r.askListed("m-small").record.Cost, 105+3000+20_000)
}

func TestFailedWorkThatIsReportedIsCharged(t *testing.T) {
	t.Parallel()
	const billed = `{"error":{"code":502,"message":"Lost"},"usage":{"cost":0.25}}`
	for name, c := range map[string]struct {
		seat   string
		script standin.Script
		want   llm.Micros
	}{
		"a cost beside an HTTP error":     {"$chat" + priced, standin.Raw(502, "application/json", billed), 250_000},
		"a cost beside an error in a 200": {"$chat" + priced, standin.Raw(200, "text/event-stream", "data: "+billed+"\n\n"), 250_000},
		"the same with no price":          {"$chat", standin.Raw(502, "application/json", billed), 250_000},
		"input, and then nothing": {"$messages" + priced, standin.Raw(200, "text/event-stream",
			"event: message_start\n"+`data: {"type":"message_start","message":{"usage":{"input_tokens":9000,"output_tokens":1}}}`+"\n\n"), 9100},
	} {
		t.Run(name, func(t *testing.T) {
			r := start(t, ladder(c.seat))
			r.a.Play(c.script)
			r.send(r.chat, streamed(hello(), true))
			equal(t, "spent", r.totals().Spent, c.want)
		})
	}
}

func TestAClientThatLeavesPaysForEveryAnswer(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced))
	r.a.Lenient()
	r.a.Play(standin.Answer{Blocks: []standin.Block{standin.Text(tokens(500))}, NoUsage: true}.Script().HoldEnd(make(chan struct{})))
	conv := streamed(hello(), true)
	conv.Extra, conv.MaxTokens = map[string]int{"n": 16}, 500
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	response, err := r.chat.Open(ctx, conv)
	must(t, err)
	defer response.Body.Close()
	for seen, piece := "", make([]byte, 4096); !strings.Contains(seen, tokens(500)); {
		n, err := response.Body.Read(piece)
		must(t, err)
		seen += string(piece[:n])
	}
	leave()
	equal(t, "output", receive(t, r.latest).Usage.Output, 16*500)
}

func TestWhatTheBodyHidesIsReserved(t *testing.T) {
	t.Parallel()
	const rates = ", quirks: {stateless: false}, price: {input: 1, output: 100, service_tiers: {priority: 2}}"
	for _, c := range []struct {
		seat  string
		extra map[string]string
		want  llm.Micros
	}{
		{"", map[string]string{"previous_response_id": "resp_1"}, 200_000 + 1000},
		{", context_window: 5000", map[string]string{"previous_response_id": "resp_1"}, 5000 + 1000},
		{"", map[string]string{"service_tier": "priority"}, 2 * (100 + 1000)},
		{", extra_body: {service_tier: priority, max_output_tokens: 20}", map[string]string{}, 2 * (100 + 2000)},
	} {
		r := start(t, ladder("$responses"+rates+c.seat))
		r.a.Lenient()
		r.a.Play(standin.Hang())
		conv := standin.Prompt("a", tokens(96))
		conv.MaxTokens, conv.Extra = 10, c.extra
		r.sendAside(r.client(standin.Responses), conv)
		r.arrival(r.a, 1)
		equal(t, "reserved", r.totals().Reserved, c.want)
	}
}

func TestABackgroundRequestKeepsClearOfCaps(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$responses"+priced, "$responses")+"agents: {capped: {daily_cap_usd: 100}}")
	client, conv := r.client(standin.Responses), hello()
	conv.Extra = map[string]bool{"background": true}
	r.send(client, conv).wantSeated("a", "")
	r.send(client.With("X-Sanctum-Agent", "capped"), conv).wantSeated("b", "a=budget")
}

func TestASkipNamesTheSharedCap(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced+", monthly_cap_usd: 0.001", "$chat")+"teams: {web: {daily_cap_usd: 0.0005}}\nagents: {ann: {team: web}, bo: {team: web}}")
	for _, c := range [][2]string{{"ann", ""}, {"bo", "team web's daily cap of $0.000500"}, {"cy", ""}, {"di", "seat a's monthly cap of $0.0010"}} {
		rung := r.send(r.chat.With("X-Sanctum-Agent", c[0]), hello()).record.Rungs[0]
		equal(t, c[0]+" is skipped", rung.Reason == route.Budget, c[1] != "")
		contains(t, rung.Detail, c[1])
	}
}

// Seats here use all that a request allows, at the dearest rates, and none answers until the whole burst has been let in or turned away.
func TestNoMixOfRequestsAndFaultsPassesACapByMoreThanOne(t *testing.T) {
	t.Parallel()
	shared, run := setup{ledger: openLedger(t, t.TempDir())}, 0
	rapid.Check(t, func(t *rapid.T) {
		run++ // gives each case caps of its own
		limit := llm.Micros(rapid.IntRange(1, 60_000).Draw(t, "cap"))
		kind, name := oneOf(t, "kind", ledger.AgentCap, ledger.TeamCap, ledger.SeatCap), fmt.Sprint("n", run)
		capOf := map[ledger.Kind]string{kind: fmt.Sprintf("daily_cap_usd: %f", limit.USD())}
		r := shared.boot(t, fmt.Sprintf(`models:
  - {name: %[1]s, $%[2]s, price: {input: 1, output: 20, cache_write: 3, tiers: [{over: 500, input: 4, output: 50}]}, %[3]s}
  - {name: free, $chat}
fallbacks: {%[1]s: [free]}
teams: {%[1]s: {%[4]s}}
agents: {%[1]s: {team: %[1]s, %[5]s}}`, name, oneOf(t, "dialect", standin.Dialects()...), capOf[ledger.SeatCap], capOf[ledger.TeamCap], capOf[ledger.AgentCap]))

		var dearest llm.Micros
		for range 2 {
			gate, arrived := make(chan struct{}), make(chan struct{}, 8)
			r.b.Play(standin.Func(func(*standin.Request) standin.Script {
				arrived <- struct{}{}
				return say("free")
			}))
			var replies []func() reply
			for range rapid.IntRange(1, 4).Draw(t, "burst") {
				prompt, output := oneOf(t, "prompt", 20, 400, 900), oneOf(t, "output", 16, 100, 300)
				answer := standin.Answer{Blocks: []standin.Block{standin.Text(tokens(output))}, NoUsage: oneIn(t, 4, "no usage"), Usage: standin.Usage{Input: 1, CacheWrite: prompt, Output: output}}.Script()
				script := oneOf(t, "fault", answer, answer, answer, answer.Unfinished(), answer.ThenError(500, "Lost"), failWith(500), standin.Empty())
				r.a.Play(standin.Func(func(*standin.Request) standin.Script {
					arrived <- struct{}{}
					return script.After(gate)
				}))
				conv := streamed(standin.Prompt(name, tokens(prompt)), true)
				conv.MaxTokens = output
				replies = append(replies, r.sendAside(r.client(oneOf(t, "client", standin.Dialects()...)).With("X-Sanctum-Agent", name), conv))
				receive(t, arrived)
			}
			close(gate)
			for _, wait := range replies {
				dearest = max(dearest, wait().record.Rungs[0].Cost)
			}
		}
		balances, err := r.ledger.Balances(t.Context())
		must(t, err)
		if spent := balances[kind.ID(name)].Day; spent < dearest || spent >= limit+dearest {
			t.Fatalf("%d was spent under a cap of %d, and the dearest request cost %d", spent, limit, dearest)
		}
	})
}
