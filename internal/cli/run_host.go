package cli

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/daemon"
	"proxyd/internal/launch"
)

const (
	runLogName = "run.log"
	// runMarkerName is a file that exists while the daemon belongs to a run, and so ends with it.
	runMarkerName = "run.active"
	// standbyPace is short beside the time for which clients retry a refused connection.
	standbyPace = 250 * time.Millisecond
	// reloadWait is longer than a daemon takes to follow an edit of its config.
	reloadWait = 3 * time.Second
)

// runHost sees to it that a daemon is up for as long as one client runs.
type runHost struct {
	configFlag string
	cfg        *config.Config
	target     *launch.Target

	own          *daemon.Daemon // nil while the daemon is another process's
	closeLog     func()
	portConflict string // why that daemon is on a free port, if it is

	borrowed    bool // the daemon is another run's
	stopStandby context.CancelFunc
	standby     sync.WaitGroup
}

// join finds the config's daemon or starts one, and makes sure that the client will be able to reach it.
func (h *runHost) join(ctx context.Context) (err error) {
	h.target.ConfigID = daemon.ConfigID(h.configFlag)
	if h.cfg.Port == 0 || !h.portIsOpen() {
		// Another run may have won the port in the meantime.
		if err := h.start(); err != nil && (h.cfg.Port == 0 || !h.portIsOpen()) {
			return err
		}
	}
	if h.own == nil && h.checkDaemon(ctx) == nil {
		if h.borrowed = isFile(h.statePath(runMarkerName)); h.borrowed {
			ctx, h.stopStandby = context.WithCancel(ctx)
			h.standby.Go(func() { h.standBy(ctx) })
		}
		return nil
	}
	if h.own == nil {
		h.portConflict = fmt.Sprintf("port %d does not serve this config", h.cfg.Port)
		if err := h.start(); err != nil {
			return err
		}
	}
	if h.target.URL, err = url.Parse(h.own.URL()); err != nil {
		return err
	}
	return h.checkDaemon(ctx)
}

// checkDaemon makes sure that the target serves the config as it now stands. It sends no key: the port may be another program's.
func (h *runHost) checkDaemon(ctx context.Context) error {
	for end := time.Now().Add(reloadWait); ; time.Sleep(standbyPace) {
		answer, err := askDaemon(ctx, h.target, "/health", http.Header{daemon.ConfigHeader: {h.target.ConfigID}}, &struct{}{})
		switch standing := answer.Get(daemon.ConfigHeader); {
		case err != nil:
			return fmt.Errorf("ask %s: %w", h.target.URL, err)
		case standing == daemon.ConfigCurrent:
			return nil
		case standing != daemon.ConfigLoading || time.Now().After(end):
			return fmt.Errorf("%s does not serve the config as it now stands", h.target.URL)
		}
	}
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
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if h.portConflict == "" { // otherwise another run may be writing it
		mode |= os.O_TRUNC
	}
	file, err := os.OpenFile(h.statePath(runLogName), mode, 0o600)
	if err != nil {
		return err
	}
	log, flush := daemon.NewLog(file, daemon.LogText, slog.LevelInfo)
	h.closeLog = func() { flush(); _ = file.Close() }
	if h.own, err = daemon.Start(daemon.Options{ConfigPath: h.configFlag, Log: log, FreePort: h.portConflict != ""}); err != nil {
		h.closeLog()
		return err
	}
	if h.portConflict != "" {
		return nil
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
	if h.portConflict == "" {
		_ = os.Remove(h.statePath(runMarkerName)) // a stale one only makes a later run stand by
	}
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
