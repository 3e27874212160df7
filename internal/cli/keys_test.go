package cli

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/config"
)

// teamConfig is the path of a config that commands can be run on.
type teamConfig string

func newTeamConfig(t *testing.T, settings string) teamConfig {
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte("models: [{name: a, provider: local, api_base: 'http://127.0.0.1:9'}]\n"+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	return teamConfig(path)
}

func (c teamConfig) run(t *testing.T, wantStatus int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, notes strings.Builder
	if status := Run(t.Context(), append(args, "--config", string(c)), &out, &notes); status != wantStatus {
		t.Fatalf("%v exited %d:\n%s%s", args, status, &out, &notes)
	}
	return out.String(), notes.String()
}

func TestKeysAreIssuedListedAndRevoked(t *testing.T) {
	c := newTeamConfig(t, "host: 0.0.0.0")
	c.run(t, 1, "check")
	first, _ := c.run(t, 0, "keys", "add", "ann", "--days", "30")
	second, _ := c.run(t, 0, "keys", "add", "ann")
	if first == second || len(strings.Fields(first)) != 1 {
		t.Fatalf("got %q and %q", first, second)
	}
	listed := func(key string) listedKey {
		var list struct{ Keys []listedKey }
		out, _ := c.run(t, 0, "keys", "list", "--json")
		if err := json.Unmarshal([]byte(out), &list); err != nil {
			t.Fatal(err)
		}
		for _, l := range list.Keys {
			if strings.HasPrefix(config.HashKey(strings.TrimSpace(key)), l.ID) {
				return l
			}
		}
		return listedKey{}
	}
	if l := listed(first); !l.Expires.Equal(l.Issued.AddDate(0, 0, 30)) || !listed(second).Expires.IsZero() {
		t.Errorf("got %+v and %+v", l, listed(second))
	}

	c.run(t, 0, "keys", "revoke", "ann", "--id", listed(first).ID)
	if listed(first).State != "revoked" || listed(second).State != "active" {
		t.Errorf("got %+v and %+v", listed(first), listed(second))
	}
	c.run(t, 0, "keys", "revoke", "ann")
	if out, _ := c.run(t, 0, "keys", "list"); strings.Count(out, "revoked") != 2 {
		t.Errorf("got %s", out)
	}
	c.run(t, 0, "check") // the host is still guarded
}

func TestAKeysCommandThatFailsLeavesAuthenticationOff(t *testing.T) {
	for _, c := range []struct {
		settings string
		args     []string
	}{
		{"", []string{"add", ""}}, {"", []string{"add", "a\nb"}}, {"", []string{"add", strings.Repeat("a", 65)}},
		{"", []string{"add", "ann", "--days", "0"}}, {"", []string{"add", "ann", "--days", "999999999"}}, {"", []string{"revoke", "ann"}},
		{"store: redis://127.0.0.1:9", []string{"add", "ann"}},
	} {
		path := newTeamConfig(t, c.settings)
		out, _ := path.run(t, 1, append([]string{"keys"}, c.args...)...)
		if cfg, err := config.Load(string(path)); err != nil || cfg.HasKeys() || out != "" {
			t.Errorf("%q printed %q, or turned keys on (%v)", c.args, out, err)
		}
	}
}

func TestKeysNeedNoneOfTheDaemonsOtherVariables(t *testing.T) {
	c := newTeamConfig(t, "agents: {boss: {key_env: PROXYD_TEST_UNSET}}")
	c.run(t, 0, "keys", "add", "ann")
	c.run(t, 0, "keys", "revoke", "ann")
}

func TestAlertsTestReportsEachHookWithoutItsURL(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/hush-good" {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer hook.Close()
	c := newTeamConfig(t, "alerts: [{url: '"+hook.URL+"/hush-good', on: [seat_up]}, {url: '"+hook.URL+"/hush-bad', format: slack}, {url: 'http://127.0.0.1:9/hush', format: ntfy}]")
	out, notes := c.run(t, 1, "alerts", "test")
	saysInOrder(t, out, "hook 1 (json): sent", "hook 2 (slack): failed: HTTP 404", "hook 3 (ntfy): failed: ", "refused")
	if strings.Contains(out+notes, "hush") || strings.Contains(out+notes, "127.0.0.1") {
		t.Errorf("a URL shows in %s%s", out, notes)
	}
}

func TestAlertsTestFailsForAHookWhoseVariableIsUnset(t *testing.T) {
	out, _ := newTeamConfig(t, "alerts: [{url_env: PROXYD_TEST_UNSET}]").run(t, 1, "alerts", "test")
	saysInOrder(t, out, "$PROXYD_TEST_UNSET")
}
