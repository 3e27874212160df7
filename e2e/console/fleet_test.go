package console

import (
	"fmt"
	"os/exec"
	"strconv"

	"proxyd/e2e/harness"
)

// twoNodes runs the daemon and a second on one config and store, and returns the second with a tab of its own.
func (w *world) twoNodes(config string) *world {
	w.t.Helper()
	port := harness.FreePort(w.t)
	redis := exec.Command(harness.Program(w.t, "redis-server"), "--bind", "127.0.0.1", "--port", strconv.Itoa(port), "--save", "")
	redis.Dir = w.t.TempDir()
	harness.Serve(w.t, redis, port)
	config = fmt.Sprintf("store: redis://127.0.0.1:%d\n%s", port, config)
	w.restart(config)
	there := *w
	there.proxy = harness.Start(w.t, config)
	there.tab = openTab(w.browser, w.t, there.proxy)
	return &there
}

func aCooldownIsSeenAndEndedOnEveryNode(w *world) {
	there := w.twoNodes("models:\n" + harness.Model("any-*", w.limited) + harness.Model("spare", w.paid) + "fallbacks: {any-big: [spare]}\n")
	w.visit("seats")
	there.visit("seats")

	const card, cooling = ".seat:first-child :is(.badge, .alert)", "Cooling; Rate limited any-big · .* left.*"
	w.ask("codex", "any-big")
	w.sees(card, cooling)
	there.sees(card, cooling)

	there.click(".cooldown button")
	there.sees(card, "Untried; Its cooldown was ended.*")
	w.sees(card, "Unproven")
	w.visit("requests/" + w.ask("codex", "any-big"))
	w.sees(".rung-fate", "Seated")

	w.limited.Play(rateLimit())
	w.ask("codex", "any-big")
	there.sees(card, "Cooling; Rate limited any-big · [^;]* End cooldown")
}

func nodesShareSpendButNotRequests(w *world) {
	there := w.twoNodes(w.config)
	id := w.ask("here", "paid")
	there.ask("there", "paid")
	there.visit("charts")
	there.sees(".outcomes .legend, .agents .meter-head", `In all Answered 1; here 1 request \$0.0260; there 1 request \$0.0260`)
	there.visit("requests/" + id)
	there.sees(".pane .alert", "no record of .* the id names the node .* so ask there.*")
}
