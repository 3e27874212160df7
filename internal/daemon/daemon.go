// Package daemon wires proxyd's parts to a listener and keeps them running: TLS, reload, drain and the log.
package daemon

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/alert"
	"proxyd/internal/config"
	"proxyd/internal/console"
	"proxyd/internal/fleet"
	"proxyd/internal/journal"
	"proxyd/internal/ledger"
	"proxyd/internal/proxy"
	"proxyd/internal/ratelimit"
	"proxyd/internal/seat"
	"proxyd/internal/secret"
	"proxyd/internal/store"
)

// Options say what to serve.
type Options struct {
	ConfigPath string       // the value of --config; empty for the environment's, or the default
	Log        *slog.Logger // nil discards
	// Starting, if set, ends the wait for a predecessor's port. It has no hold on a daemon that has started.
	Starting context.Context
	// FreePort has it listen on any free port, in place of the config's.
	FreePort bool
	// SpendClock says which day spend falls on. Nil is the system's.
	SpendClock func() time.Time
}

// Daemon is a running proxyd.
type Daemon struct {
	configFlag, configPath string
	log                    *slog.Logger
	node                   string
	url                    string
	exposed                bool // the listener is not on loopback

	fleet    *fleet.Fleet // nil on one machine
	keys     *access.Keyring
	ledger   *ledger.Ledger
	journal  *journal.Journal
	seats    *seat.Roster
	proxy    *proxy.Proxy
	alerts   *alert.Watcher
	tracing  tracing
	console  *console.Console
	server   *http.Server
	listener net.Listener

	state     atomic.Pointer[state]
	reloading sync.Mutex // held to replace state

	inFlight     inFlight
	workers      sync.WaitGroup
	stopWatching context.CancelFunc
	failed       chan error
	shutdown     sync.Once
	shutdownErr  error
}

// Start returns once the daemon is listening. The caller must Shutdown.
func Start(o Options) (*Daemon, error) { return start(o, defaultLimits(), defaultWatchTimes()) }

func start(o Options, lim limits, times watchTimes) (*Daemon, error) {
	d := &Daemon{configFlag: o.ConfigPath, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler)), failed: make(chan error, 1)}
	d.configPath, _ = config.Locate(o.ConfigPath)
	if err := d.loadFirst(); err != nil {
		return nil, err
	}
	cfg := d.Config()
	// The port comes before the stores, so that a second daemon on the same config leaves them alone.
	address := *cfg
	if o.FreePort {
		address.Port = 0
	}
	listener, err := d.takePort(cmp.Or(o.Starting, context.Background()), &address)
	if err != nil {
		return nil, err
	}
	d.listener, d.url, d.exposed = listener, localURL(cfg, portOf(listener)), !listener.Addr().(*net.TCPAddr).IP.IsLoopback()
	d.node, err = nodeName(cfg.StateDir, portOf(listener))
	if err == nil {
		err = d.openParts(cfg, o.SpendClock)
	}
	if err != nil {
		return nil, errors.Join(err, d.closeParts(), listener.Close())
	}

	build := Build()
	d.log.Info("listening on "+d.url, "host", cfg.Host, "config", cmp.Or(cfg.Path, "built-in"), "seats", len(cfg.Seats),
		"node", d.node, "version", build.Version, "git_sha", build.GitSHA)
	d.logWarnings()

	var waiting *connectionLimit
	d.server, waiting = newServer(d.onlyForOwnConfig(d.routes()), lim, d.log)
	ctx, cancel := context.WithCancel(context.Background())
	d.stopWatching = cancel
	d.workers.Go(func() { d.serve(waiting.listen(listener)) })
	d.workers.Go(func() { d.watch(ctx, times) })
	d.workers.Go(func() { d.followKeys(ctx, times.keys) })
	d.workers.Go(func() { d.watchForAlerts(ctx, times.alerts) })
	return d, nil
}

// URL is where a client on this machine finds the daemon. It has no final slash.
func (d *Daemon) URL() string { return d.url }

// Config is the config that new requests get.
func (d *Daemon) Config() *config.Config { return d.state.Load().config }

