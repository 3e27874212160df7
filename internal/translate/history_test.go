package translate

import (
	"fmt"
	"regexp"
	"testing"

	"proxyd/internal/llm"
)

// withoutDigests shows each digest as #, followed by its place among the distinct ones.
func withoutDigests(text string) string {
	seen := map[string]int{}
	return regexp.MustCompile(`_[0-9a-f]{12}\b`).ReplaceAllStringFunc(text, func(digest string) string {
		if seen[digest] == 0 {
			seen[digest] = len(seen) + 1
		}
		return fmt.Sprint("#", seen[digest])
	})
}

func TestHistoryTakesThePlainForm(t *testing.T) {
	for name, c := range map[string]struct {
		history, want string
		quirks        llm.Quirks
	}{
		"neighbours merge":     {history: "S: a | S: b | U: c | U: d | A: | U: e", want: "prompt: a b | U: c d e"},
		"results come first":   {history: "U: a | A: call=1 call=2 | U: b result=2 | U: result=1", want: "U: a | A: call=1 call=2 | U: result=1(of-1) result=2(of-2) b"},
		"a call has no result": {history: "U: a | A: call=1", want: "U: a | A: call=1 | U: result=1(The call has no result.) [unanswered_call(given an error)]"},
		"a result has no call": {history: "U: result=9", want: "U: [Result of the earlier tool call 9] of-9 [unpaired_result(as text)]"},
		"ids are illegal or repeat": {history: "U: a | A: call=a.b call=a:b call=c | U: result=a:b result=a.b result=c | A: call=c | U: result=c",
			want: "U: a | A: call=a_b#1 call=a_b#2 call=c | U: result=a_b#1(of-a.b) result=a_b#2(of-a:b) result=c(of-c) | A: call=c#3 | U: result=c#3(of-c)"},
		"the assistant is first": {history: "A: a | U: b", want: "U: Begin. | A: a | U: b [first_user_turn(added)]"},
		"prefill":                {history: "U: a | A: b", want: "U: a | A: b"},
		"refused prefill": {history: "U: a | A: b", quirks: llm.Quirks{Refuses: []string{llm.RefusesPrefill}},
			want: "U: a | A: b | U: Continue from where you stopped. [prefill(as a request to continue)]"},
		"a later system message": {history: "U: a | S: b", want: `U: a [System message]\nb [system_message(as user text)]`},
		"one that the seat takes": {history: "U: a | A: call=1 | S: b | U: result=1", quirks: llm.Quirks{SystemAnywhere: true},
			want: "U: a | A: call=1 | U: result=1(of-1) | S: b"},
		"reasoning goes to its issuer":  {history: "U: a | A: think=main think=spare b | U: c", want: "U: a | A: think=hm{} b | U: c [reasoning]"},
		"reasoning that led to nothing": {history: "U: a | A: think=main | U: c", want: "U: a c [reasoning]"},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := rewrite(&llm.Request{Messages: turns(c.history)}, c.quirks)
			same(t, withoutDigests(got), c.want)
		})
	}
}

func TestResultsWithoutIDsPairByNameAndOrder(t *testing.T) {
	history := turns("U: a | A: call= call= call= | U: result=1 result=2 result=3")
	history[1].Parts[0].Name = str("g")
	for i, name := range []string{"f", "g", "f"} {
		history[2].Parts[i].ID, history[2].Parts[i].Name = nil, str(name)
	}
	got, _ := rewrite(&llm.Request{Messages: history}, llm.Quirks{})
	same(t, withoutDigests(got), "U: a | A: call=call#1 call=call#2 call=call#3 | U: result=call#1(of-2) result=call#2(of-1) result=call#3(of-3)")
}

func TestOnlyLeadingBannersAreRemoved(t *testing.T) {
	for text, want := range map[string]string{
		RouteBanner + `a → b\n\nwords`:                      `words`,
		RouteBanner + `a\n\n` + DegradedBanner + `b\n\n\nc`: `\nc`,
		`[sanctum-proxy] \u26a0 DEGRADED CONTEXT a\n\nb`:    `b`,
		RouteBanner + `trimmed by the client`:               ``,
		`see ` + RouteBanner + `a\n\nb`:                     `see ` + RouteBanner + `a\n\nb`,
	} {
		same(t, string(withoutBanners(str(text))), want)
	}
}

func TestTrim(t *testing.T) {
	const loop = "S: s | U: a | A: call=1 | U: result=1 | A: b | U: c | A: call=2 | U: result=2 | A: call=3 | U: result=3"
	for _, c := range []struct {
		history string
		excess  int64
		want    string
	}{
		{loop, 1, "prompt: s | U: a | A: b | U: c | A: call=2 | U: result=2(of-2) | A: call=3 | U: result=3(of-3)"},
		{loop, 25, "prompt: s | U: a c | A: call=3 | U: result=3(of-3)"},
		{loop, 1000, "no cut"},
		{"U: a | S: s | A: b | U: c", 1, "U: a c"},
		{"U: a", 1, "no cut"},
		{"A: a | A: b", 1, "no cut"},
	} {
		history, got := turns(c.history), "no cut"
		if cut, saved, ok := Trim(history, c.excess); ok {
			if got, _ = rewrite(&llm.Request{Messages: cut.apply(history)}, llm.Quirks{}); saved < c.excess {
				t.Errorf("it saves %d of %d", saved, c.excess)
			}
		}
		same(t, got, c.want)
	}
}
