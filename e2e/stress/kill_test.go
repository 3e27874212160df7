package stress_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

const (
	lives = 5 // of each node
	// answerCost is the stand-in's usage at the price below.
	answerCost = (standin.DefaultInput*1 + standin.DefaultOutput*4) / 1e6
)

func TestAKilledNodeLosesNoSpend(t *testing.T) { killRepeatedly(t, 1, "") }

func TestAKilledFleetLosesNoSpend(t *testing.T) {
	port := harness.FreePort(t)
	redis := exec.Command(harness.Program(t, "redis-server"), "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--save", "")
	redis.Dir = t.TempDir()
	harness.Serve(t, redis, port)
	killRepeatedly(t, 3, fmt.Sprintf("store: redis://127.0.0.1:%d\n", port))
}

// killRepeatedly gives each request an agent's name of its own, so that the ledger has a row for each.
// It must send fewer than the thousand names that a day keeps apart.
func killRepeatedly(t *testing.T, size int, store string) {
	seat := harness.Seat(t, standin.Chat, standin.Say(standin.Text("One two three.")).Pace(time.Millisecond))
	seat.StopRecording()
	var nodes []*harness.Proxy
	for range size {
		nodes = append(nodes, harness.Prepare(t, store+"agents: {default: {daily_cap_usd: 1000}}\nmodels:\n"+
			harness.Model("paid", seat, "price: {input: 1, output: 4}")))
	}
	traffic := &load{t: t, whole: map[string]bool{}}
	for life := range lives {
		for _, node := range nodes {
			node.Start(t)
		}
		var all sync.WaitGroup
		for i, node := range nodes {
			all.Go(func() { traffic.untilKilled(node, int64(20+3*life+8*i)) })
		}
		all.Wait()
	}
	// A node that comes back sends what it still held, and must not send anything twice.
	for _, node := range nodes {
		node.Start(t)
		node.Await(t, func() bool { return isHealthy(node) })
		if code := node.Stop(); code != 0 {
			t.Errorf("a node stopped with %d", code)
		}
	}
	traffic.audit(nodes[0])
}

func isHealthy(node *harness.Proxy) bool {
	response, err := http.Get(node.URL + "/health")
	if err != nil {
		return false
	}
	defer response.Body.Close()
	var health struct{ Status string }
	return json.NewDecoder(response.Body).Decode(&health) == nil && health.Status == "healthy"
}

type load struct {
	t     *testing.T
	sent  atomic.Int64
	mu    sync.Mutex
	whole map[string]bool // by agent, for each request
}

// untilKilled keeps a node busy. The client that gets its nth whole reply kills it there and then.
func (l *load) untilKilled(node *harness.Proxy, nth int64) {
	const callers = 8
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
	defer client.CloseIdleConnections()
	var answered atomic.Int64
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			for deadline := time.Now().Add(time.Minute); answered.Load() < nth && time.Now().Before(deadline); {
				if !l.ask(standin.Client{URL: node.URL, HTTP: client}) {
					time.Sleep(50 * time.Millisecond) // a busy machine can make the store seem lost for a moment
				} else if answered.Add(1) == nth {
					node.Kill()
				}
			}
		})
	}
	all.Wait()
	if answered.Load() < nth {
		l.t.Errorf("only %d of %d requests were answered", answered.Load(), nth)
		node.Kill()
	}
}

func (l *load) ask(client standin.Client) (whole bool) {
	n, dialects := int(l.sent.Add(1)), standin.Dialects()
	agent, prompt := fmt.Sprint("request-", n), standin.Prompt("paid", "Count.")
	client.Dialect, prompt.Stream = dialects[n/2%len(dialects)], n%2 == 0
	reply, err := client.With("X-Sanctum-Agent", agent).Send(l.t.Context(), prompt)
	whole = err == nil && reply.Ended // even if the connection broke just after
	l.mu.Lock()
	defer l.mu.Unlock()
	l.whole[agent] = whole
	return whole
}

func (l *load) audit(node *harness.Proxy) {
	type row struct {
		Agent    string
		Requests int
		Spent    float64 `json:"spent_usd"`
	}
	var report struct{ Rows []row }
	must(l.t, json.Unmarshal([]byte(node.Run(l.t, "spend", "--json", "--by", "agent")), &report))
	stored := map[string]row{}
	for _, r := range report.Rows {
		if _, sent := l.whole[r.Agent]; !sent || r.Requests > 1 {
			l.t.Errorf("the ledger has more than was sent: %+v", r)
		}
		stored[r.Agent] = r
	}
	broken := 0
	for agent, whole := range l.whole {
		if !whole {
			broken++
		} else if got := stored[agent]; got != (row{agent, 1, answerCost}) {
			l.t.Errorf("%s got its whole reply, and the ledger has %+v", agent, got)
		}
	}
	if broken == 0 {
		l.t.Error("no kill caught a request open")
	}
	l.t.Logf("%d replies came whole, and %d did not", len(l.whole)-broken, broken)
}
