package access_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"proxyd/internal/access"
	"proxyd/internal/config"
)

const (
	annKey, rootKey = "ann-key-0123456789", "root-key-0123456789"
	keyedAgents     = "agents: {ann: {key: " + annKey + ", private: true}, root: {key: " + rootKey + ", admin: true}}"
)

func load(t *testing.T, settings string) *config.Config {
	t.Helper()
	const seats = "models: [{name: a, provider: local, api_base: 'http://127.0.0.1:9'}]\n"
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(seats+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func TestAdminRoutes(t *testing.T) {
	anonymous, keyed := load(t, "allow_anonymous: true"), load(t, keyedAgents)
	const here, away = "127.0.0.1:9", "192.0.2.1:9"
	for _, c := range []struct {
		cfg                     *config.Config
		from, host, key, origin string
		want                    int
	}{
		{anonymous, here, "localhost", "", "", 0},
		{anonymous, away, "localhost", "", "", 403},
		{anonymous, here, "page.example", "", "", 403},
		{keyed, here, "localhost", "", "", 401},
		{keyed, here, "localhost", annKey, "", 403},
		{keyed, away, "proxyd.example", rootKey, "", 0},
		{keyed, away, "proxyd.example", rootKey, "https://page.example", 403},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/ui/api/explain", nil)
		request.RemoteAddr, request.Host = c.from, c.host
		request.Header = http.Header{"X-Sanctum-Key": {c.key}, "Origin": {c.origin}}
		status := 0
		if refusal := access.Admin(c.cfg, request); refusal != nil {
			status = refusal.Status
		}
		if status != c.want {
			t.Errorf("%s at %s with %q from %q: got %d, want %d", c.from, c.host, c.key, c.origin, status, c.want)
		}
	}
}

func TestAGrantKeepsProxydsKeyOutOfTheLogin(t *testing.T) {
	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/v1/models", nil)
	request.Header = http.Header{"Authorization": {"Bearer " + annKey}, "X-Api-Key": {"her own"}}
	who, refusal := access.Identify(load(t, keyedAgents), request)
	if refusal != nil || who.Name != "ann" || who.Login.Authorization != "" || who.Login.APIKey != "her own" {
		t.Fatalf("got %+v, %v", who, refusal)
	}
}

func TestAHeaderCanOnlyTightenTheTerms(t *testing.T) {
	cfg := load(t, keyedAgents)
	for _, c := range []struct {
		agent, header string
		private       bool
	}{{"root", "", false}, {"root", " Off", false}, {"root", "1", true}, {"root", "yse", true}, {"ann", "0", true}} {
		if got := access.CallerOf(cfg, c.agent, http.Header{"X-Sanctum-Private": {c.header}}).Private; got != c.private {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
