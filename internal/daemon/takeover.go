package daemon

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/console"
)

// A daemon that finds its port in use leaves a request for it in state_dir, and keeps trying to listen.
// A draining daemon with that state_dir sees the request, and closes its listener. Any other ignores it.
const (
	askFor      = time.Second           // how long a successor tries on one request
	tryEvery    = 5 * time.Millisecond  // bounds the time for which nobody listens
	lookEvery   = 20 * time.Millisecond // for a request, while draining
	requestLife = 3 * time.Second       // an older one is from a successor that was killed
)

func portRequest(stateDir string, port int) string {
	return filepath.Join(stateDir, "takeover-"+strconv.Itoa(port))
}

// takePort listens, if need be after a predecessor has let go.
func (d *Daemon) takePort(ctx context.Context, cfg *config.Config) (net.Listener, error) {
	listener, err := listen(cfg)
	if !errors.Is(err, errPortInUse) {
		return listener, err
	}
	request := portRequest(cfg.StateDir, cfg.Port)
	defer func() { _ = os.Remove(request) }() // one left behind lapses
	// A state_dir that does not exist has no daemon.
	for round := 0; os.WriteFile(request, []byte(strconv.Itoa(os.Getpid())), 0o600) == nil; round++ {
		for end := time.Now().Add(askFor); time.Now().Before(end) && pause(ctx, tryEvery); {
			if listener, err = listen(cfg); !errors.Is(err, errPortInUse) {
				return listener, err
			}
		}
		if !predecessorDrains(ctx, cfg) {
			break
		}
		if round == 0 {
			d.log.Warn("waiting for the port: the proxyd that has it is finishing its replies, and is too old to hand it over")
		}
	}
	return listen(cfg)
}

// predecessorDrains reports whether the port will come free by itself: a proxyd there says that it is shutting down,
// and SQLite's log shows that state_dir is in use.
func predecessorDrains(ctx context.Context, cfg *config.Config) bool {
	if _, err := os.Stat(filepath.Join(cfg.StateDir, "journal.db-wal")); err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, askFor)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, localURL(cfg, cfg.Port)+"/health", nil)
	if err != nil {
		return false
	}
	anyone := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // nothing is sent, and a lie only makes this daemon wait
	response, err := (&http.Transport{TLSClientConfig: anyone, DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	var health struct{ Status string }
	return json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&health) == nil && health.Status == console.Down
}

// offerPort hands the port to a successor, if one asks before ctx ends.
func (d *Daemon) offerPort(ctx context.Context) {
	request := portRequest(d.Config().StateDir, portOf(d.listener))
	for pause(ctx, lookEvery) {
		if info, err := os.Stat(request); err == nil && time.Since(info.ModTime()) < requestLife {
			_ = d.listener.Close() // it can fail only by being closed already
			// Idle connections close too, so that their next requests reach the successor.
			d.server.SetKeepAlivesEnabled(false)
			d.log.Info("handed the port to a new proxyd")
			return
		}
	}
}
