package proxy_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"proxyd/internal/route"
	"proxyd/internal/standin"
)

// drawnSeat is what the properties know of a seat, apart from the code under test.
type drawnSeat struct {
	keys                         string
	hostTools, private, forwards bool
}

// drawnRequest is what they know of a request.
type drawnRequest struct {
	client  standin.Client
	conv    standin.Conversation
	foreign bool // it has a foreign tool, or its caller owns its tools
	private bool
	counts  bool
}

const (
	callersLogin = "dummy-login"
	agentKeyEnd  = "-proxyd-key-0123"
)

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

func oneOf[T any](t *rapid.T, label string, choices ...T) T {
	return choices[rapid.IntRange(0, len(choices)-1).Draw(t, label)]
}

func drawSeat(t *rapid.T) drawnSeat {
	s := drawnSeat{hostTools: oneIn(t, 3, "host_tools"), private: oneIn(t, 2, "private"), forwards: oneIn(t, 3, "forward_auth")}
	s.keys = fmt.Sprintf("$%s, host_tools: %t, private: %t, forward_auth: %t", oneOf(t, "dialect", standin.Dialects()...), s.hostTools, s.private, s.forwards) +
		oneOf(t, "key", "", ", api_key: dummy-seat", "", ", api_key_env: PROXYD_TEST_UNSET") +
		oneOf(t, "window", "", "", ", context_window: 1800, trim_history: true", ", context_window: 1800", ", context_window: 2150") +
		oneOf(t, "more", "", ", quirks: {counts_tokens: true}", priced, ", vision: false", ", max_concurrency: 1")
	return s
}

func drawConfig(seats []drawnSeat) string {
	var keys []string
	for _, s := range seats {
		keys = append(keys, s.keys)
	}
	config := strings.Replace(ladder(keys...), "fallbacks: {", "pools: {pool: [a, b]}\nmodel_aliases: {\"alias-*\": a}\nfallbacks: {pool: [c], ", 1) + "agents:\n"
	for _, agent := range [][2]string{{"plain", "admin: false"}, {"owner", "tool_owner: client"}, {"lawyer", "private: true"}, {"broke", "daily_cap_usd: 0"}, {"intern", "models: [b, c]"}} {
		config += fmt.Sprintf("  %s: {key: %s, %s}\n", agent[0], agent[0]+agentKeyEnd, agent[1])
	}
	return config
}

func drawFault(t *rapid.T) standin.Script {
	return oneOf(t, "fault", say("fine"), say("fine"), failWith(500), rateLimited("100"), failWith(402), failWith(413), failWith(401), failWith(400),
		standin.Status(400, "Invalid `signature`"), standin.ErrorIn200(529, "Overloaded"), standin.Empty(), say("cut").Unfinished())
}

func drawRequest(t *rapid.T, r *rig, seats []drawnSeat) drawnRequest {
	agent := oneOf(t, "agent", "plain", "plain", "plain", "owner", "lawyer", "broke", "intern")
	q := drawnRequest{client: r.client(oneOf(t, "client", standin.Dialects()...)), foreign: agent == "owner", private: agent == "lawyer"}
	if q.client.Key = agent + agentKeyEnd; oneIn(t, 2, "login") {
		q.client = withKey(q.client, callersLogin).With("X-Sanctum-Key", agent+agentKeyEnd)
	}
	switch oneOf(t, "signal", "", "", "private", "owner", "no fallback") {
	case "private":
		q.client, q.private = q.client.With("X-Sanctum-Private", "1"), true
	case "owner":
		q.client, q.foreign = q.client.With("X-Sanctum-Tool-Owner", "client"), true
	case "no fallback":
		q.client = q.client.With("X-Sanctum-No-Fallback", "1")
	}
	pictured := hello()
	pictured.Turns[0].Blocks = append(pictured.Turns[0].Blocks, picture())
	q.conv = streamed(oneOf(t, "history", hello(), toolLoopOf(100), pictured), oneIn(t, 2, "stream"))
	q.conv.Model = oneOf(t, "model", "a", "a[1m]", "alias-1", "pool")
	q.private = q.private || seats[0].private && (q.conv.Model != "pool" || seats[1].private)
	for i := range rapid.IntRange(0, 3).Draw(t, "tools") {
		name := rapid.StringMatching(`[A-Z][A-Za-z0-9]{0,9}|mcp__[a-z]{1,9}`).Draw(t, "safe tool")
		if oneIn(t, 4, "foreign") {
			name, q.foreign = rapid.StringMatching(`x[A-Za-z_]{0,9}|[A-Z][a-z]{0,5}_[a-z]`).Draw(t, "foreign tool"), true
		}
		q.conv.Tools = append(q.conv.Tools, standin.Tool{Name: fmt.Sprint(name, i)})
	}
	q.counts = (q.client.Dialect == standin.Messages || q.client.Dialect == standin.Gemini) && oneIn(t, 4, "counts")
	return q
}

