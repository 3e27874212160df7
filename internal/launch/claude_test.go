package launch

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestClaudeCodeKeepsTheUsersSettings(t *testing.T) {
	const mine = `{"model": "kept", "env": {"MINE": "hush"}, "statusLine": {"type": "command", "command": "given", "padding": 2}}`
	home, project := t.TempDir(), filepath.Join(t.TempDir(), "é, 5%")
	for path, text := range map[string]string{
		filepath.Join(home, "settings.json"):                     "\uFEFF" + `{"statusLine": {"command": "user's"}}`,
		filepath.Join(home, "mine.json"):                         mine,
		filepath.Join(project, ".claude", "settings.local.json"): `{"statusLine": {"command": "local"}, "env": {"ANTHROPIC_CUSTOM_HEADERS": "x-mine: 1\nX-Sanctum-Model: stale"}}`,
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	target := &Target{
		URL: &url.URL{Scheme: "http", Host: "127.0.0.1:1"}, Agent: "ann", Key: "anns-key", Project: project,
		StatusLine: func(after string) string { return "ours after " + after },
	}
	for _, c := range []struct {
		args, want []string
		inFile     bool
	}{
		{nil, []string{"ours after local", `"x-mine: 1\nx-sanctum-agent: ann\nx-sanctum-key: anns-key\n`, `/%C3%A9%2C%205%25"`}, true},
		{[]string{"--setting-sources", "user"}, []string{"ours after user's"}, false},
		{[]string{"--setting-sources=", "--settings=" + mine}, []string{`"ours after given","padding":2`, `"model":"kept"`, `"MINE":"hush"`}, false},
		{[]string{"--setting-sources=", "--settings", filepath.Join(home, "mine.json")}, []string{"ours after given", `"MINE":"hush"`}, true},
	} {
		start, err := ClaudeCode().Prepare(target, append(c.args, "-p"), func(name string) string { return map[string]string{"CLAUDE_CONFIG_DIR": home}[name] })
		if err != nil || slices.ContainsFunc(start.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "--settings") }) || !slices.Contains(start.Args, "-p") {
			t.Fatal(start.Args, err)
		}
		settings := []byte(start.Args[1])
		if c.inFile {
			settings, _ = os.ReadFile(start.Args[1])
		}
		for _, want := range append(c.want, `"ANTHROPIC_BASE_URL":"http://127.0.0.1:1"`) {
			if !json.Valid(settings) || !strings.Contains(string(settings), want) {
				t.Errorf("%q: want %s in %s", c.args, want, settings)
			}
		}
		start.Close()
		if _, err := os.Stat(start.Args[1]); err == nil {
			t.Errorf("%s is left behind", start.Args[1])
		}
	}
}
