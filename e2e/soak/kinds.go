package main

import (
	"net/http"
	"slices"
	"strings"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

// kind is a sort of request: what its two ends do, and what the daemon must make of it.
type kind struct {
	name    string
	share   int    // of the deck
	role    string // of the seat asked for
	streams bool   // always, and not half the time
	seat    func(*call) standin.Script
	client  behaviour
	outcome route.Outcome
}

// deckSize is the sum of the shares.
const deckSize = 1000

func kinds() []*kind {
	return []*kind{
		{name: "text", share: 388, role: lone, seat: answer, client: getsAnswer, outcome: route.Answered},
		{name: "tool call", share: 150, role: lone, seat: callTool, client: getsCall, outcome: route.Answered},
		{name: "400 KB prompt", share: 10, role: lone, seat: answer, client: sendsMuch, outcome: route.Answered},
		{name: "queued for a slot", share: 50, role: narrow, seat: answer, client: getsAnswer, outcome: route.Answered},
		{name: "past a bridge", share: 50, role: bridge, seat: invent, client: bringsOwnTool, outcome: route.Answered},
		{name: "flaky seat", share: 150, role: flaky, seat: failOrAnswer, client: getsAnswer, outcome: route.Answered},
		{name: "silent seat", share: 5, role: hasty, seat: staySilent, client: getsAnswer, outcome: route.Answered},
		{name: "slow reader", share: 20, role: lone, seat: answerAtLength, client: readsSlowly, outcome: route.Answered},
		{name: "slow upload", share: 10, role: lone, seat: answer, client: sendsSlowly, outcome: route.Answered},
		{name: "upload left unfinished", share: 5, role: lone, seat: invent, client: declaresMuch, outcome: route.Refused},
		{name: "endless reply", share: 1, role: endless, seat: invent, client: getsAnswer, outcome: route.Answered},
		{name: "no seat answers", share: 30, role: lone, seat: fail, client: getsError, outcome: route.Failed},
		{name: "cut after commit", share: 40, role: lone, streams: true, seat: breakOff, client: getsHalf, outcome: route.Cut},
		{name: "hang-up in the answer", share: 40, role: narrow, streams: true, seat: neverFinish, client: leavesMidway, outcome: route.Cancelled},
		{name: "reader that stops", share: 1, role: lone, streams: true, seat: overfill, client: stopsReading, outcome: route.Cancelled},
		{name: "hang-up before it", share: 30, role: narrow, seat: outlastCaller, client: leavesEarly, outcome: route.Cancelled},
		{name: "broken JSON", share: 20, role: lone, seat: invent, client: sendsHalf, outcome: route.Refused},
	}
}

func newDeck() (deck []*kind) {
	for _, k := range kinds() {
		deck = append(deck, slices.Repeat([]*kind{k}, k.share)...)
	}
	return deck
}

const (
	opening  = "Here is the answer to "
	toolName = "look_up"
)

func answer(c *call) standin.Script { return standin.Say(standin.Text(opening + c.cue())) }

func padding(size int) string {
	const word = 4 << 10
	return strings.Repeat(strings.Repeat("a", word-1)+" ", size/word)
}

func answerAtLength(c *call) standin.Script {
	return standin.Say(standin.Text(padding(16<<10) + opening + c.cue()))
}

// overfill says more than the system buffers, so that the daemon's writes block.
func overfill(*call) standin.Script {
	return standin.Say(standin.Text(padding(6 << 20))).HoldEnd(make(chan struct{}))
}

func arguments(c *call) string { return `{"cue":"` + c.cue() + `"}` }

func callTool(c *call) standin.Script {
	return standin.Say(standin.Call("call_1", toolName, arguments(c)))
}

// invent is for seats that must not be dialled: no client accepts it.
func invent(*call) standin.Script { return standin.Say(standin.Text("I made it all up.")) }

func fail(c *call) standin.Script {
	return pick(c.chance,
		standin.Status(http.StatusInternalServerError, ""),
		standin.Status(http.StatusServiceUnavailable, ""),
		standin.Status(http.StatusTooManyRequests, "").Header("Retry-After", "1"),
		standin.ErrorIn200(http.StatusServiceUnavailable, "Overloaded"),
		standin.Empty(),
		standin.Raw(http.StatusOK, "text/html", "<h1>Welcome</h1>"),
		answer(c).Cut(20),
	)
}

func failOrAnswer(c *call) standin.Script { return pick(c.chance, fail(c), answer(c)) }

func breakOff(c *call) standin.Script {
	return pick(c.chance, answer(c).Unfinished(), answer(c).ThenError(http.StatusInternalServerError, "Lost"))
}

func staySilent(*call) standin.Script { return standin.Hang() }

func neverFinish(c *call) standin.Script { return answer(c).HoldEnd(make(chan struct{})) }

// outlastCaller makes the client hang up at a known moment: when its request has reached the seat.
func outlastCaller(c *call) standin.Script {
	c.hangUp()
	return standin.Hang()
}

func pick(chance int, scripts ...standin.Script) standin.Script { return scripts[chance%len(scripts)] }
