package cli

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/console"
	"proxyd/internal/daemon"
	"proxyd/internal/launch"
)

const (
	runLogName = "run.log"
	// runMarkerName is a file that exists while the daemon belongs to a run, and so ends with it.
	runMarkerName = "run.active"
	// standbyPace is short beside the time for which clients retry a refused connection.
	standbyPace = 250 * time.Millisecond
)

// runHost sees to it that a daemon is up for as long as one client runs.
type runHost struct {
	configFlag string
	cfg        *config.Config
	target     *launch.Target

	own      *daemon.Daemon // nil while the daemon is another process's
	closeLog func()

	borrowed    bool // the daemon is another run's
	stopStandby context.CancelFunc
	standby     sync.WaitGroup
}

// join finds the daemon or starts one, and makes sure that the client will be able to reach it.
func (h *runHost) join(ctx context.Context) error {
	if h.cfg.Port == 0 || !h.portIsOpen() {
		// Another run may have won the port in the meantime.
		if err := h.start(); err != nil && (h.cfg.Port == 0 || !h.portIsOpen()) {
			return err
		}
	}
	if h.own != nil {
		var err error
		if h.target.URL, err = url.Parse(h.own.URL()); err != nil {
			return err
		}
	}
	if err := checkDaemon(ctx, h.target); err != nil {
		return err
	}
	if h.borrowed = h.own == nil && isFile(h.statePath(runMarkerName)); h.borrowed {
		ctx, h.stopStandby = context.WithCancel(ctx)
		h.standby.Go(func() { h.standBy(ctx) })
	}
	return nil
}

// standBy takes over when the run that owns the daemon ends. A service's port is never taken
// like this, since the service could then not restart.
func (h *runHost) standBy(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(standbyPace):
			if !h.portIsOpen() && h.start() == nil {
				return
			}
		}
	}
}

func (h *runHost) portIsOpen() bool {
	conn, err := net.DialTimeout("tcp", h.target.URL.Host, time.Second)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func (h *runHost) statePath(name string) string { return filepath.Join(h.cfg.StateDir, name) }

// start runs a daemon that logs to a file, since the screen is the client's.
func (h *runHost) start() error {
	if err := os.MkdirAll(h.cfg.StateDir, 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(h.statePath(runLogName), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	log, flush := daemon.NewLog(file, daemon.LogText, slog.LevelInfo)
	h.closeLog = func() { flush(); _ = file.Close() }
	if h.own, err = daemon.Start(daemon.Options{ConfigPath: h.configFlag, Log: log}); err != nil {
		h.closeLog()
		return err
	}
	return os.WriteFile(h.statePath(runMarkerName), nil, 0o600)
}

// logPath is empty if the daemon is not a run's.
func (h *runHost) logPath() string {
	if h.borrowed || h.own != nil {
		return h.statePath(runLogName)
	}
	return ""
}

// leave stops the daemon if it is this run's. Other callers' open replies finish first, unless a signal comes.
func (h *runHost) leave(ctx context.Context, signals <-chan os.Signal, t terminal) {
	if h.borrowed {
		h.stopStandby()
		h.standby.Wait()
	}
	if h.own == nil {
		return
	}
	defer h.closeLog()
	_ = os.Remove(h.statePath(runMarkerName)) // a stale one only makes a later run stand by
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), defaultDrainTimeout)
	defer cancel()
	stopped := make(chan error, 1)
	go func() { stopped <- h.own.Shutdown(drain) }()
	for slow := time.After(time.Second); ; {
		select {
		case <-slow:
			t.line(phrase{inkDim, "proxyd is finishing other callers' replies; Ctrl-C ends them"})
		case <-signals:
			cancel()
		case err := <-stopped:
			if err != nil {
				t.wrap(phrase{inkRed, "proxyd: "}, phrase{text: "not everything could be stored: " + err.Error()})
			}
			return
		}
	}
}

// checkDaemon asks for /health as the client would, with no key: the port may be another program's.
func checkDaemon(ctx context.Context, t *launch.Target) error {
	trust, err := clientTLS(t)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL.String()+"/health", nil)
	if err != nil {
		return err
	}
	resp, err := (&http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}).RoundTrip(req)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the agent would not trust %s: %w (tls_cert must cover that address, and --ca names its authority)", t.URL, err)
	}
	if err != nil {
		return fmt.Errorf("ask %s: %w", t.URL, err)
	}
	defer func() { _ = resp.Body.Close() }()
	var health struct {
		Status string `json:"status"`
	}
	_ = json.NewDecoder(io.LimitReader(resp.Body, maxStatusBytes)).Decode(&health) // what is not JSON has no status
	switch health.Status {
	case console.Healthy, console.Degraded:
		return nil
	case console.Down:
		return fmt.Errorf("the proxyd at %s is shutting down: try again in a moment", t.URL)
	}
	return fmt.Errorf("what listens at %s does not answer like proxyd: stop it, or set another port in the config", t.URL)
}

func clientTLS(t *launch.Target) (*tls.Config, error) {
	conf := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		authorities, err := readStatusCertificates(t.CAFile)
		if err != nil {
			return nil, err
		}
		conf.RootCAs = x509.NewCertPool()
		for _, ca := range authorities {
			conf.RootCAs.AddCert(ca)
		}
	}
	if t.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("the certificate of agent %q: %w", t.Agent, err)
		}
		conf.Certificates = []tls.Certificate{pair}
	}
	return conf, nil
}
