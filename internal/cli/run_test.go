//go:build unix

package cli

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/daemon"
	"proxyd/internal/launch"
	"proxyd/internal/standin"
)

const (
	runSeats = "models: [{name: a, provider: local, api_base: 'localhost:1', context_window: 9000}]\n"
	// waitingClient says where it was sent, and stays until its input ends.
	waitingClient = `echo "$ANTHROPIC_BASE_URL"; read -r line; exit 0`
)

// fakeClients puts a shell script on the PATH under the name of each client.
func fakeClients(t *testing.T, script string) {
	t.Helper()
	withoutProviderKeys(t)
	t.Setenv(launch.KeyVariable, "")
	dir := t.TempDir()
	for _, client := range launch.Clients() {
		if err := os.WriteFile(filepath.Join(dir, client.Program), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
}

func unusedPort(t *testing.T) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// startRun starts proxyd run, and returns the client's first line and the function that ends its input and waits.
func startRun(t *testing.T, path string) (line string, end func() error) {
	t.Helper()
	input, endInput, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = input.Close(), endInput.Close() })
	output, screen := io.Pipe()
	root, ended := newRootCommand(), make(chan error, 1)
	root.SetArgs([]string{"run", "claude", "--config", path})
	root.SetIn(input)
	root.SetOut(screen)
	root.SetErr(io.Discard)
	go func() {
		err := root.Execute()
		screen.CloseWithError(err)
		ended <- err
	}()
	if line, err = bufio.NewReader(output).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(line), func() error { _ = endInput.Close(); return <-ended }
}

