package console_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"proxyd/internal/console"
	"proxyd/internal/journal"
	"proxyd/internal/llm"
	"proxyd/internal/report"
	"proxyd/internal/route"
	"proxyd/internal/standin"
)

type page struct {
	Requests      []struct{ ID string }
	Newest, Older int64
}

func (p page) ids() (ids []string) {
	for _, r := range p.Requests {
		ids = append(ids, r.ID)
	}
	return ids
}

func (w *world) list(query string) page { return decode[page](w, "GET /ui/api/requests?"+query, "") }

// awaitRecords waits until the journal holds these requests and no others, the newest first.
func (w *world) awaitRecords(ids ...string) {
	w.t.Helper()
	becomes(w.t, "the list", func() []string { return w.list("").ids() }, ids)
}

type explained struct {
	Record    route.Record
	Story     report.Story
	Unreached []string
}

func (t explained) walk() (rungs []string) {
	for i, rung := range t.Record.Rungs {
		rungs = append(rungs, strings.TrimSpace(fmt.Sprint(rung.Seat, " ", t.Story.Rungs[i].Fate, " ", rung.Reason)))
	}
	return rungs
}

func TestTheListIsFiltered(t *testing.T) {
	w := start(t, "")
	const odd = `x' OR 1=1 -- %_&seat=free`
	direct, diverted, refused := w.ask("codex", "free"), w.ask(odd, "bridge", "ipython"), w.ask("codex", "absent")
	w.awaitRecords(refused, diverted, direct)
	for query, want := range map[string][]string{
		"agent=codex":                    {refused, direct},
		"agent=" + url.QueryEscape(odd):  {diverted},
		"agent=%25":                      nil,
		"seat=bridge":                    {diverted},
		"outcome=refused":                {refused},
		"outcome=answered&agent=codex":   {direct},
		"seat=bridge&part=lost":          {diverted},
		"seat=bridge&part=won":           nil,
		"seat=paid&part=lost":            nil,
		"part=won":                       {diverted, direct},
		"part=mended":                    nil,
		"reason=foreign_tools":           {diverted},
		"reason=foreign_tools&seat=paid": nil,
		"outcome=failed":                 nil,
	} {
		same(t, query, w.list(query).ids(), want)
	}
}

func TestASessionIsFoundWhateverItsName(t *testing.T) {
	w := start(t, "")
	for _, session := range []string{"talk-1", "talk", `<a "b">`} {
		reply, err := w.client("codex").With("x-claude-code-session-id", session).Send(t.Context(), standin.Prompt("free", "hi"))
		w.must(err)
		becomes(t, session, func() []string { return w.list("session=" + url.QueryEscape(session)).ids() }, reply.Header.Values("x-sanctum-request-id"))
	}
}

func TestAnAgentWithNoKeyGetsNoPlan(t *testing.T) {
	w := start(t, keyedAgents+"  keyless: {private: false}\n")
	for agent, want := range map[string]string{"temp": "free", "keyless": "none", "stranger": "none", "": "none"} {
		plan := decode[explained](w, "POST /ui/api/explain", fmt.Sprintf(`{"model":"free","agent":%q}`, agent), "x-sanctum-key", "boss-key-0123456789")
		same(t, agent, plan.Record.Seated, want)
	}
}

func TestOnlyABrowserIsSentOnFromTheRoot(t *testing.T) {
	w := start(t, "")
	same(t, "a browser", w.call("GET /", "", "Accept", "text/html,*/*").header.Get("Content-Type"), "text/html; charset=utf-8")
	same(t, "a client", w.call("GET /", "").status, 404)
}

func TestCursorsReachEveryRequestOnce(t *testing.T) {
	w := start(t, "")
	var sent, listed []string
	for range 130 {
		sent = append(sent, w.ask("codex", "free"))
	}
	slices.Sort(sent)
	becomes(t, "all pages", func() []string {
		p := w.list("")
		for listed = p.ids(); p.Older != 0; listed = append(listed, p.ids()...) {
			p = w.list(fmt.Sprint("before=", p.Older))
		}
		return slices.Sorted(slices.Values(listed))
	}, sent)

	after := fmt.Sprint("after=", w.list("").Newest)
	same(t, "with nothing new", w.list(after).ids(), nil)
	next := w.ask("codex", "free")
	becomes(t, "what is new", func() []string { return w.list(after).ids() }, []string{next})
}

func TestARequestOpensToItsStory(t *testing.T) {
	w := start(t, "")
	const hostile = `</script><img src=x onerror=alert(1)>`
	w.paid.Close()
	id := w.ask("codex", "bridge", "Bash", hostile)
	w.awaitRecords(id)

	got := decode[explained](w, "GET /ui/api/requests/"+id, "")
	same(t, "rungs", got.walk(), []string{"bridge skipped foreign_tools", "paid failed connect", "free seated"})
	same(t, "headline", got.Story.Headline, "codex asked for bridge, and free answered instead.")
	same(t, "foreign tools", got.Story.Tools[0].Names, []string{hostile})
	if body := w.call("GET /ui/api/requests/"+id, "").body; strings.Contains(body, "<") || strings.Contains(body, "hush-prompt") {
		t.Errorf("markup or the prompt is in %s", body)
	}
}

