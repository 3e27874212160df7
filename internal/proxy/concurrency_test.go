package proxy_test

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

const oneAtATime = "$chat, max_concurrency: 1"

// occupy holds a slot of seat a with a committed stream. The function that it returns lets that finish.
func (r *rig) occupy() func() {
	gate := make(chan struct{})
	r.a.Play(say("busy").HoldEnd(gate))
	response := r.open(r.chat, streamed(hello(), true))
	r.a.Play(say("from a"))
	return func() {
		close(gate)
		r.read(standin.Chat, response).wantSeated("a", "")
	}
}

func TestAFullSeatIsSkipped(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(oneAtATime, "$chat"))
	finish := r.occupy()
	r.ask().wantSeated("b", "a=busy")
	finish()
	r.ask().wantSeated("a", "")
}

func TestAFullSeatIsWaitedForWhenNothingElseIsLeft(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(oneAtATime, "$chat"))
	r.b.Play(failWith(500))
	finish := r.occupy()
	waiting := r.sendAside(r.chat, hello())
	r.arrival(r.b, 1)
	finish()
	got := waiting().wantSeated("a", "a=busy; b=http_500")
	equal(t, "text", got.Text(), "from a")
}

func TestASeatThatWasWaitedForIsJudgedByItsAnswer(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(oneAtATime, "$chat"))
	finish := r.occupy()
	r.a.Play(failWith(413))
	r.b.Play(failWith(413))
	waiting := r.sendAside(r.client(standin.Messages), hello())
	r.arrival(r.b, 1)
	finish()
	waiting().wantError(http.StatusBadRequest, "prompt is too long")
}

func TestALoneSeatNeverHasMoreThanItsLimit(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, max_concurrency: 2"))
	var crowded atomic.Bool
	r.a.Play(standin.Func(func(*standin.Request) standin.Script {
		crowded.CompareAndSwap(false, r.health("a").InFlight > 2)
		return say("one two three")
	}))
	var replies []func() reply
	for i := range 30 {
		replies = append(replies, r.sendAside(r.chat, streamed(hello(), i%2 == 0)))
	}
	for _, wait := range replies {
		wait().wantSeated("a", "")
	}
	equal(t, "over the limit", crowded.Load(), false)
}

func TestAWaiterThatLeavesDialsNothing(t *testing.T) {
	t.Parallel()
	r := impatient().start(t, ladder(oneAtATime))
	gate := make(chan struct{})
	r.a.Play(say("busy").After(gate))
	first := r.sendAside(r.chat, hello())
	r.arrival(r.a, 1)
	ctx, leave := context.WithCancel(t.Context())
	response, err := r.chat.Open(ctx, streamed(hello(), true))
	must(t, err)
	defer response.Body.Close()
	leave()
	r.awaitOutcome(route.Cancelled)
	close(gate)
	first().wantSeated("a", "")
	r.wantDials(1)
}

// An agent sends its next turn as soon as it has read the last event, whenever the seat closes.
func TestTheSlotIsFreeOnceTheClientHasTheEnding(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$messages, max_concurrency: 1", "$chat"))
	r.a.Play(say("one").HoldAt(1000, never()))
	response := r.open(r.client(standin.Messages), streamed(hello(), true))
	r.readUntil(response, "event: message_stop", 1)
	r.a.Play(say("two"))
	r.ask().wantSeated("a", "")
}
