package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"proxyd/internal/standin"
)

// Proxy is a proxyd with a home, a config and a port of its own.
type Proxy struct {
	*Server        // set by Start
	URL     string // with the http scheme and no /v1
	Port    int
	Home    string // also holds the config, and so the state
	Config  string // the config's path

	binary string
}

// Start runs `proxyd serve` on a config, to which it adds the port.
func Start(t testing.TB, config string) *Proxy {
	t.Helper()
	p := Prepare(t, config)
	p.Start(t)
	return p
}

// Prepare writes the config, for a test that runs other commands before it starts the daemon.
func Prepare(t testing.TB, config string) *Proxy {
	t.Helper()
	p := &Proxy{Port: FreePort(t), Home: t.TempDir(), binary: Binary(t)}
	p.URL = fmt.Sprintf("http://127.0.0.1:%d", p.Port)
	p.Config = filepath.Join(p.Home, "config.yaml")
	p.Configure(t, config)
	return p
}

// Configure replaces the config.
func (p *Proxy) Configure(t testing.TB, config string) {
	t.Helper()
	WriteFile(t, p.Config, fmt.Sprintf("port: %d\n%s", p.Port, config))
}

// Start runs the daemon, or runs it again after Stop or Kill.
func (p *Proxy) Start(t testing.TB) {
	t.Helper()
	p.Server = Serve(t, p.Command("serve"), p.Port)
}

// Command returns a proxyd command on this config. None of the user's keys are in its environment.
func (p *Proxy) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.binary, args...)
	cmd.Dir = p.Home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.Home, "SANCTUM_PROXY_CONFIG=" + p.Config}
	return cmd
}

// Run runs a proxyd command that must succeed, and returns what it printed.
func (p *Proxy) Run(t testing.TB, args ...string) string {
	t.Helper()
	output, err := p.Command(args...).CombinedOutput()
	if err != nil {
		t.Fatalf("proxyd %q: %v\n%s", args, err, output)
	}
	return string(output)
}

// Client returns a strict client of the daemon.
func (p *Proxy) Client(d standin.Dialect) standin.Client {
	return standin.Client{Dialect: d, URL: p.URL}
}
