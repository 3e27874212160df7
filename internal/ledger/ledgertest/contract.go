package ledgertest

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"proxyd/internal/ledger"
	"proxyd/internal/llm"
)

// Run checks the whole contract, each case on a store of its own.
func Run(t *testing.T, store Store) {
	for name, check := range map[string]func(*testing.T, *Node){
		"a reservation settles once":              settlesOnce,
		"a release leaves nothing":                releaseLeavesNothing,
		"a burst overshoots by one at most":       burst,
		"caps turn with the day and the month":    periods,
		"a cap of zero is a cap":                  zeroCap,
		"unlisted agents share a cap":             unlistedAgents,
		"spend survives a restart":                restart,
		"rows are by day, agent and seat":         rows,
		"rows tell models apart":                  models,
		"a successor waits for a draining daemon": takeover,
		"names are bounded":                       boundedNames,
		"wild figures are bounded":                wildFigures,
		"a warning comes once a period":           warnsOnce,
		"a monthly cap counts reservations":       monthlyReservations,
		"a hold takes all its caps or none":       allOrNone,
		"a refusal names the last cap to reset":   lastToReset,
		"kinds keep their names apart":            kindsApart,
		"a burst overshoots no shared cap":        sharedBurst,
		"further caps add nothing to reports":     reportedOnce,
		"a lapse and its refund reach every cap":  lapseUnderEveryCap,
		"a warning names the cap's kind":          warningKind,
		"two nodes lose nothing":                  twoNodes,
		"a dead node's reservation expires":       expiry,
		"a node taken for dead is put right":      revival,
		"an open reservation is renewed":          renewal,
		"a reader sees all and changes nothing":   reader,
		"a kill loses nothing that was confirmed": kill,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			check(t, Start(t, store(t)))
		})
	}
}

// refusal is the error with which both Room and Reserve refuse a.
func refusal(t *testing.T, n *Node, a ledger.Account) ledger.CapError {
	t.Helper()
	_, err := n.Reserve(ledger.Hold{Account: a, Seat: "paid", Worst: 1})
	var reserve, room *ledger.CapError
	if !errors.As(err, &reserve) || !errors.As(n.Room(t.Context(), a), &room) {
		t.Fatalf("Reserve = %v and Room = %v, want both at the cap", err, n.Room(t.Context(), a))
	}
	Same(t, room, reserve)
	return *reserve
}

func settlesOnce(t *testing.T, n *Node) {
	for _, a := range []ledger.Account{Capped("capped", 1000), Capped("free", llm.NoCap)} {
		r, err := n.Reserve(ledger.Hold{Account: a, Seat: "paid", Worst: 500})
		Same(t, err, nil)
		Same(t, n.Totals(a.Agent), ledger.Totals{Reserved: 500})
		r.Settle(Usage(), 120)
		r.Settle(Usage(), 120)
		r.Release()
		Same(t, n.Totals(a.Agent), ledger.Totals{Spent: 120, Requests: 1, Tokens: 100})
	}
}

func releaseLeavesNothing(t *testing.T, n *Node) {
	a := Capped("a", 100)
	r := n.Hold(a, 500)
	refusal(t, n, a)
	r.Release()
	r.Settle(Usage(), 120)
	Same(t, n.Room(t.Context(), a), nil)
	Same(t, n.Totals("a"), ledger.Totals{})
}

func burst(t *testing.T, n *Node) {
	var wg sync.WaitGroup
	for range 20 {
		wg.Go(func() {
			_, _ = n.Reserve(ledger.Hold{Account: Capped("a", 1_000_000), Seat: "paid", Worst: 400_000})
		})
	}
	wg.Wait()
	Same(t, n.Totals("a"), ledger.Totals{Reserved: 3 * 400_000})
}

func periods(t *testing.T, n *Node) {
	a := Capped("a", 100)
	a.Caps[0].Monthly = 150
	april := time.Date(2031, time.April, 1, 0, 0, 0, 0, time.UTC)
	n.Spend(a, 99)
	late := n.Hold(a, 1)
	Same(t, refusal(t, n, a), ledger.CapError{Kind: ledger.AgentCap, Name: "a", Period: ledger.Daily, Limit: 100, Resets: april.AddDate(0, 0, -1)})

	n.Advance(12 * time.Hour)
	late.Settle(Usage(), 1)
	n.Spend(a, 50)
	Same(t, n.Totals("a").Spent, 51)
	Same(t, refusal(t, n, a), ledger.CapError{Kind: ledger.AgentCap, Name: "a", Period: ledger.Monthly, Limit: 150, Resets: april})

	n.Advance(24 * time.Hour)
	n.Spend(a, 5)
	balances, err := n.Balances(t.Context())
	Same(t, err, nil)
	Same(t, balances, map[ledger.CapID]ledger.Balance{"a": {Day: 5, Month: 5}})
}

func zeroCap(t *testing.T, n *Node) {
	Same(t, refusal(t, n, Capped("a", 0)).Limit, 0)
	n.Count(Capped("a", 0), "local", "", Usage())
	Same(t, n.Totals("a"), ledger.Totals{Requests: 1, Tokens: 100})
}

func unlisted(agent string, daily llm.Micros) ledger.Account {
	a := Capped("default", daily)
	a.Agent = agent
	return a
}

