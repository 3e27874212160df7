package console

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chromedp/chromedp/kb"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// place is the focused row, where it is on the screen, the open row, and how many rows there are.
const place = `[document.activeElement.dataset.id, document.activeElement.getBoundingClientRect().top,
	document.querySelector(".row[aria-current]")?.dataset.id, document.querySelectorAll(".row").length]`

func thePlaceHoldsUnderTraffic(w *world) {
	w.flood(200) // more than a first page can hold
	w.visit("")
	w.sees(".tile:first-child strong", "200")
	w.await(`(document.querySelector(".list-foot button")?.click(), document.querySelectorAll(".row").length)`, "200")
	w.click("li:nth-child(190) > .row")
	w.sees(".request-id", w.eval("document.activeElement.dataset.id"))
	was := regexp.QuoteMeta(w.eval(place))

	w.flood(60)
	w.sees(".news", "↑ 60 new")
	w.await(place, was)

	w.hide(true)
	w.flood(300)
	last := w.ask("codex", "paid")
	w.hide(false)
	w.sees(".tile:first-child strong", "561")
	w.sees(".news", `↑ \d+\+ new`)
	w.await(place, was)
	w.await(`(document.querySelector(".news button")?.click(), document.querySelector(".row").dataset.id)`, last)
	w.await(`(document.querySelector(".list-foot button")?.click(), new Set([...document.querySelectorAll(".row")].map((a) => a.href)).size)`, "561")

	// On a phone, coming back from a story finds the list where it was.
	w.resize(380)
	w.visit("requests")
	w.sees("li:first-child > .row .row-id", last)
	w.focus("li:nth-child(90) > .row")
	was = w.eval(place + ".slice(0, 2)")
	w.press(kb.Enter)
	w.sees(".story h2", "codex asked for bridge.*")
	w.ask("codex", "paid")
	w.eval("history.back()")
	w.sees(".news", "↑ 1 new")
	w.await(place+".slice(0, 2)", regexp.QuoteMeta(was))
}

func rowsHoldStillUnderThePointer(w *world) {
	first := w.ask("codex", "paid")
	w.visit("")
	w.pointAt(".row")
	stop := w.steady("codex", "bridge")
	w.sees(".news, .row-id", `↑ \d\d+ new; `+first)
	sent := len(stop())
	w.pointAt(".news button")
	w.sees(".news, .row-id", fmt.Sprintf("↑ %d new; %s", sent, first))
	w.pointAt("[name=request]")
	w.await(`document.querySelectorAll(".row").length`, strconv.Itoa(sent+1))
}

func theListMissesNothingAcrossARestartUnderTraffic(w *world) {
	w.visit("requests?outcome=answered")
	stop := w.steady("codex", "bridge")
	w.focus("[name=request]")
	w.press("half")
	w.await(`document.querySelectorAll(".row").length > 3`, "true")

	w.proxy.Stop()
	w.sees("#health", "Unreachable")
	before := w.eval(`document.querySelectorAll(".row").length`)
	w.proxy.Start(w.t)
	w.await(`document.querySelectorAll(".row").length > 10 + `+before, "true")
	ids := stop()
	slices.Reverse(ids)
	const shown = 100 // well within what the list keeps
	w.await(fmt.Sprintf(`[...document.querySelectorAll(".row")].slice(0, %d).map((a) => a.dataset.id)`, shown), strings.Join(ids[:min(len(ids), shown)], ","))
	w.await("document.activeElement.value", "half")
	w.sees("#health, .alert", "Healthy")
}

func aRowShowsItsEndingHoweverLongItsNames(w *world) {
	long := strings.Repeat("long-", 12)
	config, ladder := "models:\n", []string{}
	for i := range 6 {
		ladder = append(ladder, long+strconv.Itoa(i))
		config += harness.Model(ladder[i], w.bridge, "host_tools: true")
	}
	w.restart(config + harness.Model("paid", w.paid) + fmt.Sprintf("fallbacks: {%s: [%s, paid]}\n", ladder[0], strings.Join(ladder[1:], ", ")))
	w.ask(long, ladder[0], "ipython")
	w.visit("")
	for _, width := range []int64{1280, 340} {
		w.resize(width)
		w.sees(".row-part:last-child", "paid; foreign_tools")
		w.await(`[...document.querySelectorAll(".row-part:last-child")].map((e) =>
			e.offsetWidth > 25 && e.getBoundingClientRect().right <= e.parentNode.getBoundingClientRect().right + 1)`, "true,true")
	}
	w.await(`document.querySelector(".pip:last-child").title`, "paid: seated")
}

