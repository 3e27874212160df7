package journal_test

import (
	"strings"
	"testing"

	"proxyd/internal/journal"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

func TestJudgementsGoToTheSeatThatGaveTheAnswer(t *testing.T) {
	rec := &route.Record{Outcome: route.Answered, Seated: "c", Mended: []string{"text_call", "tool_name"}, Doubts: []string{"unknown_stop"}, Rungs: []route.Rung{
		{Seat: "a", Dialled: true, Reason: llm.ReasonLoop, Cause: llm.Fumbled}, {Seat: "b", Dialled: true, Reason: llm.ReasonConnect}, {Seat: "c", Dialled: true},
	}}
	var got []string
	for seat, judgement := range journal.Judgements(rec) {
		got = append(got, seat+" "+judgement)
	}
	if strings.Join(got, ", ") != "a judged, a flawed, c judged, c mended, c doubted" {
		t.Error(got)
	}
}