// Each case sends several requests to one proxy, so that cooldowns and last resorts have their turn.
func TestPromisesHoldForAnyConfigRequestAndFault(t *testing.T) {
	t.Parallel()
	shared := setup{ledger: openLedger(t, t.TempDir())}
	rapid.Check(t, func(t *rapid.T) {
		seats := rapid.SliceOfN(rapid.Custom(drawSeat), 3, 4).Draw(t, "seats")
		r := shared.boot(t, drawConfig(seats))
		for range 4 {
			before := make([]int, len(seats))
			for i, s := range r.seats {
				s.Play(drawFault(t))
				before[i] = s.Count()
			}
			q := drawRequest(t, r, seats)
			if q.counts {
				r.countFor(q)
			} else {
				plan := r.dryRun(q.client, q.conv)
				r.wantDials(before...)
				got := r.send(q.client, q.conv)
				checkPlan(t, plan, got.record)
				checkReply(t, got)
			}
			for i, s := range r.seats {
				for _, sent := range s.Requests()[before[i]:] {
					checkSent(t, q, seats[i], sent)
				}
			}
		}
	})
}

func (r *rig) countFor(q drawnRequest) {
	path, body := q.client.Dialect.Encode(streamed(q.conv, false))
	path, text := path+"/count_tokens", strings.Replace(string(body), `"max_tokens":4096,`, "", 1)
	if q.client.Dialect == standin.Gemini {
		path = "/v1beta/models/" + q.conv.Model + ":countTokens"
		text = `{"generateContentRequest":{"model":"models/` + q.conv.Model + `",` + text[1:] + "}"
	}
	equal(r.t, "the count's status", r.post(q.client, path, text).Status, 200)
}

func checkSent(t *rapid.T, q drawnRequest, seat drawnSeat, sent *standin.Request) {
	switch text := wire(sent); {
	case q.foreign && seat.hostTools:
		t.Fatalf("a caller's own tools reached a host-tools seat: %q", sent.ToolNames())
	case q.private && !seat.private:
		t.Fatalf("a private prompt reached a seat that is not, at %s", sent.Path)
	case strings.Contains(text, callersLogin) && !seat.forwards:
		t.Fatalf("a login reached a seat without forward_auth: %v", sent.Header)
	case strings.Contains(text, agentKeyEnd):
		t.Fatalf("a proxyd key reached a seat: %v", sent.Header)
	}
}

// checkPlan compares a dry run with the live ladder up to its first dial, past which a plan cannot see.
func checkPlan(t *rapid.T, plan route.Record, live *route.Record) {
	rungs, seated := slices.Clone(live.Rungs), route.None
	if i := slices.IndexFunc(rungs, func(r route.Rung) bool { return r.Dialled }); i >= 0 {
		rungs[i].Reason, rungs[i].Detail = "", ""
		rungs, seated = rungs[:i+1], rungs[i].Seat
	}
	same := func(a, b route.Rung) bool {
		return a.Seat == b.Seat && a.Reason == b.Reason && a.Detail == b.Detail && a.Trimmed == b.Trimmed
	}
	if plan.Seated != seated || !slices.EqualFunc(plan.Rungs, rungs, same) || !slices.Equal(plan.Tools, live.Tools) {
		t.Fatalf("the dry run differs from the live plan:\n%s\n%s", asJSON(t, plan), asJSON(t, live))
	}
}

// checkReply holds a reply to the promise: a normal ending is a seat's whole answer, and any detour is stated.
func checkReply(t *rapid.T, got reply) {
	rec := got.record
	if len(got.Violations) > 0 || got.Ended != (rec.Outcome == route.Answered) || got.Ended && !strings.HasSuffix(got.Text(), "fine") {
		t.Fatalf("%s, and the client got %d %s %q", rec.Outcome, got.Status, got.Raw, got.Violations)
	}
	home := rec.Seated == "a" || rec.Seated == "b" && rec.Requested == "pool"
	equal(t, "diverted", got.sanctum("Route") == "diverted", rec.Seated != route.None && !home)
}
