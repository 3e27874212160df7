package console_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"proxyd/internal/console"
	"proxyd/internal/standin"
)

type seatHealth struct {
	Healthy   bool    `json:"healthy"`
	ErrorRate float64 `json:"error_rate_pct"`
}

type health struct {
	Status string                `json:"status"`
	Seats  map[string]seatHealth `json:"seats"`
	Build  struct {
		GitSHA string `json:"git_sha"`
	} `json:"build"`
	Config map[string]any `json:"config"`
}

func TestHealthFollowsACooldownToItsEnd(t *testing.T) {
	w := start(t, "")
	h := decode[health](w, "GET /health", "")
	same(t, "at first", []any{h.Status, h.Build.GitSHA != "", h.Config}, []any{"healthy", true, map[string]any{}})

	w.ask("codex", "paid")
	w.cool()
	h = decode[health](w, "GET /health", "")
	same(t, "status", h.Status, "degraded")
	same(t, "seats", h.Seats, map[string]seatHealth{"bridge": {true, 0}, "paid": {false, 50}, "free": {true, 0}, "any-*": {true, 0}})
	w.ask("codex", "paid")
	same(t, "dials while cooling", w.paid.Count(), 2)

	for _, want := range []bool{true, false} {
		same(t, "ended", decode[map[string]bool](w, "POST /ui/api/end-cooldown", `{"seat":"paid"}`), map[string]bool{"ended": want})
	}
	same(t, "afterwards", decode[health](w, "GET /health", "").Status, "healthy")
	w.ask("codex", "paid")
	same(t, "dials afterwards", w.paid.Count(), 3)
}

func TestHealthNamesARefusedConfigUntilItIsMended(t *testing.T) {
	w := start(t, "")
	w.configure("fallbaks: {}\n")
	_ = w.Reload()
	if h := decode[health](w, "GET /health", ""); h.Status != "degraded" || !strings.Contains(fmt.Sprint(h.Config["error"]), "fallbaks") {
		t.Errorf("with a broken file: %+v", h)
	}
	w.configure("state_dir: elsewhere\n")
	w.must(w.Reload())
	h := decode[health](w, "GET /health", "")
	same(t, "mended", []any{h.Status, h.Config}, []any{"healthy", map[string]any{"restart_needed": []any{"state_dir"}}})
}

// hold keeps a request open at the priced seat until release is called.
func (w *world) hold(agent string) (release func()) {
	gate, done := make(chan struct{}), make(chan error)
	w.paid.Play(standin.Say(standin.Text("hello")).After(gate))
	next := w.paid.Count() + 1
	go func() {
		_, err := w.client(agent).Send(w.t.Context(), standin.Prompt("paid", "hi"))
		done <- err
	}()
	_, err := w.paid.Await(w.t.Context(), next)
	w.must(err)
	return func() {
		close(gate)
		w.must(<-done)
	}
}

func TestHealthIsDownWhileDraining(t *testing.T) {
	w := start(t, "")
	defer w.hold("codex")()
	go func() { _ = w.Shutdown(context.Background()) }()
	becomes(t, "status", func() int { return w.call("GET /health", "").status }, http.StatusServiceUnavailable)
	if body := w.call("GET /health", "").body; !strings.HasPrefix(body, `{"status":"down"`) {
		t.Error(body)
	}
}

func TestStatsCoverListedAndUnlistedAgents(t *testing.T) {
	w := start(t, "agents:\n  codex: {daily_cap_usd: 50}\n  idle: {}\n")
	agents := func() map[string]map[string]float64 {
		return decode[struct{ Agents map[string]map[string]float64 }](w, "GET /stats", "").Agents
	}
	w.ask("stranger", "free")
	w.ask("codex", "paid")
	release := w.hold("codex")
	if reserved := agents()["codex"]["reserved_usd"]; reserved < 4096*0.002 {
		t.Errorf("an open request reserves $%v, less than its output limit costs", reserved)
	}
	release()
	becomes(t, "agents", agents, map[string]map[string]float64{
		"codex":    {"spent_usd": 2 * paidMicros / 1e6, "reserved_usd": 0, "cap_usd": 50, "requests": 2, "tokens_used": 38},
		"idle":     {"spent_usd": 0, "reserved_usd": 0, "requests": 0, "tokens_used": 0},
		"stranger": {"spent_usd": 0, "reserved_usd": 0, "requests": 1, "tokens_used": 19},
	})
}

