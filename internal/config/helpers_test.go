package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	oneSeat = "models:\n  - {name: a, provider: local, api_base: 'http://127.0.0.1:1'}\n"
	testDir = "/etc/proxyd"
)

// parse loads text with only the variables given, as NAME=value.
func parse(text string, env ...string) (*Config, error) {
	getenv := func(name string) string {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
	l := &loader{dir: testDir, getenv: getenv, config: &Config{Path: "c.yaml"}}
	return l.load([]byte(text))
}

func mustParse(t testing.TB, text string, env ...string) *Config {
	t.Helper()
	c, err := parse(text, env...)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return c
}

// seatOf loads one seat from the inside of a flow mapping.
func seatOf(t *testing.T, keys string, env ...string) *Seat {
	t.Helper()
	return mustParse(t, "models: [{"+keys+"}]", env...).Seats[0]
}

// localSeats starts a config with plain seats of these names.
func localSeats(names ...string) string {
	var b strings.Builder
	b.WriteString("models:\n")
	for _, name := range names {
		fmt.Fprintf(&b, "  - {name: %q, provider: local, api_base: 'http://127.0.0.1:1'}\n", name)
	}
	return b.String()
}

// withKeys adds keys to the seat of oneSeat, on line 2.
func withKeys(keys string) string { return strings.Replace(oneSeat, "}", ", "+keys+"}", 1) }

func problemsOf(t *testing.T, text string, env ...string) Problems {
	t.Helper()
	_, err := parse(text, env...)
	problems, ok := errors.AsType[Problems](err)
	if !ok {
		t.Fatalf("got %v, want problems with:\n%.2000s", err, text)
	}
	return problems
}

// wantOnly checks that there is one problem, at the line, and that it says the words.
func wantOnly(t *testing.T, problems []Problem, line int, words string) {
	t.Helper()
	if len(problems) != 1 || problems[0].Line != line || !strings.Contains(problems[0].Message, words) {
		t.Errorf("want only %q at line %d, got:\n%v", words, line, Problems(problems))
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func writeFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// ladderOf renders what a name resolves to, as seat=model with | within a pool and > between steps.
func ladderOf(c *Config, name string) string {
	ladder, ok := c.Resolve(name)
	if !ok {
		return "404"
	}
	var steps []string
	for _, step := range ladder.Steps {
		var targets []string
		for _, target := range step {
			targets = append(targets, strings.TrimSuffix(target.Seat.Name+"="+target.Model, "="+target.Seat.Name))
		}
		steps = append(steps, strings.Join(targets, "|"))
	}
	return strings.Join(steps, " > ")
}
