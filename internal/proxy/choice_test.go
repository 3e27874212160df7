package proxy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"proxyd/internal/proxy"
	"proxyd/internal/standin"
)

func (r *rig) inSession(name string) standin.Client {
	return r.client(standin.Messages).With("X-Claude-Code-Session-Id", name)
}

// steps is a prompt and so many rounds of its tool loop.
func steps(n int) standin.Conversation {
	conv := withTools("Read")
	for i := range n {
		id := fmt.Sprint("c", i)
		conv.Turns = append(conv.Turns, standin.Assistant(standin.Call(id, "Read", `{}`)), standin.User(standin.Result(id, "ok")))
	}
	return conv
}

const threeSeats = "models: [{name: a, $chat}, {name: b, $chat}, {name: c, $chat, private: true}]\nfallbacks: {b: [c]}\n"

func TestTheFirstMatchingRuleBringsItsOwnLadder(t *testing.T) {
	t.Parallel()
	r := start(t, threeSeats+`rules:
  - {name: both, when: {tool: "mcp__*", header: {x-team: "data*"}}, to: c}
  - {name: tools, when: {tool: ["mcp__*", Grep]}, to: b}
  - {name: long, when: {over_tokens: 500}, to: c}`)
	for want, got := range map[string]reply{
		"a ":      r.send(r.chat.With("X-Team", "data-eng"), withTools("Read")),
		"b tools": r.send(r.chat, withTools("mcp__db")),
		"c both":  r.send(r.chat.With("X-Team", "data-eng"), withTools("mcp__db")),
		"c long":  r.send(r.chat, standin.Prompt("a", tokens(600))),
	} {
		equal(t, "seat and rule", got.sanctum("Seated")+" "+got.sanctum("Rule")+got.sanctum("Route"), want)
		equal(t, "text", got.Text(), "from "+want[:1])
	}
	equal(t, "the plan's rule", r.dryRun(r.chat, withTools("Grep")).Rule, "tools")
	r.send(r.chat.With("X-Sanctum-No-Fallback", "1"), withTools("Grep")).wantSeated("a", "")
	r.b.Play(failWith(500))
	equal(t, "route", r.send(r.chat, withTools("Grep")).wantSeated("c", "b=http_500").sanctum("Route"), "diverted")
}

func TestARuleLoosensNothing(t *testing.T) {
	t.Parallel()
	r := start(t, threeSeats+`rules:
  - {when: {agent: bot}, to: b}
  - {when: {project: "*/acme"}, to: c, private: true}`)
	bot := r.inSession("s").With("X-Sanctum-Agent", "bot")
	r.send(bot, standin.Prompt("c", "Hello.")).wantSeated("c", "b=private")
	equal(t, "the seat for vectors", r.embed(r.chat.With("X-Sanctum-Agent", "bot")).sanctum("Seated"), "a")

	r.send(bot.With("X-Sanctum-Project", "/src/acme"), hello()).wantSeated("c", "b=private")
	r.send(bot, hello()).wantSeated("c", "b=private") // the session remembers its project
	r.send(bot.With("X-Sanctum-No-Fallback", "1"), hello()).wantError(http.StatusServiceUnavailable, "ROUTE FAILED")
	r.wantDials(1, 0, 3)
}

func TestADivertedTaskStaysUntilItsSeatFailsOrANewPrompt(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat", "$chat")+"sticky: task")
	me := r.inSession("s")
	r.a.Play(standin.Sequence(failWith(529), say("from a")))
	first := r.send(me, steps(0)).wantSeated("b", "a=http_529")
	equal(t, "task", r.send(me, steps(1)).wantSeated("b", "a=sticky").record.Task, first.record.Task)
	r.send(r.inSession("other"), steps(1)).wantSeated("a", "")
	r.b.Play(standin.Sequence(failWith(500), say("from b")))
	r.send(me, steps(2)).wantSeated("a", "a=sticky; b=http_500")
	r.send(me, steps(3)).wantSeated("a", "")

	r.a.Play(standin.Sequence(failWith(529), say("from a")))
	r.send(me, steps(4)).wantSeated("b", "a=http_529")
	r.send(me, steps(0)).wantSeated("a", "")
}