func (d *Daemon) refusal() error { return d.state.Load().refusal }

// Failed yields the error of a listener that has broken. The daemon still needs its Shutdown.
func (d *Daemon) Failed() <-chan error { return d.failed }

func (d *Daemon) loadFirst() error {
	// Hashing comes before reading, so that an edit in between is seen at the first poll.
	files := fingerprint{}.of([]string{d.configPath})
	cfg, err := config.Load(d.configFlag)
	if err != nil {
		return err
	}
	first := &state{config: cfg, files: files.of(append([]string{d.configPath}, cfg.Files()...))}
	first.identity, err = loadIdentity(cfg)
	d.state.Store(first)
	return err
}

func (d *Daemon) openParts(cfg *config.Config, spendClock func() time.Time) (err error) {
	var spend ledger.Shared
	var cooldowns seat.SharedCooldowns
	var rates ratelimit.Shared
	var keys access.KeyStore
	var announced alert.Shared
	placeholders := &secret.Key{StateDir: cfg.StateDir, Log: d.log}
	if url := cfg.Store.Reveal(); url != "" {
		if d.fleet, err = fleet.Join(fleet.Options{URL: url, StateDir: cfg.StateDir, Log: d.log.With("node", d.node)}); err != nil {
			return err
		}
		spend, cooldowns, rates = d.fleet.Spend(), d.fleet, d.fleet
		keys, announced, placeholders.Shared = d.fleet.Keys(), d.fleet, d.fleet
	}
	d.keys = access.NewKeyring(cfg.StateDir, keys, d.log)
	if newer, ok := errors.AsType[*store.NewerError](d.syncKeys()); ok {
		return newer
	}
	d.ledger, err = ledger.Open(ledger.Options{StateDir: cfg.StateDir, Shared: spend, Node: d.node, Log: d.log, Now: spendClock})
	if err != nil {
		return err
	}
	if d.journal, err = journal.Open(cfg.StateDir, d.log); err != nil {
		return err
	}
	d.seats = seat.NewRoster(seat.Options{Shared: cooldowns, Log: d.log})
	if err := d.seats.Apply(cfg); err != nil {
		return err
	}
	d.proxy = proxy.New(proxy.Options{
		Config: d.Config, Seats: d.seats, Ledger: d.ledger, SharedRates: rates, PlaceholderKey: placeholders.Get,
		Node: d.node, Log: d.log, Observe: d.observe,
	})
	d.alerts = alert.New(alert.Options{
		Config: d.Config, ConfigError: d.refusal, Health: d.seats.Health, Standings: d.ledger.Standings,
		Shared: announced, Node: d.node, Log: d.log,
	})
	d.console = console.New(console.Options{
		Config:        d.Config,
		ConfigError:   d.refusal,
		KeysError:     d.keys.Err,
		RestartNeeded: func() []string { return d.state.Load().restart },
		Draining:      d.inFlight.draining,
		Proxy:         d.proxy,
		Seats:         d.seats,
		Ledger:        d.ledger,
		Journal:       d.journal,
		Build:         Build(),
		Node:          d.node,
	})
	return nil
}

// closeParts closes those that openParts got to.
func (d *Daemon) closeParts() (err error) {
	if d.seats != nil {
		d.seats.Close()
	}
	if d.journal != nil {
		err = d.journal.Close()
	}
	if d.ledger != nil {
		err = errors.Join(err, d.ledger.Close())
	}
	if d.keys != nil {
		d.keys.Close()
	}
	if d.fleet != nil {
		d.fleet.Close()
	}
	// These wait for other people's servers, so they come after all that is stored.
	if d.alerts != nil {
		d.alerts.Close()
	}
	d.tracing.close()
	return err
}

func (d *Daemon) serve(listener net.Listener) {
	if d.state.Load().identity != nil {
		listener = tls.NewListener(listener, &tls.Config{
			MinVersion:         tls.VersionTLS12,
			GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return d.state.Load().identity.config, nil },
		})
	}
	if err := d.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) && !d.inFlight.draining() {
		d.failed <- err
	}
}
