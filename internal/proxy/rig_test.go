package proxy_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/ledger/ledgertest"
	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/standin"
)

func TestMain(m *testing.M) {
	// The command line can override these, to look further: -rapid.seed=0 -rapid.checks=5000.
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "150"), flag.Set("rapid.nofailfile", "true")
	goleak.VerifyTestMain(m)
}

// patience bounds every wait for something that must happen. No passing test spends it.
const patience = time.Minute

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// rig is the real handler on loopback, over stand-in seats. When its test ends, it checks that no
// slot or reservation is still held and that no seat was sent anything its vendor would refuse.
type rig struct {
	t      tester
	server *httptest.Server
	proxy  *proxy.Proxy
	config *config.Config
	roster *seat.Roster
	ledger *ledger.Ledger

	seats   []*standin.Seat // in the config's order
	a, b, c *standin.Seat   // the first three
	chat    standin.Client

	skipped atomic.Int64 // how far the roster's clock has been moved
	mu      sync.Mutex
	log     bytes.Buffer
	records map[string]chan *route.Record // by id
	latest  chan *route.Record
}

// setup is what a test may change about its rig.
type setup struct {
	limits proxy.Limits
	ledger *ledger.Ledger // by default a new one
	http2  bool
	node   string
	wrap   func(http.Handler) http.Handler
}

// ladder writes a config whose seats are a, b, c and so on, with all the rest as the fallbacks of a.
func ladder(seats ...string) string {
	var names []string
	text := "models:\n"
	for i, keys := range seats {
		names = append(names, string(rune('a'+i)))
		text += fmt.Sprintf("  - {name: %s, %s}\n", names[i], keys)
	}
	return text + "fallbacks: {a: [" + strings.Join(names[1:], ", ") + "]}\n"
}

// start serves a config in which $chat, or another dialect, after a seat's name stands for a new
// stand-in. Until it is told otherwise, that says "from NAME".
func start(t *testing.T, yaml string) *rig { return setup{}.start(t, yaml) }

func (s setup) start(t *testing.T, yaml string) *rig {
	t.Helper()
	if s.ledger == nil {
		s.ledger = openLedger(t, t.TempDir())
	}
	return s.boot(t, yaml)
}

var spendClock = ledgertest.FromMidnight()

func openLedger(t *testing.T, dir string) *ledger.Ledger {
	l, err := ledger.Open(ledger.Options{StateDir: dir, Now: spendClock})
	must(t, err)
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func (s setup) boot(t tester, yaml string) *rig {
	t.Helper()
	r := &rig{t: t, ledger: s.ledger, records: map[string]chan *route.Record{}, latest: make(chan *route.Record, 1000)}
	var err error
	r.config, err = config.Parse("config.yaml", []byte(r.startSeats(yaml)))
	must(t, err)
	log := slog.New(slog.NewTextHandler(r, nil))
	began := time.Now()
	r.roster = seat.NewRoster(seat.Options{Log: log, Now: func() time.Time { return began.Add(time.Duration(r.skipped.Load())) }})
	must(t, r.roster.Apply(r.config))
	r.proxy = proxy.New(proxy.Options{
		Config: func() *config.Config { return r.config }, Seats: r.roster, Ledger: r.ledger,
		Node: cmp.Or(s.node, "test"), Log: log, Observe: r.observe, Limits: s.limits,
	})
	mux := http.NewServeMux()
	r.proxy.Register(mux)
	if r.server = httptest.NewUnstartedServer(mux); s.wrap != nil {
		r.server.Config.Handler = s.wrap(mux)
	}
	if r.server.EnableHTTP2 = s.http2; s.http2 {
		r.server.StartTLS()
	} else {
		r.server.Start()
	}
	r.chat = r.client(standin.Chat)
	t.Cleanup(r.stop)
	return r
}

var standinMark = regexp.MustCompile(`name: ("[^"]+"|[^,]+), \$(\w+)`)

func (r *rig) startSeats(yaml string) string {
	yaml = standinMark.ReplaceAllStringFunc(yaml, func(mark string) string {
		found := standinMark.FindStringSubmatch(mark)
		s, err := standin.Start(standin.Dialect(found[2]), say("from "+strings.Trim(found[1], `"`)))
		must(r.t, err)
		r.t.Cleanup(s.Close)
		r.seats = append(r.seats, s)
		return fmt.Sprintf("name: %s, provider: local, dialect: %s, api_base: %q", found[1], found[2], s.URL)
	})
	var first [3]*standin.Seat
	copy(first[:], r.seats)
	r.a, r.b, r.c = first[0], first[1], first[2]
	return yaml
}

func (r *rig) stop() {
	r.server.Close()
	r.roster.Close()
	for _, h := range r.roster.Health(r.config) {
		if h.InFlight != 0 {
			r.t.Errorf("seat %s still holds %d slots", h.Name, h.InFlight)
		}
	}
	for _, s := range r.seats {
		if refusals := s.Refusals(); refusals != nil {
			r.t.Errorf("a %s seat refused what it was sent: %q", s.Dialect, refusals)
		}
	}
	balances, _ := r.ledger.Balances(context.Background()) // a broken store still reports what is in memory
	for agent, balance := range balances {
		if balance.Reserved != 0 {
			r.t.Errorf("%s still has %s reserved", agent, balance.Reserved)
		}
	}
}

// Write takes the log.
func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *rig) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (r *rig) observe(rec *route.Record) {
	r.recordOf(rec.ID) <- rec
	r.latest <- rec
}

func (r *rig) recordOf(id string) chan *route.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.records[id] == nil {
		r.records[id] = make(chan *route.Record, 1)
	}
	return r.records[id]
}

// awaitOutcome waits for a request that ends so, which need not have had a reply.
func (r *rig) awaitOutcome(outcome route.Outcome) *route.Record {
	r.t.Helper()
	for {
		if rec := receive(r.t, r.latest); rec.Outcome == outcome {
			return rec
		}
	}
}

// skip moves the clock of cooldowns and keys, which otherwise stands still.
func (r *rig) skip(d time.Duration) { r.skipped.Add(int64(d)) }

func (r *rig) health(name string) seat.Health {
	for _, h := range r.roster.Health(r.config) {
		if h.Name == name {
			return h
		}
	}
	r.t.Fatalf("no seat %s", name)
	return seat.Health{}
}

// wantDials checks how many requests each seat has had, in the config's order.
func (r *rig) wantDials(want ...int) {
	r.t.Helper()
	var got []int
	for _, s := range r.seats {
		got = append(got, s.Count())
	}
	equal(r.t, "requests to each seat", fmt.Sprint(got), fmt.Sprint(want))
}

// arrival waits for a seat's nth request.
func (r *rig) arrival(s *standin.Seat, n int) *standin.Request {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	request, err := s.Await(ctx, n)
	must(r.t, err)
	return request
}
