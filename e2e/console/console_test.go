package console

import (
	"context"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// TestConsole gives each case a tab and a daemon of its own. They share the browser, which is slow to start.
func TestConsole(t *testing.T) {
	browser := startBrowser(t)
	for _, c := range []struct {
		name string
		test func(*world)
		more string // of the config
	}{
		{"live list", requestsArriveLiveAndOpenByKeyboard, ""},
		{"paging", aLongListIsPagedWithNoGapOrRepeat, ""},
		{"place", thePlaceHoldsUnderTraffic, ""},
		{"pointer", rowsHoldStillUnderThePointer, ""},
		{"steady restart", theListMissesNothingAcrossARestartUnderTraffic, ""},
		{"long rows", aRowShowsItsEndingHoweverLongItsNames, ""},
		{"long request", aRequestLoadsWhenItEndsAndArrivesAtTheTop, ""},
		{"restart", aRequestIsFoundByItsIDAcrossARestart, ""},
		{"frozen", aFrozenDaemonIsSoonReported, ""},
		{"failing seat", aFailingSeatIsMarkedWithItsCause, ""},
		{"losses", aSeatLeadsToEachOfItsLosses, "agents: {barred: {models: [paid]}}\n"},
		{"fleet", aCooldownIsSeenAndEndedOnEveryNode, ""},
		{"fleet requests", nodesShareSpendButNotRequests, ""},
		{"capped seat", aSeatThatHasSpentItsCapIsNotReady, ""},
		{"quota and answers", quotaAndAnswersLeadToExamples, ""},
		{"session", aSessionIsItsTasks, "rules: [{name: chores, when: {model: cheap}, to: paid}]\n"},
		{"spend", everyAgentAndCapHasItsSpend, cappedAgents},
		{"reasons", aReasonHasItsBeginningAndItsEnd, ""},
		{"charts", chartsAreReadableOnAPhone, ""},
		{"seats, charts and plans", seatsChartsAndPlans, "agents: {codex: {daily_cap_usd: 0.05}}\n"},
		{"try it", aPlanTellsTheTruthAndKeepsItsForm, keyedAgents},
		{"hostile names", hostileNamesStayTextAtEveryWidth, ""},
		{"admin key", theKeyIsAskedForAndKeptInTheTab, keyedAgents},
		{"theme", theThemeFollowsTheSystemUntilOneIsChosen, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.test(start(browser, t, c.more))
		})
	}
}

func requestsArriveLiveAndOpenByKeyboard(w *world) {
	run(w.tab, chromedp.Navigate(w.url+"/"))
	w.sees(".empty", "No requests yet .*ANTHROPIC_BASE_URL="+w.url+" claude.*")

	diverted := w.ask("notebook", "bridge", "Bash", "ipython")
	w.sees(".rung-head > :not(.rung-facts)", "bridge; Skipped; foreign_tools; limited; Failed; http_429; paid; Seated")
	w.sees(".tool-group", "ipython foreign: .*; Bash safe: .*")
	w.sees(".remedies strong", "bridge; limited")
	w.ask("codex", "paid")
	w.sees(".row-route", "paid; bridge → paid")
	w.sees(".tile strong", `2; 1; 0; 2; \$0.0520`)

	w.focus("[name=part]")
	w.press(kb.Tab + kb.ArrowUp + kb.Enter)
	w.sees(".story h2", "codex asked for paid, and got it.")
	w.ask("codex", "absent")
	w.sees(".news, .row .badge", "↑ 1 new; Answered; Diverted")
	w.press(kb.ArrowDown + kb.Enter) // the focus has stayed on its row
	w.sees(".request-id", diverted)

	w.focus("[name=outcome]")
	w.press("Ref")
	w.sees(".row-route", "absent")
	w.visit("requests?seat=limited")
	w.sees(".row-route", "bridge → paid")
	w.visit("requests?agent=codex&outcome=diverted")
	w.sees(".empty h2", "No request matches")
	w.click(".empty a")
	w.sees(".row .badge", "Refused; Answered; Diverted")
}

func aLongListIsPagedWithNoGapOrRepeat(w *world) {
	const sent = 150
	for range sent {
		w.ask("codex", "bridge")
	}
	w.visit("")
	w.sees(".tile:first-child strong", "150")
	w.await(`(document.querySelector(".list-foot button")?.click(), new Set([...document.querySelectorAll(".row")].map((a) => a.href)).size)`, "150")
	w.await(`document.querySelectorAll(".row").length`, "150")
}

func seatsChartsAndPlans(w *world) {
	w.visit("charts")
	w.sees(".empty h2", "No requests in this period; No seat lost in this period; Nothing spent")
	w.ask("codex", "bridge", "ipython")
	w.ask("codex", "bridge", "ipython")
	w.visit("charts?window=24h")
	w.sees(".legend", `In all Diverted 2; In all cooling 1 foreign_tools 2 http_429 1; In all paid \$0.0520`)
	w.sees(":is(.reasons, .caps) .meter-head", `foreign_tools .* bridge 2; cooling .* limited 1; http_429 .* limited 1; codex today Cap reached \$0.0520 of \$0.05`)
	w.await(`[...document.querySelectorAll(".plot")].map((plot) => plot.querySelector("rect:not(.slot)").getBBox().height > 20)`, "true,true,true")
	w.focus(".plot")
	w.press(strings.Repeat(kb.ArrowLeft, 3))
	w.sees(".legend", "From .* Diverted 0; In all .*")

	w.click(`nav a[href="#/try"]`)
	w.sees(".rung-fate", "Would be seated; Not reached; Not reached")
	w.focus("[name=agent]")
	w.enter("codex")
	w.focus("[name=tools]")
	w.enter("Bash, ipython")
	w.sees(".rung-head strong, .rung-head code", "bridge; foreign_tools; limited; cooling; paid; budget; limited")
	w.focus("[name=model]")
	w.press(kb.End + "s" + kb.Enter)
	w.sees(".pane .alert", `no seat serves the model "bridges".*`)

	w.click(`nav a[href="#/seats"]`)
	w.sees("#health, .seat .badge", "Degraded; Untried; Cooling; Ready")
	w.focus(".cooldown button")
	w.press(kb.Enter)
	w.sees(":focus", "Its cooldown was ended at .*")
	w.sees("#health, .seat .badge", "Healthy; Untried; Unproven; Ready")

	w.proxy.Configure(w.t, w.config+"fallbaks: {}\n")
	w.sees("#alerts", "The config file is refused.*fallbaks.*")
	w.proxy.Stop()
	w.sees("#health, #outage", "Unreachable; proxyd does not answer.*")
	w.proxy.Configure(w.t, w.config)
	w.proxy.Start(w.t)
	w.sees("#health, .alert:not(.good)", "Healthy")
}