func TestALostStoreIsNeverShownAsZero(t *testing.T) {
	hangsUp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = hangsUp.Close() })
	go func() {
		for conn, err := hangsUp.Accept(); err == nil; conn, err = hangsUp.Accept() {
			_ = conn.Close()
		}
	}()
	w := start(t, "store: redis://:hush-password@"+hangsUp.Addr().String()+"\nagents: {codex: {daily_cap_usd: 5}}\n")
	becomes(t, "missing lines", func() string { return w.lacks(`proxyd_degraded{part="ledger"} 1`) }, "")
	same(t, "/health", decode[health](w, "GET /health", "").Status, "degraded")
	same(t, "allowances", decode[console.Status](w, "GET "+console.StatusPath, "").Allowances, nil)
	for route, status := range map[string]int{"GET /stats": 503, "GET /ui/api/spend": 503, "GET /metrics": 200, "GET /health": 200} {
		if a := w.call(route, ""); a.status != status || strings.Contains(a.body, "hush-") || strings.Contains(a.body, "spent_usd") {
			t.Errorf("%s: %d %s", route, a.status, a.body)
		}
	}
}

// lacks returns those of the lines that /metrics does not have.
func (w *world) lacks(lines ...string) string {
	have := strings.Split(w.call("GET /metrics", "").body, "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(have, line) }), "\n")
}

func TestMetricsCountEachRung(t *testing.T) {
	w := start(t, "agents:\n  codex: {daily_cap_usd: 50}\n")
	w.ask("codex", "bridge", "ipython")
	w.cool()
	becomes(t, "missing lines", func() string {
		return w.lacks(
			`proxyd_requests_total{agent="codex",outcome="diverted",seat="paid"} 1`,
			`proxyd_requests_total{agent="codex",outcome="diverted",seat="free"} 1`,
			`proxyd_seat_skips_total{reason="foreign_tools",seat="bridge"} 1`,
			`proxyd_seat_failures_total{cause="rate_limited",reason="http_429",seat="paid"} 1`,
			`proxyd_tokens_total{agent="codex",kind="input",seat="paid"} 12`,
			`proxyd_tokens_total{agent="codex",kind="output",seat="free"} 7`,
			`proxyd_spend_usd_total{agent="codex",seat="paid"} 0.026`,
			`proxyd_first_content_seconds_count{seat="paid"} 1`,
			`proxyd_request_duration_seconds_count{seat="free"} 1`,
			`proxyd_seat_healthy{seat="paid"} 0`,
			`proxyd_seat_healthy{seat="free"} 1`,
			`proxyd_degraded{part="seat"} 1`,
			`proxyd_degraded{part="ledger"} 0`,
			`proxyd_budget_spent_usd{agent="codex",period="daily"} 0.026`,
			`proxyd_budget_cap_usd{agent="codex",period="daily"} 50`,
		)
	}, "")
}

func TestCallersCannotAddLabels(t *testing.T) {
	w := start(t, "model_aliases: {\"alias-*\": bridge}\n")
	for n := range 3 {
		name := fmt.Sprint("made_up_", n)
		w.ask(name, "bridge", name)
		w.ask(name, name)
		w.ask(name, "alias-"+name)
		w.ask(name, "any-"+name)
	}
	becomes(t, "missing lines", func() string {
		return w.lacks(
			`proxyd_requests_total{agent="default",outcome="diverted",seat="paid"} 3`,
			`proxyd_requests_total{agent="default",outcome="refused",seat="none"} 3`,
			`proxyd_requests_total{agent="default",outcome="answered",seat="bridge"} 3`,
			`proxyd_requests_total{agent="default",outcome="answered",seat="any-*"} 3`,
		)
	}, "")
	for line := range strings.Lines(w.call("GET /metrics", "").body) {
		if strings.Contains(line, "made_up") {
			t.Errorf("a caller's text is a label: %s", line)
		}
	}
}
