package daemon

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"proxyd/internal/certs"
	"proxyd/internal/standin"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

type syncBuffer struct {
	mu  sync.Mutex
	buf bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.Write(p)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buf.String()
}

// site is a config folder and the daemon that serves it.
type site struct {
	*Daemon
	t          *testing.T
	dir, path  string
	flag       string
	limits     limits
	times      watchTimes
	logged     syncBuffer
	httpClient *http.Client
}

// newSite's daemon reloads only when told to, unless the test calls watching.
func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir(), limits: defaultLimits(), times: watchTimes{poll: time.Hour, keys: 5 * time.Millisecond, alerts: 5 * time.Millisecond}}
	s.path = filepath.Join(s.dir, "config.yaml")
	s.flag, s.httpClient = s.path, newHTTPClient(t, nil)
	return s
}

func (s *site) watching() *site {
	s.times = watchTimes{poll: 5 * time.Millisecond, settle: 5 * time.Millisecond, keys: 5 * time.Millisecond, alerts: 5 * time.Millisecond}
	return s
}

// save replaces a file by renaming, as editors do.
func (s *site) save(name, text string) {
	path := filepath.Join(s.dir, name)
	check(os.WriteFile(path+".new", []byte(text), 0o600))
	check(os.Rename(path+".new", path))
}

func (s *site) serve(config string) *site {
	s.t.Helper()
	s.save("config.yaml", config)
	return s.start()
}

func (s *site) start() *site {
	s.t.Helper()
	var err error
	if s.Daemon, err = start(Options{ConfigPath: s.flag, Log: slog.New(&textHandler{out: &s.logged})}, s.limits, s.times); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() {
		s.httpClient.CloseIdleConnections()
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		if err := s.Shutdown(ended); err != nil {
			s.t.Error(err)
		}
		if s.t.Failed() {
			log := s.logged.String()
			s.t.Log(log[max(0, len(log)-4000):])
		}
	})
	return s
}

func (s *site) apply(config string) error {
	s.save("config.yaml", config)
	return s.Reload()
}

func (s *site) client() standin.Client {
	return standin.Client{Dialect: standin.Messages, URL: s.URL(), HTTP: s.httpClient}
}

// ask returns the text of a whole answer, or else what went wrong.
func ask(c standin.Client, model string) string {
	reply, err := c.Send(context.Background(), standin.Prompt(model, "hi"))
	if err != nil {
		return "no response: " + err.Error()
	}
	if reply.Err() != nil {
		return fmt.Sprintf("status %d: %v", reply.Status, reply.Err())
	}
	return reply.Text()
}

func wantAnswer(t *testing.T, c standin.Client, model, prefix string) {
	t.Helper()
	if got := ask(c, model); !strings.HasPrefix(got, prefix) {
		t.Errorf("asked %s: got %q, want %q", model, got, prefix)
	}
}

// stream returns once the reply has begun, with the function that reads the rest.
func stream(c standin.Client, model string) (finish func() *standin.Reply) {
	conversation := standin.Prompt(model, "hi")
	conversation.Stream = true
	response := must(c.Open(context.Background(), conversation))
	return func() *standin.Reply {
		defer func() { _ = response.Body.Close() }()
		return c.Dialect.Read(response)
	}
}

type health struct {
	Code   int
	Status string
	Build  struct {
		GitSHA string `json:"git_sha"`
	}
	Seats  map[string]struct{ Healthy bool }
	Config struct {
		Error         string
		RestartNeeded []string `json:"restart_needed"`
	}
}

func (s *site) health() health {
	response := must(s.httpClient.Get(s.URL() + "/health"))
	defer func() { _ = response.Body.Close() }()
	h := health{Code: response.StatusCode}
	check(json.NewDecoder(response.Body).Decode(&h))
	return h
}

func startSeat(t *testing.T, script standin.Script) *standin.Seat {
	seat := must(standin.Start(standin.Chat, script))
	t.Cleanup(seat.Close)
	return seat
}

func say(text string) standin.Script { return standin.Say(standin.Text(text)) }

// oneSeat is a config with the seat "a" at url, and any further top-level lines.
func oneSeat(url string, lines ...string) string {
	return fmt.Sprintf("port: 0\nmodels:\n  - name: a\n    provider: local\n    api_base: %s\n%s\n", url, strings.Join(lines, "\n"))
}

func newHTTPClient(t *testing.T, config *tls.Config) *http.Client {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config, MaxIdleConnsPerHost: 64}}
	t.Cleanup(client.CloseIdleConnections)
	return client
}

// pki is an authority with a certificate for loopback and one for the agent "prime".
type pki struct{ ca, server, agent certs.Pair }

func newPKI(t *testing.T) pki {
	ca := must(certs.Open(t.TempDir(), time.Now()))
	return pki{ca.Pair, must(ca.Server([]string{"127.0.0.1"})), must(ca.Agent("prime"))}
}

func (p pki) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(p.ca.Cert)
	return pool
}

// trusting is the TLS config of a client that trusts p and presents the given certificates.
func (p pki) trusting(own ...certs.Pair) *tls.Config {
	config := &tls.Config{RootCAs: p.pool(), MinVersion: tls.VersionTLS12}
	for _, pair := range own {
		config.Certificates = append(config.Certificates, must(tls.LoadX509KeyPair(pair.CertFile, pair.KeyFile)))
	}
	return config
}

func (s *site) copyIn(name, from string) { s.save(name, string(must(os.ReadFile(from)))) }

func (s *site) install(p pki) {
	s.copyIn("server.crt", p.server.CertFile)
	s.copyIn("server.key", p.server.KeyFile)
	s.copyIn("ca.crt", p.ca.CertFile)
}

const (
	withTLS      = "tls_cert: server.crt\ntls_key: server.key"
	withClientCA = "tls_client_ca: ca.crt"
	withKeys     = "agents: {boss: {key: boss-key, admin: true}}"
)
