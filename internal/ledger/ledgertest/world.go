// Package ledgertest is the contract that a ledger keeps on every store.
package ledgertest

import (
	"bytes"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// Store makes an empty store, and returns the options of a node that uses it. With no URL, that is the file.
type Store func(testing.TB) fleet.Options

// open wires a ledger as the daemon does. The fleet is nil on one machine.
func open(o fleet.Options) (l *ledger.Ledger, f *fleet.Fleet, err error) {
	var shared ledger.Shared
	if o.URL != "" {
		if f, err = fleet.Join(o); err != nil {
			return nil, nil, err
		}
		shared = f.Spend()
	}
	l, err = ledger.Open(ledger.Options{StateDir: o.StateDir, Shared: shared, Log: o.Log, Now: o.Now})
	return l, f, err
}

// Node is a ledger whose clock stands still until it is moved. To a node whose clock has moved on,
// one whose clock has not is dead: it renews nothing.
type Node struct {
	*ledger.Ledger
	Fleet   *fleet.Fleet // nil on one machine
	Options fleet.Options

	t     testing.TB
	clock *atomic.Int64
	log   *transcript
}

// Start opens a node at noon on 30 March 2031, and closes it when the test ends.
func Start(t testing.TB, o fleet.Options) *Node {
	t.Helper()
	n := &Node{t: t, clock: &atomic.Int64{}, log: &transcript{}}
	n.clock.Store(time.Date(2031, time.March, 30, 12, 0, 0, 0, time.UTC).UnixNano())
	o.Now, o.Log = n.Now, slog.New(slog.NewTextHandler(n.log, nil))
	n.Options = o
	n.open()
	t.Cleanup(func() { _ = n.Close() })
	return n
}

func (n *Node) open() {
	n.t.Helper()
	var err error
	if n.Ledger, n.Fleet, err = open(n.Options); err != nil {
		n.t.Fatal(err)
	}
}

// Close closes the ledger, and leaves the fleet.
func (n *Node) Close() error {
	if n.Fleet != nil {
		defer n.Fleet.Close()
	}
	return n.Ledger.Close()
}

// Peer starts another node on the same store.
func (n *Node) Peer() *Node {
	n.t.Helper()
	o := n.Options
	if o.URL != "" {
		o.StateDir = n.t.TempDir()
	}
	return Start(n.t, o)
}

// Restart closes the ledger and opens it again.
func (n *Node) Restart() {
	n.t.Helper()
	if err := n.Close(); err != nil {
		n.t.Fatal(err)
	}
	n.open()
}

// Now is the node's time, in a zone where it is already tomorrow.
func (n *Node) Now() time.Time { return time.Unix(0, n.clock.Load()).In(time.FixedZone("", 13*60*60)) }

// Advance moves the node's clock.
func (n *Node) Advance(d time.Duration) { n.clock.Add(int64(d)) }

// Logged is all that the node has logged.
func (n *Node) Logged() string { return n.log.String() }

// Hold reserves worst for a, of which a tenth is input, and fails the test if it cannot.
func (n *Node) Hold(a ledger.Account, worst llm.Micros) *ledger.Reservation {
	n.t.Helper()
	r, err := n.Reserve(ledger.Hold{Account: a, Seat: "paid", Worst: worst, Input: worst / 10, InputTokens: 7})
	if err != nil {
		n.t.Fatalf("Reserve: %v", err)
	}
	return r
}

// Spend reserves and settles cost, with Usage.
func (n *Node) Spend(a ledger.Account, cost llm.Micros) {
	n.t.Helper()
	n.Hold(a, cost).Settle(Usage(), cost)
}

// Totals is an agent's day.
func (n *Node) Totals(agent string) ledger.Totals {
	n.t.Helper()
	today, err := n.Today(n.t.Context())
	if err != nil {
		n.t.Fatalf("Today: %v", err)
	}
	return today[agent]
}

// Await waits until the node sees the given totals.
func (n *Node) Await(agent string, want ledger.Totals) {
	n.t.Helper()
	var got map[string]ledger.Totals
	var err error
	if !within(func() bool {
		got, err = n.Today(n.t.Context())
		return err == nil && got[agent] == want
	}) {
		n.t.Fatalf("%s has %+v (%v), want %+v", agent, got[agent], err, want)
	}
}

// Usage is 100 tokens over the four buckets.
func Usage() llm.Usage { return llm.Usage{Input: 10, CacheRead: 20, CacheWrite: 30, Output: 40} }

// Capped is a listed agent with a daily cap, which may be llm.NoCap.
func Capped(agent string, daily llm.Micros) ledger.Account {
	return ledger.Account{Agent: agent, Caps: []ledger.Cap{{Kind: ledger.AgentCap, Name: agent, Daily: daily, Monthly: llm.NoCap}}}
}

// Under is a with one more daily cap, which may be llm.NoCap.
func Under(a ledger.Account, kind ledger.Kind, name string, daily llm.Micros) ledger.Account {
	a.Caps = append(slices.Clone(a.Caps), ledger.Cap{Kind: kind, Name: name, Daily: daily, Monthly: llm.NoCap})
	return a
}

// Balance is what counts against a cap.
func (n *Node) Balance(kind ledger.Kind, name string) ledger.Balance {
	n.t.Helper()
	balances, err := n.Balances(n.t.Context())
	if err != nil {
		n.t.Fatalf("Balances: %v", err)
	}
	return balances[kind.ID(name)]
}

// Eventually waits for something that a ledger does in the background.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	if !within(holds) {
		t.Fatalf("never saw that %s", what)
	}
}

func within(holds func() bool) bool {
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// Same fails the test unless got equals want.
func Same[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got)\n%s", diff)
	}
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (w *transcript) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func (w *transcript) String() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.String()
}