func unlistedAgents(t *testing.T, n *Node) {
	n.Spend(unlisted("x", 100), 60)
	n.Hold(unlisted("y", 100), 40)
	refusal(t, n, unlisted("z", 100))
	n.Spend(Capped("listed", 100), 1)
	Same(t, n.Totals("x").Spent, 60)
	Same(t, n.Totals("y").Reserved, 40)
	balances, err := n.Balances(t.Context())
	Same(t, err, nil)
	Same(t, balances["default"], ledger.Balance{Day: 60, Month: 60, Reserved: 40})
}

func restart(t *testing.T, n *Node) {
	a := Capped("a", 100)
	n.Spend(a, 70)
	n.Hold(a, 300)
	n.Count(a, "local", "", Usage())
	n.Restart()
	Same(t, n.Totals("a"), ledger.Totals{Spent: 100, Requests: 3, Tokens: 207})
	refusal(t, n, a)
}

func rows(t *testing.T, n *Node) {
	first := n.Now()
	n.Spend(unlisted("b", llm.NoCap), 5)
	n.Hold(Capped("b", 100), 9).Settle(llm.Usage{Input: 1, Estimated: true}, 2)
	n.Advance(24 * time.Hour)
	n.Count(Capped("a", 100), "local", "", Usage())
	want := []ledger.Row{
		{Day: "2031-03-30", Agent: "b", Seat: "paid", Tally: ledger.Tally{
			Input: 11, CacheRead: 20, CacheWrite: 30, Output: 40, Cost: 7, Requests: 2, Estimated: 1,
		}},
		{Day: "2031-03-31", Agent: "a", Seat: "local", Tally: ledger.Tally{
			Input: 10, CacheRead: 20, CacheWrite: 30, Output: 40, Requests: 1,
		}},
	}
	between := func(from, to time.Time) []ledger.Row {
		got, err := n.Rows(t.Context(), from, to)
		Same(t, err, nil)
		return got
	}
	Same(t, between(time.Time{}, n.Now()), want)
	Same(t, between(first, first), want[:1])
	Same(t, between(n.Now(), n.Now()), want[1:])
	Same(t, between(n.Now(), first), want[:0])
}

func boundedNames(t *testing.T, n *Node) {
	n.Spend(unlisted("é'\"\x00\x1f\xff"+strings.Repeat("x", 5000), 100), 1)
	Same(t, n.Totals("é'\"\x00??"+strings.Repeat("x", 193)).Spent, 1)
	for i := range ledger.MaxAgents + 9 {
		n.Count(unlisted(strconv.Itoa(i), 100), "local", "", Usage())
	}
	n.Restart()
	n.Spend(unlisted("newcomer", 100), 99)
	n.Spend(Capped("listed", 100), 3)

	today, err := n.Today(t.Context())
	Same(t, err, nil)
	Same(t, len(today), ledger.MaxAgents+2)
	Same(t, today[ledger.Other], ledger.Totals{Spent: 99, Requests: 11, Tokens: 1100})
	Same(t, today["listed"].Spent, 3)
	refusal(t, n, unlisted("another", 100))
}

func wildFigures(t *testing.T, n *Node) {
	a := Capped("a", math.MaxInt64)
	for range 2 {
		n.Hold(a, math.MaxInt64).Settle(llm.Usage{Input: math.MaxInt64, Output: -5}, math.MaxInt64)
	}
	n.Spend(a, -7)
	n.Spend(a, 1)
	Same(t, n.Totals("a"), ledger.Totals{Spent: 2e12 + 1, Requests: 4, Tokens: 2e10 + 200})
}

func warnsOnce(t *testing.T, n *Node) {
	warnings := func(agent string) int { return strings.Count(n.Logged(), "agent="+agent+" period=daily") }
	n.Spend(Capped("under", 100), 79)
	for day := 1; day <= 2; day++ {
		n.Spend(Capped("a", 100), 80)
		Eventually(t, "it warns", func() bool { return warnings("a") == day })
		n.Spend(Capped("a", 100), 1)
		n.Spend(Capped("marker", 100), 90)
		Eventually(t, "it looks again", func() bool { return warnings("marker") == day })
		n.Advance(24 * time.Hour)
	}
	Same(t, n.Close(), nil)
	Same(t, []int{warnings("a"), warnings("under")}, []int{2, 0})
}

func models(t *testing.T, n *Node) {
	a := Under(Capped("a", 1000), ledger.SeatCap, "paid", 1000)
	for _, model := range []string{"big", "small", "big", ""} {
		r, err := n.Reserve(ledger.Hold{Account: a, Seat: "paid", Model: model, Worst: 50})
		Same(t, err, nil)
		r.Settle(Usage(), 10)
	}
	n.Count(a, "local", "big", Usage())
	rows, err := n.Rows(t.Context(), n.Now(), n.Now())
	Same(t, err, nil)
	var got []string
	for _, row := range rows {
		got = append(got, fmt.Sprintf("%s/%s %d %d", row.Seat, row.Model, row.Requests, row.Cost))
	}
	Same(t, got, []string{"local/big 1 0", "paid/ 1 10", "paid/big 2 20", "paid/small 1 10"})
	Same(t, n.Totals("a"), ledger.Totals{Spent: 40, Requests: 5, Tokens: 500})
	balances, err := n.Balances(t.Context())
	Same(t, err, nil)
	Same(t, balances, map[ledger.CapID]ledger.Balance{"a": {Day: 40, Month: 40}, ledger.SeatCap.ID("paid"): {Day: 40, Month: 40}})
}