// me is what /me shows the agent of the session s.
func (r *rig) me(agent string) (got proxy.Me) {
	w, ask := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "http://localhost/me?session=s", nil)
	ask.Header.Set("X-Sanctum-Agent", agent)
	r.server.Config.Handler.ServeHTTP(w, ask)
	must(r.t, json.Unmarshal(w.Body.Bytes(), &got))
	return got
}

func TestADivertIsShownWhileTheSpendStoreIsLost(t *testing.T) {
	t.Parallel()
	notADirectory := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(notADirectory, nil, 0o600))
	r := setup{ledger: openLedger(t, notADirectory)}.start(t, ladder("$chat"+priced, "$chat")+"agents: {default: {daily_cap_usd: 50}}")
	r.send(r.inSession("s"), steps(0)).wantSeated("b", "a=budget")
	me := r.me("unknown")
	equal(t, "spent", me.Spent, nil)
	equal(t, "the session", me.Session.Seated+" "+me.Session.Why, "b a✗budget")
}

func TestATaskStopsSpendingAtItsCap(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"+priced, "$chat")+"agents: {default: {task_cap_usd: 0.000001}}")
	me := r.inSession("s")
	cost := r.send(me, steps(0)).wantSeated("a", "").record.Cost
	r.send(me, steps(1)).wantSeated("b", "a=budget")

	s := r.me("unknown").Session
	equal(t, "the session", fmt.Sprint(s.Seated, s.Diverted, s.Why, s.Requests, s.Spent), fmt.Sprint("b", true, "a✗budget", 2, cost.USD()))
	bo := r.me("bo")
	equal(t, "another agent's view", fmt.Sprintln(bo.Agent, *bo.Spent, bo.Cap, bo.Session), "bo 0 <nil> <nil>\n")
	r.send(me, steps(0)).wantSeated("a", "")
}

func TestASeatsOtherKeysAreTriedOnlyForAKeysOwnFailure(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat, api_key: [key-one, key-two, key-three]", "$chat"))
	r.a.Play(standin.Sequence(failWith(500), rateLimited("100"), say("from a")))
	r.send(r.chat, hello()).wantSeated("b", "a=http_500")
	got := r.send(r.chat, hello()).wantSeated("a", "a=http_429")
	equal(t, "text", got.Text()+got.sanctum("Route"), "from a")
	equal(t, "the key afterwards", r.send(r.chat, hello()).wantSeated("a", "").record.Rungs[0].Key, got.record.Rungs[1].Key)
	r.wantDials(4, 1)
}

func TestASeatIsRetriedOnlyForWhatMayPassInTime(t *testing.T) {
	t.Parallel()
	for why, failure := range map[string]standin.Script{"a=http_429": rateLimited("100"), "a=http_404": failWith(404)} {
		r := start(t, ladder("$chat, retry_secs: 30", "$chat"))
		r.a.Play(standin.Sequence(failWith(529), failure))
		r.send(r.chat, hello()).wantSeated("b", "a=http_529; "+why)
	}
	r := start(t, ladder("$chat, retry_secs: 30", "$chat"))
	r.a.Play(standin.Sequence(rateLimited("0.3"), say("from a")))
	equal(t, "text", r.send(r.chat, hello()).wantSeated("a", "a=http_429").Text(), "from a")
}

func TestADivertedTaskTriesItsSeatsOtherKeysFirst(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$chat, api_key: [key-one, key-two]")+"sticky: task")
	r.a.Play(standin.Sequence(failWith(529), say("from a")))
	r.b.Play(standin.Sequence(say("from b"), rateLimited("100"), say("from b")))
	r.send(r.inSession("s"), steps(0)).wantSeated("b", "a=http_529")
	r.send(r.inSession("s"), steps(1)).wantSeated("b", "a=sticky; b=http_429")
}
