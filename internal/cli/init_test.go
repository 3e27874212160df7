package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proxyd/internal/config"
)

func TestInitWritesAConfigThatPassesCheck(t *testing.T) {
	withoutProviderKeys(t)
	t.Setenv("OPENROUTER_API_KEY", "hush")
	path, run := onConfig(t, "")
	if said, status := run("init", "--local", "4.10=localhost:3456", "--local", `odd: "name", #1=localhost:11434`); status != 0 {
		t.Fatal(said)
	}
	said, _ := run("check")
	wantLines(t, said, `^OK .* 6 seats`, `^\*/\* .*\$OPENROUTER_API_KEY$`, `^claude-\* .*the caller's own`, `^Host-tools seats: 4.10$`)
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if ladder, _ := cfg.Resolve("claude-opus-5"); len(ladder.Steps) != 3 || ladder.Steps[2][0].Seat.Provider != "ollama" {
		t.Errorf("the ladder is %v", ladder)
	}
	text, _ := os.ReadFile(path)
	schema, _ := os.ReadFile(filepath.Join(filepath.Dir(path), regexp.MustCompile(`\$schema=(.*)`).FindStringSubmatch(string(text))[1]))
	if strings.Contains(string(text), "hush") || string(schema) != config.Schema() {
		t.Errorf("the config holds the key, or does not lead to the schema:\n%s", text)
	}
}

func TestInitWithNothingToGoOnKeepsTheBuiltInSeats(t *testing.T) {
	withoutProviderKeys(t)
	_, run := onConfig(t, "")
	run("init")
	said, _ := run("check")
	wantLines(t, said, `^OK .* 3 seats`)
}

func TestInitNeverOverwrites(t *testing.T) {
	path, run := onConfig(t, "mine, and broken")
	said, status := run("init")
	if text, _ := os.ReadFile(path); status != 1 || string(text) != "mine, and broken" || !strings.Contains(said, "exists") {
		t.Errorf("status %d, %q; the file holds %q", status, said, text)
	}
}

func TestInitWritesNothingForABadServer(t *testing.T) {
	for local, want := range map[string]string{
		"localhost:8080": "name and its server's address", "http://x/?a=b": "name and its server's address",
		"a=ftp://x": "must start with http", "a\nport: 1=x": "printable", "gpt-*=x": "two seats",
	} {
		path, run := onConfig(t, "")
		said, status := run("init", "--local", local)
		if left, _ := os.ReadDir(filepath.Dir(path)); status != 1 || !strings.Contains(said, want) || len(left) > 0 {
			t.Errorf("%q: status %d, %q, left %v", local, status, said, left)
		}
	}
}
