package ledgertest

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
)

const victimFlag = "-ledgertest.victim"

// BeVictim must be called first in TestMain. In the process that the kill case starts,
// it spends until it is killed, printing each agent's name once that agent's one request has settled.
func BeVictim() {
	if len(os.Args) != 4 || os.Args[1] != victimFlag {
		return
	}
	l, _, err := open(fleet.Options{StateDir: os.Args[2], URL: os.Args[3]})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	for worker := range 8 {
		go func() {
			for i := 0; ; i++ {
				agent := fmt.Sprint(os.Getpid(), "-", worker, "-", i)
				r, err := l.Reserve(ledger.Hold{Account: Under(Capped(agent, 100), ledger.TeamCap, "all", 1e9), Seat: "paid", Worst: 50, Input: 1})
				if err == nil {
					r.Settle(Usage(), 10)
					fmt.Println(agent)
				}
			}
		}()
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // ends if the test dies first
	os.Exit(1)
}

// killUnderLoad runs a victim, and returns the agents whose requests it had confirmed.
func killUnderLoad(t *testing.T, o fleet.Options, after int) (confirmed []string) {
	victim := exec.CommandContext(t.Context(), os.Args[0], victimFlag, o.StateDir, o.URL)
	victim.Stderr = os.Stderr
	_, inErr := victim.StdinPipe()
	out, outErr := victim.StdoutPipe()
	if err := errors.Join(inErr, outErr, victim.Start()); err != nil {
		t.Error(err)
		return nil
	}
	for names := bufio.NewScanner(out); names.Scan(); {
		if confirmed = append(confirmed, names.Text()); len(confirmed) == after {
			_ = victim.Process.Kill()
		}
	}
	if err := victim.Wait(); len(confirmed) < after {
		t.Errorf("the victim stopped by itself: %v", err)
	}
	return confirmed
}

func kill(t *testing.T, n *Node) {
	var confirmed [3][]string
	var wg sync.WaitGroup
	for i := range confirmed {
		wg.Go(func() { confirmed[i] = killUnderLoad(t, n.Options, 200+37*i) })
	}
	wg.Wait()

	survivor := n.Peer()
	survivor.Advance(time.Since(survivor.Now()))
	Eventually(t, "the team's balance is the sum of its agents'", func() bool {
		today, err := survivor.Today(t.Context())
		Same(t, err, nil)
		team, agents := survivor.Balance(ledger.TeamCap, "all"), ledger.Totals{}
		for _, each := range today {
			agents.Spent, agents.Reserved = agents.Spent+each.Spent, agents.Reserved+each.Reserved
		}
		return team.Day == agents.Spent && team.Reserved == agents.Reserved
	})
	rows, err := survivor.Rows(t.Context(), time.Time{}, time.Now())
	Same(t, err, nil)
	found := map[string]ledger.Tally{}
	for _, row := range rows {
		found[row.Agent] = found[row.Agent].Plus(row.Tally)
	}
	for _, agent := range slices.Concat(confirmed[:]...) {
		if got := found[agent]; got.Cost != 10 || got.Requests != 1 {
			t.Errorf("%s was confirmed once, and the ledger has %+v", agent, got)
		}
	}
}
