package session

import (
	"runtime"
	"strconv"
	"strings"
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

func TestAMillionMadeUpSessionsFitInBoundedMemory(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	var table Table
	before := heap()
	for i := range 1_000_000 {
		id, agent := strconv.Itoa(i), strconv.Itoa(i%50)
		if i >= 1_000_000-mostSessions {
			agent = strings.TrimSpace(agent + strings.Repeat(" ", 4096))
		}
		table.Update(KeyOf(agent, id), func(s *Session) { s.Join(&route.Facts{Kind: route.Main}, "", id) })
	}
	if held := heap() - before; held > 32<<20 || len(table.entries) != mostSessions {
		t.Errorf("%d sessions hold %d bytes", len(table.entries), held)
	}
}
