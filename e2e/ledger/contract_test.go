package ledger_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"proxyd/internal/ledger"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/llm"
	"proxyd/internal/store"
)

func TestContract(t *testing.T) {
	lt.Run(t, func(t testing.TB) ledger.Options { return startServer(t).options() })
}

func TestContractOnACluster(t *testing.T) {
	lt.Run(t, func(t testing.TB) ledger.Options {
		t.Helper()
		return startCluster(t).options()
	})
}

// startCluster starts two shards, and returns the one that does not hold the ledger's keys.
func startCluster(t testing.TB) *server {
	bus := freePort(t)
	holder := startServer(t, "--cluster-enabled", "yes", "--cluster-port", bus)
	other := startServer(t, "--cluster-enabled", "yes", "--cluster-port", freePort(t))
	other.do("CLUSTER", "ADDSLOTS", "0")
	holder.do("CLUSTER", "ADDSLOTSRANGE", "1", "16383")
	other.do("CLUSTER", "MEET", "127.0.0.1", holder.port, bus)
	lt.Eventually(t, "the cluster forms", func() bool {
		return strings.Contains(holder.text("CLUSTER", "INFO"), "state:ok") && strings.Contains(other.text("CLUSTER", "INFO"), "state:ok")
	})
	return other
}

func TestCapsAreAtomicAcrossNodes(t *testing.T) {
	t.Parallel()
	first := lt.Start(t, startServer(t).options())
	nodes, granted := []*lt.Node{first, first.Peer(), first.Peer()}, make(chan bool)
	for i := range 60 {
		go func() {
			_, err := nodes[i%3].Reserve(ledger.Hold{Account: lt.Capped("a", 100), Worst: 40})
			granted <- err == nil
		}()
	}
	count := map[bool]int{}
	for range 60 {
		count[<-granted]++
	}
	lt.Same(t, count[true], 3)
}

func TestRatesAreShared(t *testing.T) {
	t.Parallel()
	n := lt.Start(t, startServer(t).options())
	var allowed []bool
	for _, node := range []*lt.Node{n, n.Peer(), n.Peer()} {
		_, ok := node.Allow("a", 2)
		allowed = append(allowed, ok)
	}
	lt.Same(t, allowed, []bool{true, true, false})
}

func TestCooldownsAreShared(t *testing.T) {
	t.Parallel()
	n := lt.Start(t, startServer(t).options())
	peer, until := n.Peer(), n.Now().Add(time.Minute)
	n.ShareCooldown("seat", until)
	lt.Same(t, n.SharedCooldown("seat"), until)
	lt.Eventually(t, "the peer cools", func() bool { return peer.SharedCooldown("seat").Equal(until) })
	lt.Same(t, n.Peer().SharedCooldown("seat"), until)

	peer.ShareCooldown("seat", time.Time{})
	lt.Eventually(t, "the cooldown ends", func() bool { return n.SharedCooldown("seat").IsZero() })
}

func TestEveryKeyIsTaggedAndExpires(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	n := lt.Start(t, s.options())
	n.Spend(lt.Capped("a", 100), 5)
	n.Hold(lt.Capped("a", 100), 50)
	n.Allow("a", 5)
	peer := n.Peer()
	peer.Advance(time.Minute)
	peer.Await("a", ledger.Totals{Spent: 10, Requests: 2, Tokens: 107})
	peer.Hold(lt.Capped("a", 100), 50)
	peer.ShareCooldown("seat", peer.Now().Add(time.Minute))
	lt.Eventually(t, "the cooldown is stored", func() bool { return !n.SharedCooldown("seat").IsZero() })

	keys := s.keys()
	lt.Same(t, len(keys), 11)
	for _, key := range keys {
		reply := s.do("TTL", key)
		if ttl, _ := reply.AsInt64(); ttl <= 0 || !strings.HasPrefix(key, "{proxyd}:v1:") && key != "{proxyd}:version" {
			t.Errorf("%s has TTL %d", key, ttl)
		}
	}
}

func TestNewerKeysAreRefusedUntouched(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	running := lt.Start(t, s.options())
	s.do("SET", "{proxyd}:version", "2")
	writes := s.statistic("rdb_changes_since_last_save")

	var newer *store.NewerError
	if _, err := ledger.Open(s.options()); !errors.As(err, &newer) {
		t.Errorf("Open = %v", err)
	}
	if _, err := ledger.OpenReader(s.options()); !errors.As(err, &newer) {
		t.Errorf("OpenReader = %v", err)
	}
	running.Spend(lt.Capped("a", llm.NoCap), 5)
	expectClosed(t, running)
	lt.Same(t, s.statistic("rdb_changes_since_last_save"), writes)
}

func TestFreeAndUncappedRequestsNeedNoRoundTrip(t *testing.T) {
	s := startServer(t)
	n := lt.Start(t, s.options())
	n.ShareCooldown("seat", n.Now().Add(time.Minute))
	lt.Same(t, testing.AllocsPerRun(1000, func() { n.SharedCooldown("seat") }), 0)

	before := s.statistic("total_reads_processed")
	for range 1000 {
		n.Count(lt.Capped("a", 100), "local", lt.Usage())
		n.Hold(lt.Capped("a", llm.NoCap), 5).Release()
	}
	if trips := s.statistic("total_reads_processed") - before; trips > 200 {
		t.Errorf("2000 requests made %v round trips", trips)
	}
}

// BenchmarkReserveAndSettle also reports the server's CPU time, which is what limits a fleet.
func BenchmarkReserveAndSettle(b *testing.B) {
	for _, callers := range []int{1, 16} {
		b.Run("callers="+strconv.Itoa(callers), func(b *testing.B) {
			s := startServer(b, "--appendonly", "yes")
			cpu := func() float64 { return s.statistic("used_cpu_sys") + s.statistic("used_cpu_user") }
			before := cpu()
			lt.Load(b, s.options(), callers)
			b.ReportMetric((cpu()-before)*1e6/float64(b.N), "server-µs/op")
		})
	}
}
