package fleet

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/store"
)

// fakeServer applies each stamp once, as write.lua does.
type fakeServer struct {
	losesBatch, losesReply bool
	serials                map[string]int64
	spent                  map[ledger.CapID]llm.Micros
}

func newFakeServer() *fakeServer {
	return &fakeServer{serials: map[string]int64{}, spent: map[ledger.CapID]llm.Micros{}}
}

func (s *fakeServer) apply(st stamp, b *ledger.Batch) error {
	if !s.losesBatch && st.serial > s.serials[st.writer] {
		s.serials[st.writer] = st.serial
		for l, t := range b.Lines {
			s.spent[l.Cap] += t.Cost
		}
	}
	if s.losesBatch || s.losesReply {
		return errors.New("no answer")
	}
	return nil
}

func openOutbox(t *testing.T, dir string) *outbox {
	o := &outbox{stateDir: dir, next: newStamp(), health: store.Health{Log: slog.New(slog.DiscardHandler)}}
	_ = o.MaintainOutbox() // some cases have no disk
	t.Cleanup(func() { _ = o.Close() })
	return o
}

func charged(cost llm.Micros, caps ...ledger.CapID) *ledger.Batch {
	b := ledger.NewBatch()
	for _, id := range caps {
		b.Lines.Add(ledger.Line{Day: "2031-03-30", Cap: id}, ledger.Tally{Cost: cost, Requests: 1})
	}
	return b
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

func TestAnUnacknowledgedBatchIsAppliedOnce(t *testing.T) {
	team := ledger.TeamCap.ID("t")
	for _, lost := range []string{"batch", "reply"} {
		for _, then := range []string{"running on", "a restart", "no disk"} {
			t.Run("lost "+lost+" and "+then, func(t *testing.T) {
				dir := filepath.Join(t.TempDir(), "state")
				if then == "no disk" {
					same(t, os.WriteFile(dir, nil, 0o600), nil)
				}
				o, server := openOutbox(t, dir), newFakeServer()
				same(t, o.send(server.apply, charged(1, "a")), nil)
				server.losesBatch, server.losesReply = lost == "batch", lost == "reply"
				same(t, o.send(server.apply, charged(20, "a")) != nil, true)
				same(t, o.send(server.apply, charged(300, "a", team)) != nil, true)
				same(t, o.drain(server.apply) != nil, true)
				if then == "a restart" { // with no Close, as after a kill
					o = openOutbox(t, dir)
				}
				server.losesBatch, server.losesReply = false, false
				same(t, o.send(server.apply, charged(4000, "a")), nil)
				same(t, o.drain(server.apply), nil)
				same(t, server.spent, map[ledger.CapID]llm.Micros{"a": 4321, team: 300})
				server.losesBatch = true
				same(t, o.drain(server.apply), nil) // nothing is left to send
			})
		}
	}
}

func TestQueuedBatchesAreAppliedOnce(t *testing.T) {
	o, server, team := openOutbox(t, t.TempDir()), newFakeServer(), ledger.TeamCap.ID("t")
	for range mergeAtOnce + 1 {
		same(t, o.Queue(charged(1, "a")), nil)
	}
	same(t, o.Queue(charged(1000, "a", team)), nil)
	var forOlderProcesses int
	same(t, o.file.QueryRow(`SELECT count(*) FROM outbox`).Scan(&forOlderProcesses), nil)
	same(t, forOlderProcesses, mergeAtOnce+1)

	server.losesReply = true
	same(t, o.drain(server.apply) != nil, true)
	server.losesReply = false
	same(t, o.drain(server.apply), nil)
	same(t, server.spent, map[ledger.CapID]llm.Micros{"a": 1000 + mergeAtOnce + 1, team: 1000})
}

func TestTheReleasesOutboxIsSent(t *testing.T) {
	o, server := openOutbox(t, t.TempDir()), newFakeServer()
	_, err := o.file.Exec(`INSERT INTO outbox VALUES (1, 'W', 3, ?1), (2, '', 0, ?1)`,
		`{"charges":[{"line":["2031-03-30","a","a","paid"],"tally":{"cost":7,"requests":1}}],"closed":null}`)
	same(t, err, nil)
	same(t, o.drain(server.apply), nil)
	same(t, server.spent, map[ledger.CapID]llm.Micros{"a": 14})
}
