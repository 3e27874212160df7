package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode"

	"proxyd/internal/daemon"
	"proxyd/internal/journal"
	"proxyd/internal/ledger/ledgertest"
	"proxyd/internal/standin"
)

// unprintable would clear a terminal, start a line of its own, and reverse the text after it.
const unprintable = "evil\x1b[2J\nDIVERTED\u202e\u009b"

// watchedDaemon is a daemon for `why` and `status` to report on. Its ladder is a bridge, a seat that is rate-limited, and one that answers.
type watchedDaemon struct {
	*daemon.Daemon
	t    *testing.T
	path string
}

func watchDaemon(t *testing.T, moreConfig string) *watchedDaemon {
	t.Helper()
	d := &watchedDaemon{t: t, path: filepath.Join(t.TempDir(), "config.yaml")}
	seat := func(script standin.Script) string {
		s, err := standin.Start(standin.Chat, script)
		d.must(err)
		t.Cleanup(s.Close)
		return s.URL
	}
	fine, limited := seat(standin.Say(standin.Text("hello"))), seat(standin.Status(http.StatusTooManyRequests, "").Header("Retry-After", "200"))
	spare, err := net.Listen("tcp", "127.0.0.1:0")
	d.must(err)
	d.must(os.WriteFile(d.path, fmt.Appendf(nil, `port: %d
models:
  - {name: bridge, provider: local, api_base: %q, host_tools: true}
  - {name: limited, provider: local, api_base: %q}
  - {name: paid, provider: local, api_base: %[2]q, price: {input: 1000, output: 2000}}
fallbacks: {bridge: [limited, paid]}
%[4]s`, spare.Addr().(*net.TCPAddr).Port, fine, limited, moreConfig), 0o600))
	d.must(spare.Close())
	d.Daemon, err = daemon.Start(daemon.Options{ConfigPath: d.path, SpendClock: ledgertest.FromMidnight()})
	d.must(err)
	t.Cleanup(d.stop)
	return d
}

func (d *watchedDaemon) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func (d *watchedDaemon) stop() { d.must(d.Shutdown(context.Background())) }

// ask makes a request as codex, and returns its id once the journal has it.
func (d *watchedDaemon) ask(model string, tools ...string) string {
	d.t.Helper()
	conversation := standin.Prompt(model, "hi")
	conversation.Tools = standin.Tools(tools...)
	client := standin.Client{Dialect: standin.Messages, URL: d.URL(), HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	reply, err := client.With("x-sanctum-agent", "codex").Send(d.t.Context(), conversation)
	d.must(err)
	id := reply.Header.Get("x-sanctum-request-id")
	reader, err := journal.OpenReader(d.Config().StateDir)
	d.must(err)
	defer reader.Close()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if _, err := reader.Find(d.t.Context(), id); err == nil || time.Now().After(deadline) {
			d.must(err)
			return id
		}
	}
}

// run runs a command on the daemon's config. It checks the exit status, and that nothing printed could drive a terminal.
func (d *watchedDaemon) run(wantStatus int, args ...string) string {
	d.t.Helper()
	var out strings.Builder
	if status := Run(d.t.Context(), append(args, "--config", d.path), &out, &out); status != wantStatus {
		d.t.Fatalf("proxyd %q exits %d:\n%s", args, status, &out)
	}
	if strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		d.t.Errorf("proxyd %q prints %q", args, &out)
	}
	return out.String()
}

// saysInOrder looks for the parts one after another, whatever the spacing.
func saysInOrder(t *testing.T, output string, parts ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(output), " ")
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of place in:\n%s", part, output)
			return
		}
	}
}
