package conformance

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

func signedStep(signature string) si.Script {
	return si.Say(si.Reasoning("thought of "+signature, signature), si.Call("call_"+signature, "peek", "{}"))
}

// realSignatures leaves out the placeholder that Gemini takes for another model's call.
func realSignatures(r *si.Request) []string {
	return slices.DeleteFunc(r.Signatures(), func(s string) bool { return strings.HasPrefix(s, "skip") })
}

func TestSignedReasoningReturnsToItsIssuerAfterARestart(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		for _, stream := range []bool{false, true} {
			c := prompt("peek")
			c.Stream = stream
			for _, signature := range []string{"s-1", "s-2"} {
				p.seat.Play(signedStep(signature))
				reply := p.ask(c)
				same(t, "reasoning", reply.Reasoning(), "thought of "+signature)
				c = c.Then(reply, reply.Results("ok")...)
			}
			p.seat.Play(si.Say(si.Text("done")))
			restarted := newRig(t, p.Dialect, entry("main", p.seat.Dialect, p.seat.URL))
			same(t, "dropped", dropped(restarted.ask(c)), nil)
			same(t, "signatures", p.seat.Last().Signatures(), []string{"s-1", "s-2"})
			same(t, "text", p.seat.Last().Text(), "hi")
		}
		same(t, "refusals", p.seat.Refusals(), nil)
	})
}

func TestSignatureOfAFinalAnswerReturns(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		p.seat.Play(si.Say(si.Reasoning("hm", "s-1"), si.Text("the answer")))
		for _, c := range []si.Conversation{prompt(), streamed(prompt())} {
			p.ask(c.Then(p.ask(c), si.Text("more")))
			same(t, "signatures", p.seat.Last().Signatures(), []string{"s-1"})
			same(t, "text", p.seat.Last().Text(), "hi\nthe answer\nmore")
		}
	})
}

// The spare takes the first and third steps, with a banner on the first, and main the second and the last.
func TestConversationSurvivesChangesOfSeat(t *testing.T) {
	eachDialect(t, func(t *testing.T, client si.Dialect) {
		eachDialect(t, func(t *testing.T, first si.Dialect) {
			eachDialect(t, func(t *testing.T, second si.Dialect) {
				main, spare := startSeat(t, first), startSeat(t, second)
				r := newRig(t, client, entry("main", first, main.URL)+entry("spare", second, spare.URL)+"fallbacks: {main: [spare]}")
				c := streamed(prompt("peek"))
				for i, signature := range []string{"spare-1", "main-2", "spare-3", "main-4"} {
					spare.Play(signedStep(signature))
					main.Play([]si.Script{si.Status(http.StatusInternalServerError, ""), signedStep(signature)}[i%2])
					reply := r.ask(c)
					same(t, "seated", reply.Header.Get("X-Sanctum-Seated"), []string{"spare", "main"}[i%2])
					same(t, "banner", strings.HasPrefix(reply.Text(), "[sanctum-proxy] ROUTE "), i == 0)
					c = c.Then(reply, reply.Results("ok")...)
				}
				same(t, "results", len(main.Last().Blocks(si.KindResult)), 3)
				same(t, "text", []string{main.Last().Text(), spare.Last().Text()}, []string{"hi", "hi"})
				if first == client && second == client {
					return // neither's reasoning is sealed, so each refuses once and then gets none
				}
				same(t, "refusals", append(main.Refusals(), spare.Refusals()...), nil)
				same(t, "main's signatures", realSignatures(main.Last()), []string{"main-2"})
				same(t, "the spare's signatures", realSignatures(spare.Last()), []string{"spare-1"})
				lacks(t, main.Last().Body, "thought of spare")
				lacks(t, spare.Last().Body, "thought of main")
			})
		})
	})
}

func TestReasoningOfUnknownOriginCostsOneRetry(t *testing.T) {
	eachDialect(t, func(t *testing.T, d si.Dialect) {
		p, other := newPair(t, d, d), newPair(t, d, d)
		other.seat.Play(signedStep("elsewhere"))
		step := other.ask(prompt("peek"))
		same(t, "dropped", dropped(p.ask(prompt("peek").Then(step, step.Results("ok")...))), []string{"reasoning"})
		same(t, "requests", p.seat.Count(), 2)
	})
}

