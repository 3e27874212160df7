package session

import (
	"strconv"
	"testing"

	"proxyd/internal/route"
)

func TestMadeUpSessionsPushOutOnlyTheirOwnAgents(t *testing.T) {
	var table Table
	count := func(s *Session) { s.Requests++ }
	table.Update(KeyOf("ann", "work"), count)
	for i := range 3 * mostSessions {
		table.Update(KeyOf("bo", strconv.Itoa(i)), count)
	}
	if s, _ := table.Get(KeyOf("ann", "work")); s.Requests != 1 || len(table.entries) != mostPerAgent+1 {
		t.Errorf("ann has %+v, among %d", s, len(table.entries))
	}
	for i := range 2 * mostSessions {
		table.Update(KeyOf(strconv.Itoa(i), "work"), count)
	}
	if len(table.entries) != mostSessions || len(table.byAgent) != mostSessions || table.all.Len() != mostSessions {
		t.Errorf("%d sessions of %d agents", len(table.entries), len(table.byAgent))
	}
}

func TestWhichTaskARequestJoins(t *testing.T) {
	var s Session
	for i, c := range []struct {
		kind         route.Kind
		fresh        bool
		prompt, want string
	}{
		{route.Main, true, "", "0"}, {route.Main, false, "", "0"}, {route.Subagent, true, "", "0"}, {route.Background, true, "", "0"},
		{route.Planning, true, "", "4"}, {route.Main, true, "p", "p"}, {route.Main, true, "p", "p"}, {route.Main, false, "q", "q"},
		{route.Subagent, false, "p", "p"}, {route.Compaction, false, "", "q"},
	} {
		if got := s.Join(&route.Facts{Kind: c.kind, Fresh: c.fresh}, c.prompt, strconv.Itoa(i)).ID; got != c.want {
			t.Errorf("request %d joined %q, want %q", i, got, c.want)
		}
	}
}

// BenchmarkAMillionSessions reports what the table holds at its fullest.
func BenchmarkAMillionSessions(b *testing.B) {
	for b.Loop() {
		var table Table
		for i := range 1_000_000 {
			table.Update(KeyOf(strconv.Itoa(i%50), strconv.Itoa(i)), func(s *Session) { s.Join(&route.Facts{Kind: route.Main}, "", "id") })
		}
		b.ReportMetric(float64(len(table.entries)), "sessions")
	}
}
