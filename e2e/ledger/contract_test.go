package ledger_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"proxyd/internal/fleet"
	"proxyd/internal/ledger"
	lt "proxyd/internal/ledger/ledgertest"
	"proxyd/internal/llm"
	"proxyd/internal/ratelimit"
	"proxyd/internal/store"
)

func TestContract(t *testing.T) {
	lt.Run(t, func(t testing.TB) fleet.Options { return startServer(t).options() })
}

func TestContractOnACluster(t *testing.T) {
	lt.Run(t, func(t testing.TB) fleet.Options {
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
	grantsThree(t, lt.Capped("a", 100))
	grantsThree(t, lt.Under(lt.Capped("a", 1000), ledger.SeatCap, "paid", 100), lt.Under(lt.Capped("b", llm.NoCap), ledger.SeatCap, "paid", 100))
}

func grantsThree(t *testing.T, accounts ...ledger.Account) {
	first := lt.Start(t, startServer(t).options())
	nodes, granted := []*lt.Node{first, first.Peer(), first.Peer()}, make(chan bool)
	for i := range 60 {
		go func() {
			_, err := nodes[i%3].Reserve(ledger.Hold{Account: accounts[i/3%len(accounts)], Worst: 40})
			granted <- err == nil
		}()
	}
	count := map[bool]int{}
	for range 60 {
		count[<-granted]++
	}
	lt.Same(t, count[true], 3)
}

func TestARateOfNAllowsABurstOfN(t *testing.T) {
	t.Parallel()
	limiter, now := ratelimit.New(lt.Start(t, startServer(t).options()).Fleet), time.Now()
	expect := func(name string, perMinute int, waits ...time.Duration) {
		t.Helper()
		for _, want := range waits {
			wait, ok := limiter.Allow(name, perMinute, now)
			lt.Same(t, wait.Round(time.Millisecond), want)
			lt.Same(t, ok, want == 0)
		}
	}
	expect("a", 3, 0, 0, 0, 20*time.Second, 20*time.Second)
	expect("b", 1, 0, time.Minute)
	now = now.Add(25 * time.Second)
	expect("a", 3, 0, 15*time.Second)
	now = now.Add(time.Hour)
	expect("a", 2, 0, 0, 30*time.Second)
}

func TestRatesAreShared(t *testing.T) {
	t.Parallel()
	n := lt.Start(t, startServer(t).options())
	var allowed []bool
	for _, node := range []*lt.Node{n, n.Peer(), n.Peer()} {
		_, ok := ratelimit.New(node.Fleet).Allow("a", 2, n.Now())
		allowed = append(allowed, ok)
	}
	lt.Same(t, allowed, []bool{true, true, false})
}

func TestCooldownsAreShared(t *testing.T) {
	t.Parallel()
	n := lt.Start(t, startServer(t).options())
	peer, until := n.Peer(), n.Now().Add(time.Minute)
	n.Fleet.ShareCooldown("seat", until)
	lt.Same(t, n.Fleet.SharedCooldown("seat"), until)
	lt.Eventually(t, "the peer cools", func() bool { return peer.Fleet.SharedCooldown("seat").Equal(until) })
	lt.Same(t, n.Peer().Fleet.SharedCooldown("seat"), until)

	peer.Fleet.ShareCooldown("seat", time.Time{})
	lt.Eventually(t, "the cooldown ends", func() bool { return n.Fleet.SharedCooldown("seat").IsZero() })
}

func TestEveryKeyIsTaggedAndExpires(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	n := lt.Start(t, s.options())
	n.Spend(lt.Capped("a", 100), 5)
	n.Hold(lt.Capped("a", 100), 50)
	ratelimit.New(n.Fleet).Allow("a", 5, n.Now())
	peer := n.Peer()
	peer.Advance(time.Minute)
	peer.Await("a", ledger.Totals{Spent: 10, Requests: 2, Tokens: 107})
	peer.Hold(lt.Under(lt.Capped("a", 100), ledger.TeamCap, "t", 100), 50)
	peer.Fleet.ShareCooldown("seat", peer.Now().Add(time.Minute))
	lt.Eventually(t, "the cooldown is stored", func() bool { return !n.Fleet.SharedCooldown("seat").IsZero() })

	keys := s.keys()
	lt.Same(t, len(keys), 13)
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
	if _, err := fleet.Join(s.options()); !errors.As(err, &newer) {
		t.Errorf("Open = %v", err)
	}
	if _, err := fleet.OpenReader(s.options()); !errors.As(err, &newer) {
		t.Errorf("OpenReader = %v", err)
	}
	running.Spend(lt.Capped("a", llm.NoCap), 5)
	expectClosed(t, running)
	lt.Same(t, s.statistic("rdb_changes_since_last_save"), writes)
}

func TestFreeAndUncappedRequestsNeedNoRoundTrip(t *testing.T) {
	s := startServer(t)
	n := lt.Start(t, s.options())
	n.Fleet.ShareCooldown("seat", n.Now().Add(time.Minute))
	lt.Same(t, testing.AllocsPerRun(1000, func() { n.Fleet.SharedCooldown("seat") }), 0)

	before := s.statistic("total_reads_processed")
	for range 1000 {
		n.Count(lt.Capped("a", 100), "local", "", lt.Usage())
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

// The release expires whatever it finds in its holds, and reports whatever it finds in its rows.
func TestTheReleaseSeesOnlyAgentsCaps(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.do("HSET", "{proxyd}:v1:spent:2031-03", "2031-03-30\x1fa", "60", "2031-03\x1fa", "70")
	s.do("HSET", "{proxyd}:v1:reserved", "a", "9")
	n, a := lt.Start(t, s.options()), lt.Under(lt.Capped("a", 100), ledger.TeamCap, "t", 100)
	n.Spend(a, 5)
	n.Hold(a, 30)
	lt.Same(t, errors.As(n.Room(t.Context(), a), new(*ledger.CapError)), true)

	list := func(command ...string) []string {
		reply := s.do(command...)
		items, err := reply.AsStrSlice()
		lt.Same(t, err, nil)
		return items
	}
	lt.Same(t, s.text("GET", "{proxyd}:version"), "1")
	lt.Same(t, s.text("HGET", "{proxyd}:v1:spent:2031-03", "2031-03\x1fa"), "75")
	lt.Same(t, s.text("HGET", "{proxyd}:v1:reserved", "a"), "39")
	lt.Same(t, list("HKEYS", "{proxyd}:v1:rows:2031-03-30"), []string{"a\x1fa\x1fpaid"})
	holds := list("ZRANGE", "{proxyd}:v1:holds", "0", "-1")
	lt.Same(t, len(holds), 1)
	lt.Same(t, strings.Split(holds[0], "\x1f")[1:], []string{"30", "3", "7", "2031-03-30", "a", "a", "paid"})
}
