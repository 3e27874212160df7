package console

import (
	"strings"

	"proxyd/e2e/harness"
)

const cappedAgents = "teams: {data: {daily_cap_usd: 5}}\nagents: {monthly: {monthly_cap_usd: 40, team: data}, tight: {daily_cap_usd: 0.03}}\n"

func everyAgentAndCapHasItsSpend(w *world) {
	w.restart(strings.Replace(w.config, "price:", "monthly_cap_usd: 900, price:", 1))
	for _, agent := range []string{"monthly", "tight", "stranger", "stranger", "visitor"} {
		w.ask(agent, "paid")
	}
	_, finish := w.stream("tight")
	w.visit("charts")
	w.sees(".caps .meter-head", `monthly this month \$0.0260 of \$40.00; tight today Full for now \$0.0260 \+ \$[\d.]+ reserved of \$0.03; `+
		`team data today \$0.0260 of \$5.00; seat paid this month \$0.13 \+ \$[\d.]+ reserved of \$900.00`)
	finish()
	w.sees(".caps .badge", "Cap reached")
	w.sees(".agents .meter-head", `stranger 2 requests \$0.0520; tight 2 requests \$0.0520; monthly 1 request \$0.0260; visitor 1 request \$0.0260`)

	w.visit("requests?outcome=cut")
	w.sees(".empty h2", "No request matches")
	w.await(`[...document.querySelector("[name=agent]").options].map((o) => o.value)`, ",monthly,stranger,tight,visitor")
}

func aReasonHasItsBeginningAndItsEnd(w *world) {
	// No test can wait for minutes to pass, so the page is given this traffic in place of the daemon's.
	const traffic = `{
		periods: [{}, {connect: 1}, {connect: 2, quota: 1}, {quota: 1}].map((reasons, i) => ({start: "2020-01-01T10:0" + i + ":00Z", reasons, verdicts: {}})),
		losses: [{seat: "paid", reason: "connect", count: 3}, {seat: "limited", reason: "quota", count: 2}]}`
	w.visit("seats")
	w.eval(`((real) => (window.fetch = async (url, options) => (url.includes("/traffic") ? Response.json(` + traffic + `) : real(url, options))))(fetch)`)
	w.visit("charts")
	w.sees(".reasons .meter-head", "connect 15:31 to 15:33 · paid 3; quota since 15:32 · limited 2")
	w.pointAt(".diverts [data-column='1']")
	w.sees(".diverts .legend", "From Jan 1, 15:31 connect 1 quota 0")
}

func chartsAreReadableOnAPhone(w *world) {
	long := strings.Repeat("a-very-long-name-", 3)
	w.restart("models:\n" + harness.Model(long, w.bridge, "host_tools: true") + harness.Model("paid", w.paid, "price: {input: 1000, output: 2000}") +
		"fallbacks: {" + long + ": [paid]}\nagents: {" + long + ": {daily_cap_usd: 0.01, monthly_cap_usd: 1000}}\n")
	w.ask(long, long, "ipython")
	w.visit("charts?window=7d")
	for _, width := range []int64{1600, 340} {
		w.resize(width)
		w.await(`document.querySelector(".outcomes .plot svg")?.clientWidth === document.querySelector(".outcomes .plot")?.clientWidth`, "true")
		w.await(`((days) => days.length > 1 && new Set(days).size === days.length)([...document.querySelectorAll(".outcomes g text")].map((e) => e.textContent))`, "true")
	}
	w.sees(".caps .badge", "Cap reached")
	w.await(`[...document.querySelectorAll(".meter-head > *")].filter((e) => e.offsetHeight > 30 && e.offsetWidth < 100).map((e) => e.innerText)`, "")
	w.fits()

	w.tap(".diverts [data-column='20']")
	w.sees(".diverts .legend", "From .* foreign_tools 0")
	w.tap(".diverts g:has(rect.info)")
	w.sees(".diverts .legend", "From .* foreign_tools 1")
}
