// Package console is what operators see of a running daemon: /health, /stats, /metrics, and the page at /ui with its API.
package console

import (
	"net/http"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/journal"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/proxy"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// Build identifies the binary.
type Build struct {
	Version string `json:"version"`
	GitSHA  string `json:"git_sha"`
}

// Options connects a console to the rest of the daemon. Every field is required.
type Options struct {
	Config func() *config.Config
	// ConfigError is why the file on disk is refused, or nil.
	ConfigError func() error
	// KeysError is why issued keys and revocations are not arriving, or nil.
	KeysError func() error
	// RestartNeeded lists the keys that have changed on disk but cannot be reloaded.
	RestartNeeded func() []string
	Draining      func() bool

	Proxy   *proxy.Proxy
	Seats   *seat.Roster
	Ledger  *ledger.Ledger
	Journal *journal.Journal

	Build Build
	Node  string
}

// Console serves the operator's routes. It is safe for concurrent use.
type Console struct {
	daemon  Options
	started time.Time
	metrics *metrics
}

// New makes a console. It starts nothing.
func New(o Options) *Console {
	c := &Console{daemon: o, started: time.Now()}
	c.metrics = newMetrics(gauges{c})
	return c
}

// StatusPath is the route that answers with a Status.
const StatusPath = "/ui/api/status"

// Register adds the console's routes.
func (c *Console) Register(mux *http.ServeMux) {
	mux.Handle("GET /health", c.public(c.health))
	mux.Handle("GET /stats", c.admin(api(c.stats)))
	mux.Handle("GET /metrics", c.admin(c.metrics.handler().ServeHTTP))

	mux.Handle("GET /ui", c.public(servePage))
	mux.Handle("GET /ui/{$}", c.public(servePage))
	mux.Handle("GET /ui/static/{file...}", c.public(serveStatic))

	mux.Handle("GET "+StatusPath, c.admin(api(c.status)))
	mux.Handle("GET /ui/api/requests", c.admin(api(c.requests)))
	mux.Handle("GET /ui/api/requests/{id}", c.admin(api(c.request)))
	mux.Handle("GET /ui/api/agents", c.admin(api(c.agents)))
	mux.Handle("GET /ui/api/traffic", c.admin(api(c.traffic)))
	mux.Handle("GET /ui/api/spend", c.admin(api(c.spend)))
	mux.Handle("POST /ui/api/explain", c.admin(api(c.explain)))
	mux.Handle("POST /ui/api/end-cooldown", c.admin(api(c.endCooldown)))
}

// Observe counts a finished request in the metrics.
func (c *Console) Observe(rec *route.Record) { c.metrics.observe(c.daemon.Config(), rec) }

// policy lets the page load its own files and call its own API, and nothing else. No string can become markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func setSecurityHeaders(h http.Header) {
	h.Set("Content-Security-Policy", policy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}

func (c *Console) public(next http.HandlerFunc) http.HandlerFunc {
	return c.guarded(access.Guard, next)
}
func (c *Console) admin(next http.HandlerFunc) http.HandlerFunc { return c.guarded(access.Admin, next) }

func (c *Console) guarded(check func(*config.Config, *http.Request) *llm.Error, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		setSecurityHeaders(w.Header())
		if refusal := check(c.daemon.Config(), r); refusal != nil {
			writeError(w, refusal)
			return
		}
		next(w, r)
	}
}