func hostileNamesStayTextAtEveryWidth(w *world) {
	const (
		markup = `"><img src=x onerror="document.title='run'"><script>document.title='run'</script>`
		agent  = `<svg onload="document.title='run'">&agent=x#/try`
	)
	long := strings.Repeat("w", 120)
	w.ask(agent, "`"+markup+"`"+long)
	id := w.ask(agent, "bridge", markup, "`a`\u202egpj.exe", "__proto__", long)
	inert := func() {
		w.t.Helper()
		w.await(`document.querySelectorAll("main :is(img, script, [onload], [onerror])").length + " " + document.title`, "0 .* · proxyd")
		w.fits()
		// A name that is squeezed to a letter a line is far taller than it is wide.
		w.await(`[...document.querySelectorAll("main :is(span, a, code, strong, h2)")].filter((e) => e.offsetWidth < 40 && e.offsetHeight > 60).length`, "0")
	}
	names := []string{markup, "`a`\\u{202e}gpj.exe", "__proto__", long}

	for _, width := range []int64{1280, 340} {
		w.resize(width)
		w.visit("requests/" + id)
		w.sees(".story h2", regexp.QuoteMeta(agent)+" asked for bridge.*")
		w.sees(".tool-group .chip", regexp.QuoteMeta(strings.Join(names, "; ")))
		w.sees(".rung:first-child p", ".*"+regexp.QuoteMeta(strings.Join(names, ","))+".")
		inert()
		for _, view := range [][2]string{
			{"seats", ".cooldown"}, {"requests", ".row"}, {"charts", ".agents .meters"}, {"try", ".try .ladder"}, {"requests/" + markup, ".pane .alert"},
		} {
			w.visit(view[0])
			w.sees(view[1], ".+")
			inert()
		}
	}

	// At a phone's width the story takes the list's place.
	w.visit("requests")
	w.sees(".row .badge", "Diverted; Refused")
	w.focus("[name=agent]")
	w.press(kb.ArrowDown)
	w.await("location.hash", `#/requests\?agent=%3Csvg.*%26agent%3Dx%23%2Ftry`)
	w.sees(".row .badge", "Diverted; Refused")
	w.click("li:last-child > .row")
	w.sees(".row, .story .alert", "no seat serves the model \"`.*<script>.*`w+\".*")
	inert()
	w.press(kb.Escape)
	w.sees(":focus .badge, .story", "Refused")
}

func theKeyIsAskedForAndKeptInTheTab(w *world) {
	w.visit("seats")
	w.sees("main h1, .alert", "This console needs an admin key")
	for key, refusal := range map[string]string{"wrong": "No agent has that key.", "temp-key-0123456789": ".*admin: true"} {
		w.enter(key)
		w.sees(".alert", refusal)
	}
	// A key that is offered while the daemon is down is tried again when it is back.
	w.proxy.Stop()
	w.enter("boss-key-0123456789")
	w.sees("#outage", "proxyd does not answer. The console keeps trying.")
	w.proxy.Start(w.t)
	w.sees(".seat h2", "bridge; limited; paid")
	w.visit("requests")
	w.sees(".empty pre", "ANTHROPIC_BASE_URL=.* ANTHROPIC_AUTH_TOKEN=KEY claude")
	w.visit("seats")
	w.await(`[location.href, document.cookie, JSON.stringify(localStorage)].join().includes("boss-key")`, "false")
	run(w.tab, chromedp.Reload())
	w.sees(".seat h2", "bridge; limited; paid")

	// The admin's key is withdrawn while the page is open.
	w.proxy.Configure(w.t, strings.Replace(w.config, "boss-key", "next-key", 1))
	w.sees("main h1, .seat", "This console needs an admin key")
	w.enter("next-key-0123456789")
	w.click("#lock")
	w.sees("main h1, .seat", "This console needs an admin key")
	w.await("sessionStorage.length", "0")
}

func theThemeFollowsTheSystemUntilOneIsChosen(w *world) {
	const isDark = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`
	w.visit("")
	w.prefer("dark")
	w.await(isDark, "true")
	w.prefer("light")
	w.await(isDark, "false")
	w.click("#theme")
	w.await(isDark, "true")

	// The choice holds from the moment that there is a body to paint.
	w.send(func(ctx context.Context, target *chromedp.Target) error {
		const source = `new MutationObserver(() => document.body && (window.firstTheme ??= document.documentElement.dataset.theme ?? "none"))
			.observe(document, {childList: true, subtree: true})`
		_, err := cdp.Call(ctx, target, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: source})
		return err
	})
	run(w.tab, chromedp.Reload())
	w.await("window.firstTheme", "dark")
	w.await(isDark, "true")
}
