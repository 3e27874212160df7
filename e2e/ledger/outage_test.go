package ledger_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"proxyd/internal/ledger"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/llm"
	"proxyd/internal/ratelimit"
	"proxyd/internal/store"
)

// expectClosed checks that capped accounts are refused, and that the node says it is degraded.
func expectClosed(t *testing.T, n *lt.Node) {
	t.Helper()
	_, err := n.Reserve(ledger.Hold{Account: lt.Capped("a", 1000), Seat: "paid", Worst: 300})
	if !errors.Is(err, ledger.ErrUnavailable) {
		t.Fatalf("Reserve = %v", err)
	}
	lt.Eventually(t, "the node is degraded", func() bool { return n.Err() != nil })
}

func TestSpendDuringALossIsSettledOnReturn(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--appendonly", "yes", "--appendfsync", "always")
	n := lt.Start(t, s.options())
	n.Spend(lt.Capped("a", 1000), 1)
	inFlight := n.Hold(lt.Under(lt.Capped("a", 1000), ledger.TeamCap, "t", 1000), 500)
	s.kill()

	expectClosed(t, n)
	inFlight.Settle(lt.Usage(), 20)
	for range 1200 { // more than one merged batch holds
		n.Spend(lt.Capped("uncapped", llm.NoCap), 3)
	}
	n.Count(lt.Capped("a", 1000), "local", "", lt.Usage())
	limiter := ratelimit.New(n.Fleet)
	_, first := limiter.Allow("a", 1, n.Now())
	_, second := limiter.Allow("a", 1, n.Now())
	lt.Same(t, []bool{first, second}, []bool{true, false})
	n.Restart()
	expectClosed(t, n)

	s.start()
	lt.Eventually(t, "it recovers", func() bool { return n.Err() == nil })
	peer := n.Peer()
	lt.Same(t, peer.Totals("a"), ledger.Totals{Spent: 21, Requests: 3, Tokens: 300})
	lt.Same(t, peer.Balance(ledger.TeamCap, "t"), ledger.Balance{Day: 20, Month: 20})
	lt.Same(t, peer.Totals("uncapped"), ledger.Totals{Spent: 3600, Requests: 1200, Tokens: 120_000})
}

func TestOpenReservationsReturnToAnEmptyServer(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	n := lt.Start(t, s.options())
	r := n.Hold(lt.Capped("a", 1000), 500)
	s.kill()
	s.start()
	peer := n.Peer()
	peer.Await("a", ledger.Totals{Reserved: 500})
	r.Settle(lt.Usage(), 20)
	peer.Await("a", ledger.Totals{Spent: 20, Requests: 1, Tokens: 100})
}

func TestALostReplyChargesOnce(t *testing.T) {
	t.Parallel()
	for name, disk := range map[string]bool{"with a disk": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t)
			relay := startRelay(t, s)
			o := options(t, relay.url)
			if !disk {
				o.StateDir = filepath.Join(o.StateDir, "file")
				lt.Same(t, os.WriteFile(o.StateDir, nil, 0o600), nil)
			}
			n, peer := lt.Start(t, o), lt.Start(t, s.options())
			lt.Same(t, n.Err() == nil, disk)
			n.Spend(lt.Capped("b", 1000), 1) // the server now has the script, and runs it at the first asking
			r := n.Hold(lt.Capped("a", 1000), 500)

			relay.trigger.Store(new(":writer:"))
			r.Settle(lt.Usage(), 20)
			expectClosed(t, n)
			peer.Await("a", ledger.Totals{Spent: 20, Requests: 1, Tokens: 100})
			n.Spend(lt.Capped("a", llm.NoCap), 1)

			relay.mend()
			n.Await("a", ledger.Totals{Spent: 21, Requests: 2, Tokens: 200})
		})
	}
}

func TestAReservationWithALostReplyIsReleased(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	relay := startRelay(t, s)
	n, peer := lt.Start(t, options(t, relay.url)), lt.Start(t, s.options())
	n.Spend(lt.Capped("b", 1000), 1)

	relay.trigger.Store(new("paid"))
	expectClosed(t, n)
	peer.Await("a", ledger.Totals{Reserved: 300})
	relay.mend()
	peer.Await("a", ledger.Totals{})
}