func daemonAnswers(t *testing.T, url string) bool {
	client := standin.Client{Dialect: standin.Messages, URL: url, HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
	reply, err := client.With("x-sanctum-dry-run", "1").Send(t.Context(), standin.Prompt("a", "Hello."))
	return err == nil && reply.Status == http.StatusOK
}

func TestRunPassesArgumentsAndStatusAndKeepsTheLogOffTheScreen(t *testing.T) {
	fakeClients(t, `printf '[%s]' "$@"; exit 7`)
	path, run := onConfig(t, "port: 0\n"+runSeats)
	said, status := run("run", "gemini", "--", "-p", "two words", "--model", "")
	log, _ := os.ReadFile(filepath.Join(filepath.Dir(path), "state", runLogName))
	wantLines(t, said, `\Aproxyd at http://127.0.0.1:\d+ · model a · log .*\n\[-p\]\[two words\]\[--model\]\[\]\z`)
	wantLines(t, string(log), "listening on", "stopped")
	if status != 7 {
		t.Errorf("status %d", status)
	}
}

func TestRunPassesSignalsOn(t *testing.T) {
	fakeClients(t, `kill -TERM $PPID; exec /bin/sleep 60`)
	_, run := onConfig(t, "port: 0\n"+runSeats)
	if said, status := run("run", "codex"); status != 128+int(syscall.SIGTERM) {
		t.Errorf("status %d: %s", status, said)
	}
}

func TestRunLeavesARunningDaemonAlone(t *testing.T) {
	fakeClients(t, waitingClient)
	path, _ := onConfig(t, fmt.Sprintf("port: %d\n%s", unusedPort(t), runSeats))
	d, err := daemon.Start(daemon.Options{ConfigPath: path})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Shutdown(t.Context()) //nolint:errcheck // nothing was spent
	url, end := startRun(t, path)
	if err := end(); err != nil || url != d.URL() || !daemonAnswers(t, url) {
		t.Errorf("sent to %s, and ended with %v", url, err)
	}
}

func TestASecondRunTakesOverWhenTheFirstEnds(t *testing.T) {
	fakeClients(t, waitingClient)
	path, _ := onConfig(t, fmt.Sprintf("port: %d\n%s", unusedPort(t), runSeats))
	_, endFirst := startRun(t, path)
	url, endSecond := startRun(t, path)
	if err := endFirst(); err != nil {
		t.Fatal(err)
	}
	for patience := time.After(time.Minute); !daemonAnswers(t, url); {
		select {
		case <-patience:
			t.Fatal("nobody took over")
		case <-time.After(standbyPace / 10):
		}
	}
	if err := endSecond(); err != nil || daemonAnswers(t, url) {
		t.Errorf("the daemon outlived the last run, which ended with %v", err)
	}
}

func TestRunTellsEachClientWhatItNeeds(t *testing.T) {
	const keys, login = "agents: {claude-code: {key: hush}, codex: {key: hush-2}, other: {key: hush-3}}", "models: [{name: '*', provider: anthropic}]"
	for _, c := range []struct{ config, args, shows, want string }{
		{runSeats, "claude", "$ANTHROPIC_DEFAULT_HAIKU_MODEL $ANTHROPIC_AUTH_TOKEN $CLAUDE_CODE_AUTO_MODE_SERVER $CLAUDE_CODE_MAX_CONTEXT_TOKENS", "a proxyd 0 9000"},
		{login, "claude", "<$ANTHROPIC_MODEL$ANTHROPIC_AUTH_TOKEN$CLAUDE_CODE_AUTO_MODE_SERVER>", "<>"},
		{runSeats + keys, "claude --agent other", "$ANTHROPIC_CUSTOM_HEADERS", "x-mine: 1\nx-sanctum-agent: other\nx-sanctum-key: hush-3"},
		{runSeats + keys, "codex", "$PROXYD_KEY $no_proxy", "hush-2 corp.example,127.0.0.1"},
		{runSeats + "model_aliases: {'claude-*': a}", "claude", "<$ANTHROPIC_MODEL> $CLAUDE_CODE_AUTO_COMPACT_WINDOW $CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "<> 100000 8"},
		{login, "claude", "<$CLAUDE_CODE_AUTO_COMPACT_WINDOW> $CLAUDE_CODE_GATEWAY_HINT_HEADERS", "<> 1"},
		{"models: [{name: 'gpt-*', provider: openai, forward_auth: true, api_base: 'localhost:1/backend-api/codex'}]", "codex", "$*", "requires_openai_auth=true"},
		{runSeats, "gemini --model a", "$GEMINI_CLI_CUSTOM_HEADERS", "x-sanctum-model: a,x-sanctum-model-for: gemini-*"},
		{runSeats + "model_aliases: {gemini-x: a}", "gemini", "$GEMINI_MODEL $GEMINI_API_KEY", "gemini-x proxyd"},
		{runSeats + "model_aliases: {b: a}", "opencode --model b", "$OPENCODE_CONFIG_CONTENT", `"models":{"a":{},"b":{}}}},"enabled_providers":["proxyd"],"model":"proxyd/b"`},
	} {
		fakeClients(t, `case "$*" in *hush*) exit 9; esac; echo "`+c.shows+`"`)
		for _, name := range []string{"ANTHROPIC_MODEL", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_AUTO_MODE_SERVER", "CLAUDE_CODE_MAX_CONTEXT_TOKENS"} {
			t.Setenv(name, "")
		}
		t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "x-mine: 1")
		t.Setenv("no_proxy", "corp.example")
		_, run := onConfig(t, "port: 0\n"+c.config)
		if said, status := run(strings.Fields("run " + c.args)...); status != 0 || !strings.Contains(said, c.want) {
			t.Errorf("%s: status %d, want %q in:\n%s", c.args, status, c.want, said)
		}
	}
}

func TestRunSaysWhyItCannot(t *testing.T) {
	fakeClients(t, "echo started")
	stranger := httptest.NewServer(http.NotFoundHandler())
	defer stranger.Close()
	const free, tls = "port: 0\n" + runSeats, "tls_cert: certs/server.crt\ntls_key: certs/server.key\n"
	for _, c := range []struct{ config, args, want string }{
		{free, "", "one of claude, codex"},
		{free, "claude -p hello", "go after --"},
		{free, "claude --model b", `no seat, pool or alias is named "b"`},
		{"models: [{name: 'x-*', provider: xai}]", "opencode", "with --model"},
		{free + "agents: {other: {key: k}}", "codex", `agent "codex" has none`},
		{free + tls + "tls_client_ca: certs/ca.crt", "codex", "cannot present"},
		{free + tls + "tls_client_ca: certs/ca.crt", "claude", "proxyd certs claude-code"},
		{free, "claude --url " + stranger.URL, "is not proxyd"},
		{free, "claude --url team.example", "must start with http"},
		{free, "claude -- --settings /no/such.json", "--settings"},
	} {
		_, run := onConfig(t, c.config)
		if said, status := run(strings.Fields("run " + c.args)...); status != 1 || !strings.Contains(said, c.want) || strings.Contains(said, "started") {
			t.Errorf("%s: status %d, want %q in: %s", c.args, status, c.want, said)
		}
	}
	_, run := onConfig(t, free+tls)
	other := t.TempDir()
	run("certs")
	run("certs", "--dir", other)
	said, _ := run("run", "claude", "--ca", filepath.Join(other, "ca.crt"))
	wantLines(t, said, "the agent would not trust")
	t.Setenv("PATH", other)
	said, _ = run("run", "claude")
	wantLines(t, said, "claude is not installed")
}

func TestRunUsesOnlyItsOwnConfigsDaemon(t *testing.T) {
	fakeClients(t, waitingClient)
	_, other := serving(t, "models: [{name: cloud, provider: local, api_base: 'localhost:1'}]")
	release := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"status": "healthy"}`) }))
	defer release.Close()
	for _, taken := range []string{other, release.URL} {
		path, _ := onConfig(t, "port: "+strings.TrimPrefix(taken, "http://127.0.0.1:")+"\n"+runSeats)
		url, end := startRun(t, path)
		if url == taken || !daemonAnswers(t, url) || end() != nil || daemonAnswers(t, url) {
			t.Errorf("with %s taken, the client was sent to %s", taken, url)
		}
	}
	// The port may also change hands while a client runs.
	client := standin.Client{Dialect: standin.Messages, URL: other}.With(daemon.ConfigHeader, daemon.ConfigID("/another.yaml"))
	if reply, err := client.Send(t.Context(), standin.Prompt("cloud", "Hello.")); err != nil || reply.Status != http.StatusMisdirectedRequest {
		t.Errorf("a request for another config got %v, %v", reply, err)
	}
}

func TestRunWaitsForItsDaemonToFollowAnEdit(t *testing.T) {
	fakeClients(t, waitingClient)
	path, shared := serving(t, "models: [{name: before, provider: local, api_base: 'localhost:1'}]")
	if err := os.WriteFile(path, []byte("port: "+strings.TrimPrefix(shared, "http://127.0.0.1:")+"\n"+runSeats), 0o600); err != nil {
		t.Fatal(err)
	}
	if url, end := startRun(t, path); !daemonAnswers(t, url) || end() != nil {
		t.Errorf("%s has the old seats", url)
	}
}

func TestRunTakesAnIssuedKeyHereAndOnASharedServer(t *testing.T) {
	fakeClients(t, `echo "$ANTHROPIC_BASE_URL $CLAUDE_CODE_MAX_CONTEXT_TOKENS $ANTHROPIC_CUSTOM_HEADERS"`)
	path, run := onConfig(t, "port: 0\n"+runSeats)
	issued, _ := run("keys", "add", "ann")
	key := regexp.MustCompile(access.KeyPrefix + `[\w-]{20,}`).FindString(issued)
	d, err := daemon.Start(daemon.Options{ConfigPath: path})
	if err != nil {
		t.Fatal(err)
	}
	defer d.Shutdown(t.Context()) //nolint:errcheck // nothing was spent
	for _, where := range []string{"", " --config /no/config --url " + d.URL() + "/v1/"} {
		for _, c := range []struct{ key, args, want string }{
			{"", "", `proxyd keys add claude-code, and put it in \$PROXYD_KEY`},
			{"wrong", "", `401.*proxyd keys add claude-code`},
			{key, "", `(?s) 9000 .*x-sanctum-key: ` + key},
			{key, " --agent ann", `x-sanctum-key: ` + key},
			{key, " --agent bo", `is the key of "ann", not of "bo"`},
			{key, " --model b", `no seat, pool or alias is named "b": the config has a`},
		} {
			t.Setenv(launch.KeyVariable, c.key)
			said, _ := run(strings.Fields("run claude" + where + c.args)...)
			wantLines(t, said, c.want)
		}
	}
}
