package console

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

func aFailingSeatIsMarkedWithItsCause(w *world) {
	w.bridge.Close()
	w.limited.Play(hello())
	w.flood(3)
	w.visit("seats")
	// It first cools for some seconds.
	w.sees("#health, .seat .badge", "Degraded; Failing; Ready; Untried")
	w.sees(".failing", "Unavailable connect: .*refused.*")
	if status := w.proxy.Run(w.t, "status"); !regexp.MustCompile(`bridge +local +failing`).MatchString(status) {
		w.t.Errorf("status prints:\n%s", status)
	}
	w.visit("requests")
	w.sees(`.tile[href="#/seats"]`, "Seats ready 2 ?of 3")
}

func aSeatLeadsToEachOfItsLosses(w *world) {
	w.limited.Play(hello())
	won := w.ask("codex", "bridge")
	foreign := w.ask("codex", "bridge", "ipython")
	w.ask("barred", "bridge")
	w.converse(w.client("codex").With("x-sanctum-private", "1"), standin.Prompt("bridge", "hi"))
	w.bridge.Play(standin.Status(http.StatusInternalServerError, "the <b>disk</b> is full"))
	broken := w.ask("codex", "bridge")
	w.bridge.Play(rateLimit())
	w.ask("codex", "bridge")
	cooling := w.ask("codex", "bridge")

	const card = ".seat:first-child "
	w.visit("seats")
	w.sees(card+".losses code", "cooling; foreign_tools; http_429; http_500; not_allowed; private")
	for link, want := range map[string]string{
		"part=won": won, "reason=foreign_tools": foreign, "part=lost": cooling + "(; [^;]+){4}; " + foreign,
	} {
		w.visit("seats")
		w.click(card + `a[href$="` + link + `"]`)
		w.sees(".row-id", want)
	}
	w.visit("requests/" + broken)
	w.sees(".said", "It said .*the <b>disk</b> is full.*")

	// Both of the rung's times are the reader's.
	w.visit("requests/" + cooling)
	w.sees(".rung:first-child", "bridge Skipped cooling .*")
	w.await(`((text) => [text.includes("UTC"), text.match(/\d\d:\d\d:\d\d/g).length, new Set(text.match(/\d\d:\d\d:\d\d/g)).size])(document.querySelector(".rung").innerText)`, "false,2,1")
}

func aSeatThatHasSpentItsCapIsNotReady(w *world) {
	w.restart(strings.Replace(w.config, "price:", "daily_cap_usd: 0.02, price:", 1))
	const card = ".seat:last-child :is(header .badge, .caps li)"
	w.visit("seats")
	w.sees(card, `Untried; Spent today \$0.00 of \$0.02`)
	w.ask("codex", "paid")
	w.sees(card, `Cap reached; Spent today Cap reached \$0.0260 of \$0.02`)
	w.visit("requests")
	w.sees(`.tile[href="#/seats"]`, "Seats ready 2 ?of 3")
}

func quotaAndAnswersLeadToExamples(w *world) {
	w.restart("models:\n" + harness.Model("small", w.limited, "api_key: [first-key, second-key]") + harness.Model("spare", w.paid) + "fallbacks: {small: [spare]}\n")
	answer := func(script standin.Script) string {
		w.limited.Play(script)
		return w.ask("codex", "small")
	}
	mended := answer(standin.Say(standin.Text("<think>hm</think>hello")))
	doubted := answer(standin.Raw(http.StatusOK, "application/json", `{"choices":[{"message":{"role":"assistant","content":"hello"},"finish_reason":"odd"}]}`))
	flawed := answer(standin.Say(standin.Text("<think>hm</think>")))

	reset := time.Now().Add(2*time.Hour + 30*time.Second).Format(time.RFC3339)
	w.limited.Play(standin.Sequence(standin.Status(http.StatusBadRequest, "Unsupported parameter: 'temperature' is not supported with this model."),
		hello().Header("X-Ratelimit-Limit-Tokens", "1000").Header("X-Ratelimit-Remaining-Tokens", "580").Header("X-Ratelimit-Reset-Tokens", reset)))
	response, err := w.client("codex").Post(w.t.Context(), "/v1/messages",
		[]byte(`{"model":"small","max_tokens":99,"temperature":0.5,"messages":[{"role":"user","content":"hi"}]}`))
	if err != nil {
		w.t.Fatal(err)
	}
	defer response.Body.Close()
	w.visit("requests/" + idOf(response.Header))
	w.sees(".resend", "It first answered 400, .*temperature.*")

	w.visit("seats")
	w.sees(".quota li", `key [12] · tokens resets .*\d\d:\d\d:\d\d, in (2 h 0|1 h 5\d) min 42%`)
	w.sees(".seat:first-child .answers", "4 answers Show wins Mended 25% Doubted 25% Flawed 25%")
	for _, example := range [][3]string{
		{"mended", mended, "Mended think_tags It wrote its reasoning.*"}, {"doubted", doubted, "Doubted unknown_stop .*"}, {"flawed", flawed, ""},
	} {
		w.visit("seats")
		w.click(`a[href$="part=` + example[0] + `"]`)
		w.sees(".row-id, .request-id", example[1]+"; "+example[1])
		w.sees(".remark", example[2])
	}

	w.limited.Play(standin.Sequence(rateLimit(), hello()))
	w.ask("codex", "small")
	w.visit("seats")
	w.sees(".seat:first-child :is(.badge, .cooldown li)", "Partly cooling; Rate limited key [12] · .* left")
	w.visit("try?model=small")
	w.sees("[data-fate=seated] p", "It would be the first to be dialled.")
}
