package conformance

import (
	"net/http"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

// tokens is text that is estimated at n tokens.
func tokens(n int) string { return strings.Repeat("abc ", n) }

func TestSmallSeatIsSkippedWithoutCooling(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		large := startSeat(t, p.seat.Dialect)
		r := newRig(t, p.Dialect, entry("main", p.seat.Dialect, p.seat.URL, "context_window: 2000")+
			entry("large", large.Dialect, large.URL, "context_window: 8000")+"fallbacks: {main: [large]}")
		for range 4 {
			holds(t, r.ask(si.Prompt("main", tokens(3000))).Header.Get("X-Sanctum-Route-Why"), "main=context")
		}
		same(t, "seated", r.ask(prompt()).Header.Get("X-Sanctum-Seated"), "main")
		same(t, "requests", p.seat.Count(), 1)
	})
}

func TestOverflowIsWordedAsTheClientsVendorWordsIt(t *testing.T) {
	wording := map[si.Dialect]string{
		si.Messages: "prompt is too long", si.Chat: "context_length_exceeded", si.Responses: "context_length_exceeded", si.Gemini: "input token count",
	}
	eachPair(t, func(t *testing.T, p *pair) {
		estimated := p.try(si.Prompt("main", tokens(3000)))
		same(t, "requests", p.seat.Count(), 0)
		p.seat.Play(si.Status(http.StatusBadRequest, wording[p.seat.Dialect]))
		for _, reply := range []*si.Reply{estimated, p.try(prompt())} {
			same(t, "status", reply.Status, http.StatusBadRequest)
			same(t, "violations", reply.Violations, nil)
			holds(t, reply.Raw, wording[p.Dialect])
		}
	}, "context_window: 2000")
}

func TestToolsAndOutputCountAgainstTheWindow(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		c := si.Prompt("main", tokens(5000))
		c.MaxTokens = 4000
		same(t, "dropped, with room for all", dropped(p.ask(c)), nil)

		c.Tools = []si.Tool{{Name: "peek", Description: tokens(2000)}}
		holds(t, p.ask(c).Header.Get("X-Sanctum-Dropped"), "max_tokens(4000->")
		if limit := p.seat.Last().MaxTokens; limit < 1024 || limit > 3000 {
			t.Errorf("the output limit is %d", limit)
		}

		c.Tools[0].Description = tokens(6000)
		holds(t, p.try(c).Header.Get("X-Sanctum-Route-Why"), "main=context")
	}, "context_window: 10000")
}
