package route

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"proxyd/internal/llm"
)

func TestSummary(t *testing.T) {
	skipped := Rung{Seat: "a", Reason: ForeignTools, Detail: "ipython"}
	for want, rec := range map[string]Record{
		"200 ann a → b via [a✗foreign_tools(ipython)] · 1.5s · ~10 in 2 out": {
			Status: 200, Agent: "ann", Requested: "a", Seated: "b", Rungs: []Rung{skipped, {Seat: "b"}}, DurationMS: 1500,
			Usage: llm.Usage{Input: 4, CacheRead: 6, Output: 2, Estimated: true},
		},
		"200 ann a → a · cut short: timeout · 0s": {
			Status: 200, Agent: "ann", Requested: "a", Seated: "a", Outcome: Cut, Rungs: []Rung{{Seat: "a", Reason: "timeout"}},
		},
		"499 ann a → none · cancelled · 0s":  {Status: 499, Agent: "ann", Requested: "a", Seated: None, Outcome: Cancelled, Rungs: []Rung{{Seat: "a"}}},
		`404 \x1b[2J x\ny refused: no\u202e`: {Status: 404, Agent: "\x1b[2J", Requested: "x\ny", Outcome: Refused, Problem: "no\u202e"},
	} {
		if got := rec.Summary(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestASeatsNameCannotForgeARung(t *testing.T) {
	rec, h := Record{Seated: "z", Rungs: []Rung{{Seat: "a > b; c=ok%", Reason: Busy}, {Seat: "z"}}}, http.Header{}
	rec.SetHeaders(h)
	if got := h.Get("X-Sanctum-Route-Chain") + " | " + h.Get("X-Sanctum-Route-Why"); got != "a %3E b; c=ok%25 > z | a > b%3B c%3Dok%25=busy" {
		t.Errorf("got %s", got)
	}
}

func TestALongChainIsShortenedAndStillEndsInItsSeat(t *testing.T) {
	rec, h := Record{Seated: "z", Rungs: append(slices.Repeat([]Rung{{Seat: "a-seat", Reason: Busy}}, 1000), Rung{Seat: "z"})}, http.Header{}
	rec.SetHeaders(h)
	if chain := h.Get("X-Sanctum-Route-Chain"); len(chain) > 2100 || !strings.HasSuffix(chain, " more > z") {
		t.Errorf("got %s", chain)
	}
}

func TestClipCutsBetweenCharacters(t *testing.T) {
	for limit := range 9 {
		if got := Clip("aé✗😀", limit); !utf8.ValidString(got) || len(got) > limit+len("…") || !strings.HasSuffix(got, "…") {
			t.Errorf("at %d: %q", limit, got)
		}
	}
}
