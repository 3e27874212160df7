package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/catalogue"
	lt "proxyd/internal/ledger/ledgertest"
)

func modelsFixture(t *testing.T, config string) (run func(args ...string) (string, error), update func(status int, body string) error) {
	path := filepath.Join(t.TempDir(), "config.yaml")
	lt.Same(t, os.WriteFile(path, []byte(config), 0o600), nil)
	run = func(args ...string) (string, error) {
		var out strings.Builder
		cmd := newModelsCommand(&globals{configPath: path})
		cmd.SetArgs(append([]string{}, args...))
		cmd.SetOut(&out)
		cmd.SetErr(io.Discard)
		err := cmd.ExecuteContext(t.Context())
		return out.String(), err
	}
	return run, func(status int, body string) error {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}))
		defer server.Close()
		_, err := run("update", "--url", server.URL)
		return err
	}
}

const newerCatalogue = `{"google":{"api":"https://elsewhere.example","models":{"gemini-next":{"cost":{"input":3,"output":9},"limit":{"context":5000,"output":100}}}}}`

func TestAnUpdateCuresAConfigThatLackedAPrice(t *testing.T) {
	run, update := modelsFixture(t, "state_dir: kept\nmodels: [{name: gemini-next, provider: gemini, max_tokens: 70, daily_cap_usd: 1}]")
	_, err := run()
	lt.Same(t, err != nil, true)
	lt.Same(t, update(200, newerCatalogue), nil)
	out, err := run("--json")
	lt.Same(t, err, nil)
	var got struct{ Models []modelJSON }
	lt.Same(t, json.Unmarshal([]byte(out), &got), nil)
	m := got.Models[0]
	lt.Same(t, []any{m.Price.Output, *m.ContextWindow, *m.MaxTokens, m.Sources["max_tokens"]}, []any{9.0, int64(5000), int64(70), "config"})
	lt.Same(t, strings.HasPrefix(m.Sources["price"], "updated 20"), true)
}

func TestAnUpdateThatWouldBreakTheConfigIsTakenBack(t *testing.T) {
	run, update := modelsFixture(t, "models: [{name: gemini-next, provider: gemini, api_key: k, daily_cap_usd: 1}]")
	lt.Same(t, update(200, newerCatalogue), nil)
	before, _ := run()
	err := update(200, `{"google":{"models":{"gemini-next":{"cost":{"input":0,"output":0},"limit":{"context":5000}}}}}`)
	lt.Same(t, err != nil && strings.Contains(err.Error(), "the config would be refused"), true)
	after, err := run()
	lt.Same(t, []any{after, err}, []any{before, nil})
}

func TestABadDownloadChangesNothing(t *testing.T) {
	run, update := modelsFixture(t, `models: [{name: "gemini-n*", provider: gemini}]`)
	lt.Same(t, update(200, newerCatalogue), nil)
	before, _ := run()
	lt.Same(t, strings.Contains(before, "3 / 3 / 9") && strings.Contains(before, "unpriced"), true)
	for _, c := range []struct {
		status    int
		body, why string
	}{
		{503, newerCatalogue, "status 503"},
		{200, "<html>", "not JSON"},
		{200, newerCatalogue[:60], "not JSON"},
		{200, `["a list"]`, "not in the shape"},
		{200, `{"google":{"models":{"m":{"cost":"cheap"}}}}`, "not in the shape"},
		{200, `{"google":{"models":{"m":{}}}}`, "no model"},
		{200, strings.Replace(newerCatalogue, "google", "nobody", 1), "that proxyd knows"},
		{200, newerCatalogue + strings.Repeat(" ", catalogue.MaxSheetSize), "larger than 16 MiB"},
	} {
		if err := update(c.status, c.body); err == nil || !strings.Contains(err.Error(), c.why) {
			t.Errorf("%.50s gave %v, want %q", c.body, err, c.why)
		}
		after, _ := run()
		lt.Same(t, after, before)
	}
}
