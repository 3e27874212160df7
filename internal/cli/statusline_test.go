//go:build unix

package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"proxyd/internal/daemon"
	"proxyd/internal/proxy"
	"proxyd/internal/seat"
	"proxyd/internal/standin"
)

// serving starts a daemon on a config, to which it adds a port.
func serving(t *testing.T, config string) (path, url string) {
	t.Helper()
	path, _ = onConfig(t, fmt.Sprintf("port: %d\n%s", unusedPort(t), config))
	d, err := daemon.Start(daemon.Options{ConfigPath: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Shutdown(t.Context()) })
	return path, d.URL()
}

func answeringSeat(t *testing.T) string {
	t.Helper()
	s, err := standin.Start(standin.Chat, standin.Say(standin.Text("Hello.")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s.URL
}

func printStatusLine(t *testing.T, env map[string]string, input string, args ...string) string {
	t.Helper()
	for _, name := range []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDECODE", "PROXYD_KEY"} {
		t.Setenv(name, env[name])
	}
	var said strings.Builder
	root := newRootCommand()
	root.SetArgs(append([]string{"statusline"}, args...))
	root.SetIn(strings.NewReader(input))
	root.SetOut(&said)
	if err := root.Execute(); err != nil {
		t.Errorf("it failed: %v", err)
	}
	return said.String()
}

func TestTheStatusLineAsksAsClaudeCodeDoes(t *testing.T) {
	path, url := serving(t, "models: [{name: a, provider: local, api_base: 'localhost:1'}, {name: b, provider: local, api_base: '"+answeringSeat(t)+"'}]\n"+
		"fallbacks: {a: [b]}\nagents: {claude-code: {key: usual}, ann: {key: anns}, boss: {key: bosss, admin: true}}")
	for key, model := range map[string]string{"usual": "b", "anns": "a"} {
		client := standin.Client{Dialect: standin.Chat, URL: url}.With("x-sanctum-key", key).With("x-session-id", "s 1&")
		if reply, err := client.Send(t.Context(), standin.Prompt(model, "Hello.")); err != nil || reply.Status != http.StatusOK {
			t.Fatal(reply, err)
		}
	}
	const session, plain, diverted = `{"session_id": "s 1&"}`, `\Ab · \$0.00\n\z`, `\Ab · \$0.00 · diverted: a✗\w+\n\z`
	type env = map[string]string
	for _, c := range []struct {
		env                 env
		input, config, want string
	}{
		{env{"PROXYD_KEY": "bosss", "ANTHROPIC_API_KEY": "a login"}, session, path, plain},
		{env{"ANTHROPIC_API_KEY": "anns"}, session, path, diverted},
		{env{"ANTHROPIC_BASE_URL": url + "/", "ANTHROPIC_AUTH_TOKEN": "anns"}, session, "/no/config", diverted},
		{env{"ANTHROPIC_BASE_URL": url, "ANTHROPIC_CUSTOM_HEADERS": "x-mine: 1\r\nx-sanctum-key: anns"}, session, path, diverted},
		{env{"ANTHROPIC_BASE_URL": url, "PROXYD_KEY": "bosss"}, session, path, `\Aproxyd · key not accepted\n\z`},
		{env{"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}, session, path, `\Aproxyd · no status\n\z`},
		{nil, session, "/no/config", `\Aproxyd · no status\n\z`},
		{nil, "not JSON", path, `\Aproxyd · today \$0.00\n\z`},
	} {
		wantLines(t, printStatusLine(t, c.env, c.input, "--config", c.config, "--newer-flag"), c.want)
	}
	wantLines(t, printStatusLine(t, nil, session, "--config", path, "--after", `read -r x; printf %s "$x"; exit 3`), `\A\{"session_id": "s 1&"\}\nb · `)
}

func TestTheStatusLineKeepsTextAsText(t *testing.T) {
	var said strings.Builder
	terminal{w: &said}.line(statusLine(&proxy.Me{Spent: new(1.2), Cap: new(20.0), Session: &proxy.MySession{
		Seated: "claude-*", Model: "claude-\x1b[2J\n", Rule: "long", Spent: 0.001,
		Quota: []seat.Window{{Name: "5h", UsedPct: 92.4}, {Name: "overage", UsedPct: 1}},
	}}, nil)...)
	if want := `claude-\x1b[2J\n · rule long · 5h 92% · <$0.01 · today $1.20 of $20.00` + "\n"; said.String() != want {
		t.Errorf("got %q, want %q", said.String(), want)
	}
}
