package config

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/internal/llm"
)

func everyKey(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/every-key.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func loadEveryKey(t *testing.T) (c *Config, dir string) {
	t.Helper()
	dir = t.TempDir()
	t.Setenv("SEAT_KEY", " seat-env-secret\n")
	t.Setenv("AGENT_KEY", "agent-env-secret")
	writeFile(t, filepath.Join(dir, "agent.key"), "\ufeffagent-file-secret\r\n")
	c, err := Load(writeFile(t, filepath.Join(dir, "c.yaml"), everyKey(t)))
	if err != nil {
		t.Fatal(err)
	}
	return c, dir
}

func TestEveryTopLevelKey(t *testing.T) {
	c, dir := loadEveryKey(t)
	at := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	same(t, "settings", []any{c.Host, c.Port, c.Store.Reveal(), c.Banner, c.AllowAnonymous, c.ForeignTools},
		[]any{"0.0.0.0", 4443, "rediss://:store-password@store.internal:6380", false, true, []Glob{"Deploy*"}})
	same(t, "paths", []string{c.StateDir, c.TLSCert, c.TLSKey, c.TLSClientCA, c.MTLSCert, c.MTLSKey, c.MTLSCA},
		at("var/state", "tls.crt", "tls.key", "clients.crt", "me.crt", "me.key", "seats.crt"))
	same(t, "watched files", c.Files(), at("agent.key", "c.yaml", "clients.crt", "me.crt", "me.key", "seat.key", "seats.crt", "tls.crt", "tls.key", "var/state/catalogue.json"))
	same(t, "ladder", ladderOf(c, "best-1"), "full=upstream > env|file > cmd")
}

func TestEverySeatKey(t *testing.T) {
	c, dir := loadEveryKey(t)
	s := c.Seat("full")
	same(t, "switches", []bool{s.ForwardsAuth(Gemini), s.HostTools, s.Private, !s.Vision, s.TrimHistory, s.MTLS}, []bool{true, true, true, true, true, true})
	same(t, "numbers", []any{s.ContextWindow, s.MaxTokens, s.MaxConcurrency, s.TTFBTimeout, s.ReadTimeout, s.Price.CacheWrite},
		[]any{int64(8000), int64(2000), 3, 1500 * time.Millisecond, 20 * time.Second, llm.Micros(1_250_000)})
	same(t, "headers", s.Headers, http.Header{"X-Team": {"blue"}})
	same(t, "wire", s.Wire(s.Model, Chat, false), Wire{Dialect: Responses, KeyHeader: "X-Token", Overridden: true, Quirks: &llm.Quirks{
		KeyHeader:      "X-Token",
		MaxTokensField: "max_completion_tokens", DefaultMaxTokens: 900, Refuses: []string{"seed", "billing_line"}, Thinking: []string{"toggle"},
		Efforts: []string{"low", "max"}, ReasoningReplay: "reasoning", Media: []llm.MediaKind{llm.Audio}, SchemaField: "parameters", BodyVersion: "v9",
		OutputExcludesReasoning: true, CacheMarkers: true, CountsTokens: true,
	}})
	same(t, "keys", []KeySource{s.Keys[0], c.Seat("env").Keys[0], c.Seat("file").Keys[0], c.Seat("cmd").Keys[0]}, []KeySource{
		{Value: "seat-secret"}, {Value: "seat-env-secret", Env: "SEAT_KEY"}, {File: filepath.Join(dir, "seat.key")}, {Cmd: "pass show seat"},
	})
}

func TestEveryAgentKey(t *testing.T) {
	c, _ := loadEveryKey(t)
	a := c.Agent("full")
	same(t, "terms", []any{a.Admin, a.ClientOwnsTools, a.Private, a.Banner, a.DailyCap, a.MonthlyCap, a.RequestsPerMinute},
		[]any{true, true, true, false, llm.Micros(500_000), llm.Micros(0), 30})
	same(t, "reach", []bool{a.MayReach("full"), a.MayReach("file"), a.MayReach("cmd")}, []bool{true, true, false})
	for key, want := range map[string]*Agent{
		"agent-secret": a, "agent-env-secret": c.Agent("env"), "agent-file-secret": c.Agent("file"), "seat-secret": nil, "": nil,
	} {
		if got := c.AgentByKey(key); got != want {
			t.Errorf("the key %q is owned by %v", key, got)
		}
	}
}

func TestDefaults(t *testing.T) {
	c := mustParse(t, oneSeat+"agents: {quiet: {banner: false}}")
	s, a := c.Seats[0], c.Agent("anyone")
	same(t, "settings", []any{c.Host, c.Port, c.StateDir, c.Banner, c.HasKeys(), len(c.Warnings)}, []any{"127.0.0.1", 4040, filepath.Join(testDir, "state"), true, false, 0})
	same(t, "seat", []any{s.Model, s.Vision, s.Private, s.NeedsKey, s.Price == nil, s.ReadTimeout}, []any{"a", true, false, false, true, 300 * time.Second})
	same(t, "agents", []any{a.Name, a.Capped(), a.MayReach("a"), a.Banner, c.Agent("quiet").Banner}, []any{DefaultAgent, false, true, true, false})
	same(t, "cap of the unlisted", mustParse(t, oneSeat+"agents: {default: {daily_cap_usd: 2}}").Agent("anyone").DailyCap, 2_000_000)
}

func TestWhereTheConfigIsFound(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	t.Setenv(pathVariable, "")
	t.Setenv("ANTHROPIC_API_KEY", "not-for-the-built-in-config")
	load := func(flag string) *Config {
		t.Helper()
		c, err := Load(flag)
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
	usual := filepath.Join(home, ".sanctum", "sanctum-proxy")

	c := load("")
	same(t, "built-in", []any{c.Path, c.StateDir, len(c.Warnings), c.Seats[0].Keys[0].IsSet()}, []any{"", filepath.Join(usual, "state"), 0, false})
	for model, dialect := range map[string]string{"claude-x": Messages, "gpt-x": Responses, "gemini-x": Gemini} {
		ladder, _ := c.Resolve(model)
		same(t, model, []any{len(ladder.Steps), ladder.Steps[0][0].Model, ladder.Steps[0][0].Seat.ForwardsAuth(dialect)}, []any{1, model, true})
	}

	writeFile(t, filepath.Join(usual, "config.yaml"), localSeats("usual")+"state_dir: ~/kept")
	same(t, "default path", []string{load("").Seats[0].Name, load("").StateDir}, []string{"usual", filepath.Join(home, "kept")})
	t.Setenv(pathVariable, writeFile(t, filepath.Join(home, "env.yaml"), localSeats("env")))
	same(t, "variable", load("").Seats[0].Name, "env")
	writeFile(t, filepath.Join(home, "flag.yaml"), localSeats("flag"))
	same(t, "flag", load("~/flag.yaml").Seats[0].Name, "flag")
	if _, err := Load("~/absent.yaml"); err == nil || !strings.Contains(err.Error(), "absent.yaml") {
		t.Errorf("a named file that is absent gave %v", err)
	}
}

func TestSecretsPrintRedacted(t *testing.T) {
	c, _ := loadEveryKey(t)
	var out strings.Builder
	for _, value := range []any{c.Store, c.Seat("full").Keys[0], c.Agent("full")} {
		fmt.Fprintf(&out, "%v %+v %#v", value, value, value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
		if err := json.NewEncoder(&out).Encode(value); err != nil {
			t.Fatal(err)
		}
	}
	if text := out.String(); strings.Contains(text, "-secret") || strings.Contains(text, "password") || !strings.Contains(text, "[redacted]") {
		t.Error(text)
	}
}

func TestCost(t *testing.T) {
	price := seatOf(t, "name: a, provider: xai, price: {input: 3, output: 15, cache_read: 0.3}").Price
	same(t, "each bucket once", price.Cost(llm.Usage{Input: 10, CacheWrite: 1000, CacheRead: 500, Output: 20}), 30+3000+150+300)
	same(t, "rounded up", price.Cost(llm.Usage{CacheRead: 1}), 1)
	same(t, "absurd usage", price.Cost(llm.Usage{Output: 1 << 62}), maxCost)
	same(t, "negative usage", price.Cost(llm.Usage{Output: -5}), 0)
	same(t, "free", seatOf(t, "name: a, provider: xai, price: {input: 0, output: 0}").Price.Cost(llm.Usage{Input: 9}), 0)
}

func TestSettingsLoadWhateverIsWrongWithTheEntries(t *testing.T) {
	t.Setenv("UNSET_STORE", "")
	path := filepath.Join(t.TempDir(), "config.yaml")
	load := func(settings string, unneeded ...string) (*Config, error) {
		if err := os.WriteFile(path, []byte(settings+"\nmodels: [{name: a, pricee: 1}]\nagents: {ann: {admin: maybe}}\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return LoadSettings(path, unneeded...)
	}
	if c, err := load("state_dir: kept\nstore_env: UNSET_STORE", "store_env"); err != nil || filepath.Base(c.StateDir) != "kept" {
		t.Errorf("got %+v, %v", c, err)
	}
	for _, settings := range []string{"state_dirr: kept", "store_env: UNSET_STORE"} { // either could hide where the keys are
		if _, err := load(settings); err == nil {
			t.Errorf("%s was taken", settings)
		}
	}
}
