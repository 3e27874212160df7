//go:build unix

package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"proxyd/internal/standin"
)

const serveArgsVariable = "PROXYD_TEST_SERVE_ARGS"

// servedProcess is `proxyd serve` in a process of its own, since signals and pipes belong to a process.
type servedProcess struct {
	*exec.Cmd
	t       *testing.T
	logPipe io.Closer
	log     *bufio.Scanner
	client  standin.Client
}

// startServe runs the calling test again in a child, where this same call becomes the daemon.
func startServe(t *testing.T, script standin.Script, flags ...string) *servedProcess {
	t.Helper()
	if args := os.Getenv(serveArgsVariable); args != "" {
		syscall.Exit(Run(context.Background(), strings.Split(args, "\n"), os.Stdout, os.Stderr))
	}
	seat, err := standin.Start(standin.Chat, script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(seat.Close)
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "port: 0\nmodels: [{name: a, provider: local, api_base: %q}]\n", seat.URL), 0o600); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	p := &servedProcess{Cmd: exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$"), t: t}
	p.Env = append(os.Environ(), serveArgsVariable+"="+strings.Join(append([]string{"serve", "--config", path}, flags...), "\n"))
	stderr, err := p.StderrPipe()
	if err == nil {
		err = p.Start()
	}
	t.Cleanup(func() { cancel(); _ = p.Wait() })
	if err != nil {
		t.Fatal(err)
	}
	p.logPipe, p.log = stderr, bufio.NewScanner(stderr)
	url := regexp.MustCompile(`http://[\d.:]+`).FindString(p.awaitLine("listening on"))
	p.client = standin.Client{Dialect: standin.Messages, URL: url, HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	return p
}

func (p *servedProcess) awaitLine(part string) string {
	p.t.Helper()
	for p.log.Scan() {
		if strings.Contains(p.log.Text(), part) {
			return p.log.Text()
		}
	}
	p.t.Fatalf("the log ended without %q", part)
	return ""
}

func (p *servedProcess) signal(s os.Signal) {
	p.t.Helper()
	if err := p.Process.Signal(s); err != nil {
		p.t.Fatal(err)
	}
}

// stream returns once a reply has begun, with the function that reads the rest.
func (p *servedProcess) stream() (finish func() *standin.Reply) {
	p.t.Helper()
	conversation := standin.Prompt("a", "hi")
	conversation.Stream = true
	response, err := p.client.Open(p.t.Context(), conversation)
	if err != nil {
		p.t.Fatal(err)
	}
	return func() *standin.Reply {
		defer func() { _ = response.Body.Close() }()
		return p.client.Dialect.Read(response)
	}
}

func (p *servedProcess) wantCleanExit() {
	p.t.Helper()
	if err := p.Wait(); err != nil {
		p.t.Errorf("serve ended with %v", err)
	}
}

func TestServeReloadsOnHangUpAndDrainsOnTerminate(t *testing.T) {
	release := make(chan struct{})
	p := startServe(t, standin.Say(standin.Text("hello")).HoldEnd(release), "--log-format", "json")
	finish := p.stream()
	p.signal(syscall.SIGHUP)
	p.awaitLine("config reloaded")
	p.signal(syscall.SIGTERM)
	p.awaitLine("finishing open replies")
	close(release)
	if err := finish().Err(); err != nil {
		t.Error(err)
	}
	p.awaitLine(`"outcome":"answered"`)
	p.awaitLine("stopped")
	p.wantCleanExit()
}

func TestServeEndsTheDrainOnASecondSignal(t *testing.T) {
	p := startServe(t, standin.Say(standin.Text("hello")).HoldEnd(make(chan struct{})))
	finish := p.stream()
	p.signal(os.Interrupt)
	p.awaitLine("finishing open replies")
	p.signal(os.Interrupt)
	if reply := finish(); reply.Ended || reply.Error == "" {
		t.Errorf("want an error event, got %s", reply.Raw)
	}
	p.wantCleanExit()
}

func TestServeEndsTheDrainOnTime(t *testing.T) {
	p := startServe(t, standin.Say(standin.Text("hello")).HoldEnd(make(chan struct{})), "--drain-timeout", "10ms")
	finish := p.stream()
	p.signal(syscall.SIGTERM)
	if reply := finish(); reply.Ended || reply.Error == "" {
		t.Errorf("want an error event, got %s", reply.Raw)
	}
	p.wantCleanExit()
}

func TestServeOutlivesTheReaderOfItsLog(t *testing.T) {
	p := startServe(t, standin.Say(standin.Text("hello")))
	if err := p.logPipe.Close(); err != nil {
		t.Fatal(err)
	}
	if err := p.stream()().Err(); err != nil {
		t.Error(err)
	}
	p.signal(syscall.SIGTERM)
	p.wantCleanExit()
}

func TestServeRefusesBadFlagsBeforeReadingTheConfig(t *testing.T) {
	for _, flag := range []string{"--log-format=xml", "--log-level=loud", "--drain-timeout=-1s"} {
		var said strings.Builder
		name, _, _ := strings.Cut(flag, "=")
		if status := Run(t.Context(), []string{"serve", "--config", t.TempDir(), flag}, &said, &said); status != 1 || !strings.Contains(said.String(), name) {
			t.Errorf("%s: status %d, %q", flag, status, said.String())
		}
	}
}
