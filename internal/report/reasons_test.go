package report

import (
	"strings"
	"testing"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/route"
)

func TestEveryReasonHasItsOwnWordsAndARemedy(t *testing.T) {
	told := map[string]string{}
	for _, reason := range []string{
		llm.HTTPReason(500), route.ForeignTools, route.ToolOwner, route.CannotCarry, route.Context, route.Private, route.NotAllowed,
		route.Budget, route.Cooling, route.Busy, route.NoKey,
		llm.ReasonConnect, llm.ReasonTimeout, llm.ReasonStreamError, llm.ReasonEmpty, llm.ReasonBadReply, llm.ReasonNoToolCall,
	} {
		rung := route.Rung{Reason: reason, Cause: llm.Unavailable, Until: time.Unix(0, 0)}
		text, remedy := Explain(rung), Remedy(rung)
		if other := told[text]; other != "" || text == "" || remedy == "" || strings.Contains(text+remedy, "{") {
			t.Errorf("%s (like %q): %q, %q", reason, other, text, remedy)
		}
		told[text] = reason
	}
}

func TestARungsFactsFillItsWords(t *testing.T) {
	until := time.Date(2026, 3, 1, 1, 2, 3, 0, time.FixedZone("east", 3600))
	for want, rung := range map[string]route.Rung{
		"|": {Cause: llm.Unavailable},
		"It answered 402: its account was out of credit.|Add credit":       {Reason: llm.HTTPReason(402), Status: 402, Cause: llm.NoCredit},
		"It was cooling until 00:02:03 UTC because it was rate-limited.|W": {Reason: route.Cooling, Until: until, Cause: llm.RateLimited},
		"It has a price, and x.|The budget resets at 2026-03-01 00:02 UTC": {Reason: route.Budget, Until: until, Detail: "x"},
		"It has a price, and y.|Bring the spend store back":                {Reason: route.Budget, Detail: "y"},
		"It took too long.|":        {Reason: llm.ReasonTimeout},
		"It has no key ({cause}).|": {Reason: route.NoKey, Detail: "{cause}"},
	} {
		if got := Explain(rung) + "|" + Remedy(rung); !strings.HasPrefix(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
