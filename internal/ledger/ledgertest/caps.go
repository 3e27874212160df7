package ledgertest

import (
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

func monthlyReservations(t *testing.T, n *Node) {
	for i := range 2 {
		name := strconv.Itoa(i)
		a := Under(Capped(name, llm.NoCap), ledger.TeamCap, name, llm.NoCap)
		a.Caps[i].Monthly = 100
		n.Spend(a, 60)
		r := n.Hold(a, 40)
		Same(t, refusal(t, n, a).Period, ledger.Monthly)
		r.Release()
		Same(t, n.Balance(a.Caps[i].Kind, name), ledger.Balance{Day: 60, Month: 60})
		Same(t, n.Room(t.Context(), a), nil)
	}
}

func allOrNone(t *testing.T, n *Node) {
	for full := range 3 {
		name := strconv.Itoa(full)
		a := Under(Under(Capped(name, 1000), ledger.SeatCap, name, 1000), ledger.TeamCap, name, 1000)
		a.Caps[full].Daily = 100
		expect := func(want ledger.Balance) {
			t.Helper()
			for _, c := range a.Caps {
				Same(t, n.Balance(c.Kind, name), want)
			}
		}
		r := n.Hold(a, 100)
		Same(t, refusal(t, n, a), ledger.CapError{
			Kind: a.Caps[full].Kind, Name: name, Period: ledger.Daily, Limit: 100,
			Resets: time.Date(2031, time.March, 31, 0, 0, 0, 0, time.UTC),
		})
		expect(ledger.Balance{Reserved: 100})
		r.Settle(Usage(), 30)
		n.Hold(a, 500).Release()
		expect(ledger.Balance{Day: 30, Month: 30})
		n.Hold(a, 700)
		n.Restart()
		expect(ledger.Balance{Day: 100, Month: 100})
		Same(t, refusal(t, n, a).Kind, a.Caps[full].Kind)
	}
}

func lastToReset(t *testing.T, n *Node) {
	a := Under(Capped("a", 0), ledger.TeamCap, "t", llm.NoCap)
	a.Caps[1].Monthly = 0
	Same(t, refusal(t, n, a), ledger.CapError{
		Kind: ledger.TeamCap, Name: "t", Period: ledger.Monthly, Resets: time.Date(2031, time.April, 1, 0, 0, 0, 0, time.UTC),
	})
}

func kindsApart(t *testing.T, n *Node) {
	n.Spend(Under(Capped("a", llm.NoCap), ledger.TeamCap, "x", 100), 100)
	refusal(t, n, Under(Capped("b", llm.NoCap), ledger.TeamCap, "x", 100))
	n.Spend(Under(Capped("x", 100), ledger.SeatCap, "x", 100), 1)
	n.Spend(Capped(string(ledger.TeamCap.ID("x")), 100), 1)
	Same(t, n.Balance(ledger.TeamCap, "x").Day, 100)
}

func sharedBurst(t *testing.T, n *Node) {
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			a := Under(Under(Capped(strconv.Itoa(i), llm.NoCap), ledger.TeamCap, "t", 10_000), ledger.SeatCap, "paid", 1000)
			_, _ = n.Reserve(ledger.Hold{Account: a, Seat: "paid", Worst: 400})
		})
	}
	wg.Wait()
	Same(t, n.Balance(ledger.SeatCap, "paid").Reserved, 1200)
	Same(t, n.Balance(ledger.TeamCap, "t").Reserved, 1200)
}

func reportedOnce(t *testing.T, n *Node) {
	a := Under(Capped("a", 100), ledger.TeamCap, "t", 100)
	n.Spend(a, 5)
	n.Hold(a, 50)
	today, err := n.Today(t.Context())
	Same(t, err, nil)
	Same(t, today, map[string]ledger.Totals{"a": {Spent: 5, Reserved: 50, Requests: 1, Tokens: 100}})
	rows, err := n.Rows(t.Context(), n.Now(), n.Now())
	Same(t, err, nil)
	Same(t, len(rows), 1)
}

func lapseUnderEveryCap(t *testing.T, n *Node) {
	peer, other := n.Peer(), Under(Capped("b", llm.NoCap), ledger.TeamCap, "t", 100)
	await := func(want ledger.Balance) {
		t.Helper()
		Eventually(t, "both caps have the balance", func() bool {
			return peer.Balance(ledger.TeamCap, "t") == want && peer.Balance(ledger.AgentCap, "a") == want
		})
	}
	r := n.Hold(Under(Capped("a", llm.NoCap), ledger.TeamCap, "t", 100), 500)
	n.Advance(2 * time.Second)
	await(ledger.Balance{Reserved: 500})
	Eventually(t, "the reservation counts on the peer", func() bool { return atCap(peer, other) })
	peer.Advance(time.Minute)
	await(ledger.Balance{Day: 50, Month: 50})
	r.Settle(Usage(), 30)
	await(ledger.Balance{Day: 30, Month: 30})
}

func warningKind(t *testing.T, n *Node) {
	n.Spend(Under(Capped("a", 1000), ledger.TeamCap, "t", 100), 80)
	Same(t, n.Close(), nil)
	Same(t, []int{strings.Count(n.Logged(), "team=t period=daily"), strings.Count(n.Logged(), "agent=a")}, []int{1, 0})
}