func TestTwoAccountsOfOneModelAreTwoIssuers(t *testing.T) {
	one, two := startSeat(t, si.Responses), startSeat(t, si.Responses)
	r := newRig(t, si.Messages, entry("main", si.Responses, one.URL, "api_model: m")+entry("other", si.Responses, two.URL, "api_model: m"))
	one.Play(signedStep("key-1"))
	step := r.ask(prompt("peek"))
	c := prompt("peek").Then(step, step.Results("ok")...)
	c.Model = "other"
	same(t, "dropped", dropped(r.ask(c)), []string{"reasoning"})
	same(t, "requests", two.Count(), 1)
}

func TestBudgetedThinkingIsTurnedOffInALoopThatLostItsSignature(t *testing.T) {
	p := newPair(t, si.Chat, si.Messages, "api_model: claude-sonnet-4-5")
	p.seat.Play(signedStep("s-1"))
	c := prompt("peek")
	c.Extra = map[string]any{"reasoning_effort": "high"}
	step := p.ask(c)
	p.ask(c.Then(step, step.Results("ok")...))
	same(t, "thinking, with the signature", at(t, p.seat.Last().Body, "thinking", "type"), "enabled")

	step.Blocks = step.Calls()
	same(t, "dropped", dropped(p.ask(c.Then(step, step.Results("ok")...))), []string{"thinking"})
	same(t, "thinking, without", at(t, p.seat.Last().Body, "thinking"), nil)
}

func TestSeatThatDemandsItsReasoningTextGetsOnlyItsOwn(t *testing.T) {
	eachDialect(t, func(t *testing.T, client si.Dialect) {
		p := newPair(t, client, si.Chat, "quirks: {reasoning_replay: reasoning_content}")
		p.seat.Play(si.Say(si.Reasoning("my own words", ""), si.Call("c1", "peek", "{}")))
		c := streamed(prompt("peek"))
		step := p.ask(c)
		p.ask(c.Then(step, step.Results("ok")...))
		same(t, "its own", at(t, p.seat.Last().Body, "messages", 1, "reasoning_content"), "my own words")
		same(t, "text", p.seat.Last().Text(), "hi")

		d := map[bool]si.Dialect{true: si.Responses, false: si.Messages}[client == si.Messages]
		other := startSeat(t, d, si.Reasoning("another's words", "s"), si.Call("c1", "peek", "{}"))
		step = newRig(t, client, entry("other", d, other.URL)+"model_aliases: {main: other}").ask(c)
		p.ask(c.Then(step, step.Results("ok")...))
		same(t, "another's", at(t, p.seat.Last().Body, "messages", 1, "reasoning_content"), "")
	})
}

// Claude Code ends its requests with a system message, and keeps what came of an answer that was cut.
func TestAnswerThatWasOnlyABannerOrAThoughtLeavesALegalHistory(t *testing.T) {
	banner, thought := si.Text("[sanctum-proxy] ROUTE main → spare (local · spare) · via [main✗http_500]\n\n"), si.Reasoning("hm", "")
	eachSeat(t, si.Messages, func(t *testing.T, p *pair) {
		for _, left := range [][]si.Block{{banner}, {thought}, {banner, thought}} {
			system := si.Turn{Role: si.RoleSystem, Blocks: []si.Block{si.Text("plum")}}
			p.ask(conversation(si.User(si.Text("hi")), system, si.Assistant(left...), si.User(si.Text("go on"))))
			holds(t, p.seat.Last().Text(), "plum")
			lacks(t, p.seat.Last().Body, "sanctum-proxy")
			p.ask(conversation(si.User(si.Text("hi")), si.Assistant(left...), si.User(si.Text("go on"))))
			same(t, "turns", len(p.seat.Last().Turns), 1)
		}
		same(t, "refusals", p.seat.Refusals(), nil)
	})
}
