package cli

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"proxyd/internal/console"
	"proxyd/internal/launch"
)

func TestStatusWithTheDaemonUpAndDown(t *testing.T) {
	d := watchDaemon(t, "agents: {codex: {daily_cap_usd: 0.05}}\n")
	saysInOrder(t, d.run(0, "status"), "HEALTHY "+d.URL()+"/ui", "bridge local untried 0 - -", "codex $0.00 of $0.05")

	d.ask("bridge", unprintable)
	d.ask("bridge", "ipython")
	saysInOrder(t, d.run(0, "status"), "DEGRADED",
		"bridge local untried 0 - foreign_tools ×2", "limited local cooling", "100%", "paid local ready 0 0% -",
		"codex $0.0520 of $0.05, reached", "Needs attention", "limited is cooling (rate_limited)")
	var up, down console.Status
	d.must(json.Unmarshal([]byte(d.run(0, "status", "--json")), &up))
	if up.Status != console.Degraded || up.Seats[1].Live.Healthy || up.Allowances[0].Day != 52_000 {
		t.Errorf("up: %+v", up)
	}

	d.stop()
	saysInOrder(t, d.run(1, "status"), "STOPPED No daemon answers at "+d.URL(), "bridge local foreign_tools ×2", "codex $0.0520 of $0.05, reached")
	d.must(json.Unmarshal([]byte(d.run(1, "status", "--json")), &down))
	if down.Status != console.Stopped || down.Seats[0].Live != nil || down.Seats[0].CommonestLoss != "foreign_tools" {
		t.Errorf("down: %+v", down)
	}
	saysInOrder(t, d.run(1, "status", "--url", d.URL()), "no daemon answers")
}

func TestStatusFindsAnAdminKey(t *testing.T) {
	t.Setenv(launch.KeyVariable, "")
	d := watchDaemon(t, "agents: {aide: {key: aide-key-0123456789}, boss: {key: boss-key-0123456789, admin: true}}\n")
	saysInOrder(t, d.run(0, "status"), "HEALTHY")
	saysInOrder(t, d.run(1, "status", "--url", d.URL()), "refused", "$PROXYD_KEY")
	t.Setenv(launch.KeyVariable, "boss-key-0123456789\n")
	saysInOrder(t, d.run(0, "status", "--url", d.URL()+"/ui/"), "HEALTHY "+d.URL()+"/ui ")
	t.Setenv(launch.KeyVariable, "aide-key-0123456789")
	saysInOrder(t, d.run(1, "status"), "refused", "admin: true")
}

func TestStatusOverMutualTLS(t *testing.T) {
	dir := t.TempDir()
	set, err := makeCerts(dir, nil, []string{"boss"})
	if err != nil {
		t.Fatal(err)
	}
	d := watchDaemon(t, fmt.Sprintf("tls_cert: %q\ntls_key: %q\ntls_client_ca: %q\nagents: {boss: {admin: true}}\n", set.server.CertFile, set.server.KeyFile, set.ca.CertFile))
	asBoss := []string{"status", "--cert", set.agents[0].CertFile, "--cert-key", set.agents[0].KeyFile}
	saysInOrder(t, d.run(1, "status"), "--cert")
	saysInOrder(t, d.run(0, asBoss...), "HEALTHY https://")
	saysInOrder(t, d.run(1, append(asBoss, "--url", d.URL())...), "certificate", "--ca")
	saysInOrder(t, d.run(0, append(asBoss, "--url", d.URL(), "--ca", set.ca.CertFile)...), "HEALTHY")
}

func TestStatusAsksForARestartWhenTLSIsTurnedOnOrOff(t *testing.T) {
	set, err := makeCerts(t.TempDir(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	withTLS := fmt.Sprintf("tls_cert: %q\ntls_key: %q\n", set.server.CertFile, set.server.KeyFile)
	for _, c := range []struct{ before, after, want string }{{"", withTLS, "answers without TLS"}, {withTLS, "", "answers only over TLS"}} {
		d := watchDaemon(t, c.before)
		text, err := os.ReadFile(d.path)
		d.must(err)
		d.must(os.WriteFile(d.path, []byte(strings.TrimSuffix(string(text), c.before)+c.after), 0o600))
		said := d.run(1, "status")
		if saysInOrder(t, said, c.want, "restart it"); strings.Contains(said, "--ca") {
			t.Error(said)
		}
	}
}

func TestStatusNamesUnlistedAgentsAsSpendDoes(t *testing.T) {
	d := watchDaemon(t, "agents: {default: {daily_cap_usd: 50}, ann: {}}\n")
	d.ask("paid")
	saysInOrder(t, d.run(0, "status"), "ann $0.00", "default (all unlisted) $0.0260 of $50.00", "codex $0.0260 1")
	saysInOrder(t, d.run(0, "spend", "--by", "agent"), "codex 1", "$0.0260")
}

func TestStatusDistrustsWhatAnswers(t *testing.T) {
	d := watchDaemon(t, "")
	answerWith := func(handler http.HandlerFunc) string {
		server := httptest.NewServer(handler)
		t.Cleanup(server.Close)
		return server.URL
	}
	hostile := answerWith(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(console.Status{
			Status: unprintable, Node: unprintable, Seats: []console.SeatStatus{{Name: unprintable}},
			Problems: []console.Problem{{Message: unprintable}}, Allowances: []console.Allowance{{Name: unprintable}},
		})
	})
	saysInOrder(t, d.run(0, "status", "--url", hostile), `node evil\x1b`, `evil\x1b`, "AGENT", `evil\x1b`)
	saysInOrder(t, d.run(0, "status", "--url", hostile, "--json"), `"node": "evil\u001b[2J\nDIVERTED\u202e\u009b"`)

	redirects := answerWith(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, d.URL()+r.URL.Path, http.StatusFound)
	})
	saysInOrder(t, d.run(1, "status", "--url", redirects), "does not answer like proxyd: HTTP 302")
	saysInOrder(t, d.run(1, "status", "--url", "localhost:4040"), "must start with http")
}
