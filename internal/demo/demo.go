// Package demo runs the real daemon over stand-in seats, and sends it real requests. Nothing leaves loopback.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"proxyd/internal/daemon"
	"proxyd/internal/standin"
)

// drainTime is how long open replies may hold up Close.
const drainTime = time.Second

// Demo is a daemon with a temporary config and state, and the seats behind it.
type Demo struct {
	// URL is the daemon's, with no final slash.
	URL        string
	ConfigPath string

	dir     string
	daemon  *daemon.Daemon
	seats   []*standin.Seat
	bridges []*standin.Seat
	http    *http.Client
}

// Start returns once the daemon is listening. The caller must Close.
func Start() (*Demo, error) {
	dir, err := os.MkdirTemp("", "proxyd-demo-")
	if err != nil {
		return nil, fmt.Errorf("the demo needs a temporary folder: %w", err)
	}
	d := &Demo{dir: dir, ConfigPath: filepath.Join(dir, "config.yaml"), http: &http.Client{Transport: &http.Transport{}}}
	if err := d.start(); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *Demo) start() error {
	var models string
	for _, spec := range seatSpecs() {
		seat, err := standin.Start(spec.dialect, spec.script)
		if err != nil {
			return err
		}
		seat.StopRecording()
		d.seats = append(d.seats, seat)
		if spec.bridge {
			d.bridges = append(d.bridges, seat)
		}
		models += spec.entry(seat.URL)
	}
	// The config names its port, so that `proxyd status --config` finds the daemon.
	port, err := freePort()
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.ConfigPath, fmt.Appendf(nil, configText, port, models), 0o600); err != nil {
		return err
	}
	if d.daemon, err = daemon.Start(daemon.Options{ConfigPath: d.ConfigPath}); err != nil {
		return err
	}
	d.URL = d.daemon.URL()
	return nil
}

func freePort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// Close stops everything and removes the config and the state.
func (d *Demo) Close() (err error) {
	d.http.CloseIdleConnections()
	if d.daemon != nil {
		ctx, cancel := context.WithTimeout(context.Background(), drainTime)
		defer cancel()
		err = d.daemon.Shutdown(ctx)
	}
	for _, seat := range d.seats {
		seat.Close()
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}

func (d *Demo) client(agent string, dialect standin.Dialect) standin.Client {
	return standin.Client{Dialect: dialect, URL: d.URL, HTTP: d.http}.With("x-sanctum-agent", agent)
}
