package ledgertest

import (
	"errors"
	"sync"
	"testing"
	"time"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

func atCap(n *Node, a ledger.Account) bool {
	_, capped := errors.AsType[*ledger.CapError](n.Room(n.t.Context(), a))
	return capped
}

func twoNodes(t *testing.T, n *Node) {
	a, nodes := Capped("a", 4000), []*Node{n, n.Peer()}
	var held []*ledger.Reservation
	for i := range 400 {
		held = append(held, nodes[i%2].Hold(a, 1))
	}
	var wg sync.WaitGroup
	for _, r := range held {
		wg.Go(func() { r.Settle(Usage(), 10) })
	}
	wg.Wait()
	for _, node := range nodes {
		node.Await("a", ledger.Totals{Spent: 4000, Requests: 400, Tokens: 40_000})
		Eventually(t, "the cap counts both nodes", func() bool { return atCap(node, a) })
	}
}

// abandoned leaves n with a reservation of 500 that peer has taken for a dead node's.
func abandoned(t *testing.T, n *Node) (r *ledger.Reservation, peer *Node) {
	peer = n.Peer()
	r = n.Hold(Capped("a", 100), 500)
	n.Advance(2 * time.Second)
	Eventually(t, "the reservation counts on the peer", func() bool { return atCap(peer, Capped("a", 100)) })
	peer.Advance(time.Minute)
	peer.Await("a", ledger.Totals{Spent: 50, Requests: 1, Tokens: 7})
	return r, peer
}

func expiry(t *testing.T, n *Node) {
	r, peer := abandoned(t, n)
	Eventually(t, "only the input counts", func() bool { return !atCap(peer, Capped("a", 51)) })
	refusal(t, peer, Capped("a", 50))
	rows, err := peer.Rows(t.Context(), peer.Now(), peer.Now())
	Same(t, err, nil)
	Same(t, rows[0].Tally, ledger.Tally{Input: 7, Cost: 50, Requests: 1, Estimated: 1})

	r.Settle(Usage(), 30)
	Same(t, peer.Totals("a"), ledger.Totals{Spent: 30, Requests: 1, Tokens: 100})
	Eventually(t, "the estimate no longer counts", func() bool { return !atCap(n, Capped("a", 31)) })
}

func revival(t *testing.T, n *Node) {
	r, peer := abandoned(t, n)
	n.Advance(time.Minute)
	peer.Await("a", ledger.Totals{Reserved: 500})
	r.Release()
	Same(t, peer.Totals("a"), ledger.Totals{})
}

func renewal(t *testing.T, n *Node) {
	dead, judge := n.Peer(), n.Peer()
	n.Hold(Capped("alive", llm.NoCap), 500)
	dead.Hold(Capped("dead", llm.NoCap), 500)
	n.Advance(2 * time.Second)
	dead.Advance(2 * time.Second)
	judge.Await("alive", ledger.Totals{Reserved: 500})
	judge.Await("dead", ledger.Totals{Reserved: 500})

	n.Hold(Capped("marker", llm.NoCap), 1) // is stored in the same batch as the renewal
	n.Advance(10 * time.Second)
	judge.Await("marker", ledger.Totals{Reserved: 1})
	judge.Advance(20 * time.Second)
	judge.Await("dead", ledger.Totals{Spent: 50, Requests: 1, Tokens: 7})
	Same(t, judge.Totals("alive"), ledger.Totals{Reserved: 500})
}

func reader(t *testing.T, n *Node) {
	read := func(later time.Duration) (ledger.Totals, error) {
		o := n.Options
		o.Now = func() time.Time { return n.Now().Add(later) }
		r, err := fleet.OpenReader(o)
		Same(t, err, nil)
		defer func() { Same(t, r.Close(), nil) }()
		today, err := r.Today(t.Context())
		Same(t, err, nil)
		return today["a"], r.Room(t.Context(), Capped("a", 100))
	}
	n.Spend(Capped("a", 100), 5)
	n.Count(Capped("a", 100), "local", "", Usage())
	n.Hold(Capped("a", 100), 500)
	n.Advance(2 * time.Second)
	open := ledger.Totals{Spent: 5, Reserved: 500, Requests: 2, Tokens: 200}
	Eventually(t, "the reader sees the reservation", func() bool {
		got, room := read(0)
		return got == open && room != nil
	})

	expired := ledger.Totals{Spent: 55, Requests: 3, Tokens: 207}
	got, room := read(time.Minute)
	Same(t, got, expired)
	Same(t, room, nil)
	Same(t, n.Totals("a"), open)

	Same(t, n.Close(), nil)
	got, _ = read(0)
	Same(t, got, expired)
}

// takeover has two processes on one state directory, the first only finishing what it began.
func takeover(t *testing.T, old *Node) {
	a := Under(Capped("a", 1000), ledger.TeamCap, "t", 1000)
	draining := old.Hold(a, 500)
	old.Advance(2 * time.Second)
	successor := Start(t, old.Options)
	successor.Await("a", ledger.Totals{Reserved: 500})
	successor.Spend(a, 7)
	draining.Settle(Usage(), 30)
	Same(t, old.Close(), nil)
	successor.Spend(a, 1)
	successor.Await("a", ledger.Totals{Spent: 38, Requests: 3, Tokens: 300})
	Eventually(t, "the team's cap counts both", func() bool {
		return atCap(successor, Under(Capped("b", 1000), ledger.TeamCap, "t", 38)) && !atCap(successor, Under(Capped("b", 1000), ledger.TeamCap, "t", 39))
	})
}
