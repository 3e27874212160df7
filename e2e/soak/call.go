package main

import (
	"context"
	"fmt"
	"strconv"

	"proxyd/internal/standin"
)

// agentPrefix and a call's number make its agent's name, by which its record is found even if it got no reply.
const agentPrefix = "caller-"

// call is one request.
type call struct {
	number   int
	kind     *kind
	standins *standins
	client   standin.Client
	seat     standin.Dialect
	prompt   standin.Conversation
	chance   int // for the kind to choose by
	hangUp   context.CancelFunc
}

// deal draws call n from the deck, which is shuffled each time round.
func (r *run) deal(n int) *call {
	const modelsOfASeat = 32
	if n%deckSize == 0 {
		r.random.Shuffle(deckSize, func(i, j int) { r.deck[i], r.deck[j] = r.deck[j], r.deck[i] })
	}
	dialects := standin.Dialects()
	c := &call{number: n, kind: r.deck[n%deckSize], standins: r.standins, seat: dialects[r.random.IntN(len(dialects))], chance: r.random.Int()}
	c.client = standin.Client{Dialect: dialects[r.random.IntN(len(dialects))], URL: r.daemon.URL(), HTTP: r.http}.
		With("X-Sanctum-Agent", agentPrefix+strconv.Itoa(n)).
		With("X-Session-Id", strconv.Itoa(n))
	c.prompt = standin.Prompt(fmt.Sprintf("%s-%s-%d", c.kind.role, c.seat, r.random.IntN(modelsOfASeat)), c.cue())
	c.prompt.Stream = c.kind.streams || r.random.IntN(2) == 0
	return c
}

// cue ends the prompt and the answer, so that an answer which reaches the wrong client shows.
func (c *call) cue() string { return fmt.Sprintf("call %d.", c.number) }

func (c *call) String() string {
	return fmt.Sprintf("request %d (%s; %s client, %s seat, stream=%t)", c.number, c.kind.name, c.client.Dialect, c.seat, c.prompt.Stream)
}

func (c *call) make(ctx context.Context) error {
	ctx, c.hangUp = context.WithTimeout(ctx, patience)
	defer c.hangUp()
	c.standins.cues.Store(c.cue(), c)
	defer c.standins.cues.Delete(c.cue())
	return c.kind.client(ctx, c)
}