func TestASilentServerStartsDegraded(t *testing.T) {
	t.Parallel()
	relay := startRelay(t, startServer(t))
	relay.deaf.Store(true)
	n := lt.Start(t, options(t, relay.url))
	expectClosed(t, n)
	n.Spend(lt.Capped("a", llm.NoCap), 1)
	lt.Same(t, n.Close(), nil)

	relay.mend()
	n.Restart()
	lt.Same(t, n.Totals("a").Spent, 1)
}

func TestRepeatedLossesUnderLoadChargeOnce(t *testing.T) {
	s := startServer(t)
	n := lt.Start(t, s.options())
	var settled atomic.Int64
	var stop atomic.Bool
	var wg sync.WaitGroup
	for _, limit := range []llm.Micros{llm.NoCap, llm.NoCap, 1e12, 1e12, 1e12, 1e12} {
		wg.Go(func() {
			for !stop.Load() {
				r, err := n.Reserve(ledger.Hold{Account: lt.Capped("a", limit), Seat: "paid", Worst: 50, Input: 7})
				if err != nil {
					time.Sleep(time.Millisecond)
					continue
				}
				r.Settle(lt.Usage(), 1)
				settled.Add(1)
			}
		})
	}
	for range 8 {
		lt.Eventually(t, "a loss is noticed", func() bool {
			s.do("CLIENT", "KILL", "TYPE", "normal")
			return n.Err() != nil
		})
		lt.Eventually(t, "the node recovers", func() bool { return n.Err() == nil })
	}
	stop.Store(true)
	wg.Wait()
	total := settled.Load()
	n.Peer().Await("a", ledger.Totals{Spent: llm.Micros(total), Requests: total, Tokens: 100 * total})
}

func TestAFullServerIsALostOne(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	n := lt.Start(t, s.options())
	r := n.Hold(lt.Capped("a", 1000), 500)
	s.do("CONFIG", "SET", "maxmemory", "1")
	r.Settle(lt.Usage(), 20)
	expectClosed(t, n)
	s.do("CONFIG", "SET", "maxmemory", "0")
	n.Await("a", ledger.Totals{Spent: 20, Requests: 1, Tokens: 100})
}

func TestAnEmptiedStoreIsToldOfAndRestored(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	n, a := lt.Start(t, s.options()), lt.Under(lt.Capped("a", 100), ledger.TeamCap, "t", 100)
	peer, stopped := n.Peer(), n.Peer()
	stopped.Spend(a, 3)
	lt.Same(t, stopped.Close(), nil)
	peer.Spend(a, 20)
	n.Spend(a, 100)
	for range 2 {
		s.do("FLUSHALL")
		if _, err := n.Reserve(ledger.Hold{Account: a, Seat: "paid"}); err == nil {
			t.Fatal("a spent cap opened when the store was emptied")
		}
		n.Await("a", ledger.Totals{Spent: 120, Requests: 2, Tokens: 200})
	}
	stopped.Restart()
	for _, node := range []*lt.Node{n, peer, stopped} {
		node.Await("a", ledger.Totals{Spent: 123, Requests: 3, Tokens: 300})
		lt.Same(t, node.Balance(ledger.TeamCap, "t"), ledger.Balance{Day: 123, Month: 123})
		if said := fmt.Sprint(node.Err(), node.Logged()); strings.Count(said, "was emptied") < 2 {
			t.Errorf("health and the log say %q", said)
		}
	}
	n.Advance(store.LossShownFor)
	lt.Same(t, n.Err(), nil)
	n.Restart()
	lt.Same(t, n.Err(), nil)
	lt.Same(t, n.Totals("a").Spent, 123)
}

func TestSpendIsNotCarriedToAnotherStore(t *testing.T) {
	t.Parallel()
	n := lt.Start(t, startServer(t).options())
	n.Spend(lt.Capped("a", 100), 5)
	n.Options.URL = startServer(t).options().URL
	n.Restart()
	lt.Same(t, n.Err(), nil)
	lt.Same(t, n.Totals("a"), ledger.Totals{})
}