func aRequestLoadsWhenItEndsAndArrivesAtTheTop(w *world) {
	long, finish := w.stream("slow")
	short := w.ask("quick", "bridge")
	w.visit("requests/" + short)
	w.sees(".story h2", "quick asked.*")

	// The story before is gone as soon as the address changes, and not when the next has loaded.
	w.eval(`addEventListener("hashchange", () => (window.leftOver = document.querySelectorAll(".story").length), {once: true})`)
	w.visit("requests/" + long)
	w.await("window.leftOver", "0")
	w.sees(".pane .alert", "no record of .* it has not ended yet.* Trying again…")
	finish()
	w.sees(".story h2", "slow asked for paid, and got it.")
	w.visit("requests")
	w.sees(".row-id", long+"; "+short)
}

func aRequestIsFoundByItsIDAcrossARestart(w *world) {
	wanted, other := w.ask("codex", "paid"), w.ask("notebook", "bridge")
	w.visit("")
	w.sees(".row-id", other+"; "+wanted)
	w.sees(".request-id", other)

	w.proxy.Stop()
	w.focus("[name=request]")
	w.enter(" x-sanctum-request-id: " + wanted + " ")
	w.sees("#health, .pane .alert, .story", "Unreachable; proxyd does not answer. Trying again…")
	w.proxy.Start(w.t)
	w.sees("#health, .alert, .request-id", "Healthy; "+wanted)

	after := w.ask("codex", "paid")
	w.click(".news button")
	w.sees(".row-id", after+"; "+other+"; "+wanted)
}

func aSessionIsItsTasks(w *world) {
	client := w.client("claude").With("x-claude-code-session-id", "talk-1")
	w.paid.Play(standin.Sequence(standin.Say(standin.Call("call_1", "ipython", "{}")), hello()))
	first := standin.Prompt("bridge", "hi")
	first.Tools = standin.Tools("ipython")
	call := w.converse(client, first)
	loop := first.Then(call, call.Results("done")...)
	second := loop.Then(w.converse(client, loop), standin.Text("and now?"))
	second.Model = "cheap"
	id := idOf(w.converse(client, second).Header)
	w.converse(w.client("claude").With("x-claude-code-session-id", "talk-2"), first)

	w.visit("requests/" + id)
	w.sees(".context .chip", "session talk-1; rule chores.*")
	w.click(".context a")
	w.sees(".totals", `Tasks 2 Requests 3 Cost \$0.0780`)
	w.sees(".task summary", `Task 1 .* 2 requests 2 diverted \$0.0520 paid ×2 · \$0.0520; Task 2 .* 1 request \$0.0260 paid ×1 · \$0.0260`)
	w.click(".task:last-child summary")
	w.click(".task .row")
	w.sees(".request-id", id)
}

func aPlanTellsTheTruthAndKeepsItsForm(w *world) {
	w.restart(fmt.Sprintf(`models:
  - {name: "any-*", provider: local, api_base: %q}
  - {name: spare, provider: local, api_base: %q}
fallbacks: {any-big: [any-small, any-tiny, spare]}
`, w.limited.URL, w.paid.URL) + keyedAgents)
	reply := w.converse(w.client("").With("x-sanctum-key", "temp-key-0123456789"), standin.Prompt("any-big", "hi"))
	if reply.Status != http.StatusOK {
		w.t.Fatal(reply.Err())
	}
	w.visit("")
	w.focus("#key")
	w.enter("boss-key-0123456789")
	w.sees(".row-route", "any-big → any-small")
	w.visit("try")
	w.sees(".story .about", "Plan as agent boss.*")

	w.focus("[name=model]")
	w.eval("document.activeElement.select()")
	w.enter("any-big")
	const ladder = `any-\*; Skipped; any-\*; Would be seated; It would be the first to be dialled.; any-\* \(any-tiny\); Not reached; spare; Not reached`
	const rungs = ".rung-head strong, .rung-fate, [data-fate=seated] p"
	w.sees(rungs, ladder)

	for _, back := range []string{"history.back()", `document.querySelector("nav a:last-child").click()`} {
		w.click(`nav a[href="#/seats"]`)
		w.sees("main h1", "Seats")
		w.eval(back)
		w.sees(rungs, ladder)
		w.await(`document.querySelector("[name=model]").value`, "any-big")
	}

	w.click("[name=x-sanctum-no-fallback]")
	w.sees(".rung-fate", "Would be seated")
	w.focus("[name=agent]")
	w.enter("y")
	w.sees(".story h2, .rung, .story .alert", "No seat would take a request for any-big.; It would get 401: .*")
}
