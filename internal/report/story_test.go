package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

func diverted() *route.Record {
	return &route.Record{
		ID: "node-1", Agent: "prime", Requested: "a", Resolved: "a", Seated: "b", Diverted: true, Outcome: route.Answered,
		Rungs: []route.Rung{{Seat: "a", Reason: route.ForeignTools, Detail: "ipython"}, {Seat: "b", Dialled: true}},
	}
}

func TestEveryEndingHasItsHeadlineAndFates(t *testing.T) {
	for want, change := range map[string]func(*route.Record){
		"diverted: prime asked for a, and b answered instead. skipped seated": func(*route.Record) {},
		"answered: A caller asked for a, and b answered. skipped seated":      func(r *route.Record) { r.Agent, r.Diverted = "unknown", false },
		"cut: prime asked for a. b began to answer, then failed. skipped failed": func(r *route.Record) {
			r.Outcome, r.Rungs[1].Reason = route.Cut, llm.ReasonStreamError
		},
		"failed: prime asked for a, and no seat answered. skipped failed": func(r *route.Record) {
			r.Outcome, r.Seated, r.Rungs[1].Reason = route.Failed, route.None, llm.ReasonConnect
		},
		"failed: prime asked for a, and no seat could take it. None was dialled. skipped": func(r *route.Record) {
			r.Outcome, r.Seated, r.Rungs = route.Failed, route.None, r.Rungs[:1]
		},
		"cancelled: prime asked for a, and left before the answer was complete. skipped abandoned": func(r *route.Record) {
			r.Outcome, r.Seated = route.Cancelled, route.None
		},
		"refused: prime sent a request, and was turned away before any seat was tried.": func(r *route.Record) {
			r.Outcome, r.Requested, r.Rungs = route.Refused, "", nil
		},
		"diverted: A request for a would be diverted: b would be seated. skipped seated": func(r *route.Record) { r.ID, r.Outcome = "", "" },
		"failed: No seat would take a request for a. skipped": func(r *route.Record) {
			r.ID, r.Outcome, r.Seated, r.Rungs = "", "", route.None, r.Rungs[:1]
		},
	} {
		rec := diverted()
		change(rec)
		story := Tell(rec)
		got := story.Verdict + ": " + story.Headline
		for _, rung := range story.Rungs {
			got += " " + string(rung.Fate)
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAHeadlineNamesTheRule(t *testing.T) {
	const ruled = "A request for big would go to small, by the rule chores"
	for want, rec := range map[string]route.Record{
		ruled + ".":                          {Seated: "small"},
		ruled + ": small-2 would be seated.": {Seated: "small-2"},
		ruled + ", and be diverted from there: spare would be seated.":                             {Seated: "spare", Diverted: true},
		ruled + ", and no seat there would take it.":                                               {Seated: route.None},
		"A caller asked for big, which the rule chores sent to small, and spare answered instead.": {ID: "node-1", Seated: "spare", Diverted: true},
	} {
		rec.Requested, rec.Rule, rec.Resolved = "big", "chores", "small"
		if got := Tell(&rec).Headline; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestARemedyIsGivenOnceAndNamesItsSeats(t *testing.T) {
	rec := diverted()
	rec.Rungs = []route.Rung{
		{Seat: "a", Reason: route.Busy}, {Seat: "c", Reason: route.NoKey}, {Seat: "d", Reason: route.Busy}, {Seat: "a", Reason: route.Busy},
		{Seat: "b", Dialled: true},
	}
	want := []Advice{{[]string{"a", "d"}, Remedy(rec.Rungs[0])}, {[]string{"c"}, Remedy(rec.Rungs[1])}}
	if diff := cmp.Diff(want, Tell(rec).Remedies); diff != "" {
		t.Error(diff)
	}
}

func TestARemedyAboutAnAddressGivesIt(t *testing.T) {
	cfg, err := config.Parse("config.yaml", []byte(`models:
  - {name: a, provider: local, api_base: "localhost:8099/v1?key=hush"}
  - {name: b, provider: local, api_base: "localhost:8080"}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, rung := range []route.Rung{
		{Reason: llm.ReasonConnect}, {Reason: llm.ReasonBadReply}, {Reason: llm.HTTPReason(404), Cause: llm.NoModel}, {Reason: llm.HTTPReason(301), Cause: llm.Redirected},
	} {
		rec := diverted()
		rec.Rungs = []route.Rung{rung, rung, {Seat: "b", Reason: route.Busy}}
		rec.Rungs[0].Seat, rec.Rungs[1].Seat = "a", "since-removed"
		want := []Advice{
			{[]string{"a", "since-removed"}, Remedy(rung) + " The config has a at http://localhost:8099/v1."},
			{[]string{"b"}, Remedy(rec.Rungs[2])},
		}
		if diff := cmp.Diff(want, Tell(rec).WithAddresses(cfg).Remedies); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAFallbackIsAdvisedOnlyWhereNoneServed(t *testing.T) {
	rec := diverted()
	if text := Tell(rec).Remedies[0].Text; !strings.Contains(text, "ask for b by name") || strings.Contains(text, "fallbacks") {
		t.Errorf("after a divert: %s", text)
	}
	rec.Outcome, rec.Seated, rec.Rungs = route.Failed, route.None, rec.Rungs[:1]
	if text := Tell(rec).Remedies[0].Text; !strings.Contains(text, "fallbacks") {
		t.Errorf("after a failure: %s", text)
	}
}