func TestAPlanFollowsTheDaemonsStateAndDialsNothing(t *testing.T) {
	w := start(t, "agents:\n  broke: {daily_cap_usd: 0}\n")
	check := func(question string, want ...string) {
		t.Helper()
		plan := decode[explained](w, "POST /ui/api/explain", question)
		same(t, question, append(plan.walk(), plan.Unreached...), want)
	}
	check(`{"model":"bridge","tools":["Bash"]}`, "bridge seated", "paid", "free")
	check(`{"model":"bridge","tools":["ipython"]}`, "bridge skipped foreign_tools", "paid seated", "free")
	check(`{"model":"bridge","headers":{"x-sanctum-tool-owner":"client"}}`, "bridge skipped tool_owner", "paid seated", "free")
	check(`{"model":"paid","agent":"broke"}`, "paid skipped budget", "free seated")
	check(`{"model":"paid","headers":{"x-sanctum-private":"1"}}`, "paid skipped private", "free skipped private")
	check(`{"model":"bridge","headers":{"x-sanctum-no-fallback":"1"}}`, "bridge seated")
	same(t, "dials", w.bridge.Count()+w.paid.Count()+w.free.Count(), 0)
	w.cool()
	check(`{"model":"paid"}`, "paid skipped cooling", "free seated")
}

func TestStatusAndChartsAddUp(t *testing.T) {
	w := start(t, "agents:\n  codex: {monthly_cap_usd: 50}\n")
	first, second, third := w.ask("codex", "bridge", "ipython"), w.ask("stranger", "bridge", "ipython"), w.ask("codex", "bridge")
	w.awaitRecords(third, second, first)
	losses := []journal.Loss{{Seat: "bridge", Reason: "foreign_tools", Count: 2}}

	status := func() console.Status { return decode[console.Status](w, "GET "+console.StatusPath, "") }
	same(t, "losses", status().Seats[0].Losses, losses)
	becomes(t, "allowances", func() []console.Allowance { return status().Allowances }, []console.Allowance{
		{Name: "codex", Day: paidMicros, Month: paidMicros, MonthlyCap: new(llm.Micros(50e6)), Requests: 2, Tokens: 38},
		{Name: "default", Day: paidMicros, Month: paidMicros, Requests: 1, Tokens: 19, Covers: []console.AgentDay{{Name: "stranger", Day: paidMicros, Requests: 1}}},
	})

	for _, window := range []string{"15m", "1h", "24h", "7d"} {
		traffic := decode[struct {
			Periods []journal.Period
			Losses  []journal.Loss
		}](w, "GET /ui/api/traffic?window="+window, "")
		verdicts := map[string]int64{}
		for _, period := range traffic.Periods {
			for verdict, n := range period.Verdicts {
				verdicts[verdict] += n
			}
		}
		same(t, window, verdicts, map[string]int64{"answered": 1, "diverted": 2})
		same(t, window, traffic.Losses, losses)
	}

	days := decode[struct {
		Days []struct{ Seats map[string]int }
	}](w, "GET /ui/api/spend", "").Days
	same(t, "days", len(days), 14)
	same(t, "today's spend", days[13].Seats, map[string]int{"paid": 2 * paidMicros})
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	w := start(t, "")
	for _, c := range []struct {
		route, body string
		status      int
		says        string
	}{
		{"GET /ui/api/requests?outcome=fine", "", 400, "answered, diverted"},
		{"GET /ui/api/requests?part=fine", "", 400, "won, lost"},
		{"GET /ui/api/requests?after=-1", "", 400, "after must be a cursor"},
		{"GET /ui/api/requests?before=soon", "", 400, "before must be a cursor"},
		{"GET /ui/api/requests/far-away-1", "", 404, `names the node "far-away"`},
		{"GET /ui/api/traffic?window=1y", "", 400, "24h"},
		{"POST /ui/api/explain", `{}`, 400, "model is required"},
		{"POST /ui/api/explain", `{"model":"absent"}`, 404, "known names are bridge"},
		{"POST /ui/api/explain", `{"seat_name":"free"}`, 400, "seat_name"},
		{"POST /ui/api/explain", `{"model":"free"}{}`, 400, "goes on"},
		{"POST /ui/api/explain", `{"model":"` + strings.Repeat("x", 256<<10) + `"}`, 413, "256 KiB"},
		{"POST /ui/api/end-cooldown", `{"seat":"absent"}`, 404, "no seat named"},
		{"POST /ui/api/end-cooldown", `seat=paid`, 400, "not the JSON"},
	} {
		if a := w.call(c.route, c.body); a.status != c.status || !strings.Contains(strings.ReplaceAll(a.body, `\"`, `"`), c.says) {
			t.Errorf("%s %.40s: %d %s", c.route, c.body, a.status, a.body)
		}
	}
}
