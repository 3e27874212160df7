package conformance

import (
	"bytes"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

// awkwardHistory has all that translation must make up a name or an id for.
func awkwardHistory() si.Conversation {
	long := strings.Repeat("n", 140)
	c := prompt(long, "peek", "a.b")
	c.System = "Be brief."
	c.Turns = append(c.Turns,
		si.Assistant(si.Call("a.1", long, "{}"), si.Call("a:1", "a.b", "{}")), si.User(si.Result("a:1", "two"), si.Result("a.1", "one")),
		si.Assistant(si.Call("a.1", "peek", "{}")), si.User(si.Result("a.1", "three")))
	return c
}

func TestTranslationIsTheSameEveryTimeAndOnEveryNode(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if !p.translates() {
			return
		}
		node := newRig(t, p.Dialect, entry("main", p.seat.Dialect, p.seat.URL))
		for _, r := range []*rig{p.rig, p.rig, node, node} {
			r.ask(awkwardHistory())
			same(t, "body", string(p.seat.Last().Body), string(p.seat.Requests()[0].Body))
		}
	})
}

func TestLongerHistoryKeepsTheEarlierOneAsItsPrefix(t *testing.T) {
	eachPair(t, func(t *testing.T, p *pair) {
		if !p.translates() {
			return
		}
		c := awkwardHistory()
		reply := p.ask(c)
		before := p.seat.Last()
		p.ask(c.Then(reply, si.Text("more")))
		after := p.seat.Last()
		same(t, "turns", after.Turns[:len(before.Turns)], before.Turns)
		same(t, "tools", after.Tools, before.Tools)
	})
}

func billed(line string) string {
	return messagesStart + `"system":[{"type":"text","text":"x-anthropic-billing-header: cch=` + line + `;"},{"type":"text","text":"Be brief."}],` +
		`"messages":[{"role":"user","content":"hi"}]}`
}

func TestChangingBillingLineReachesOnlyAnthropic(t *testing.T) {
	eachSeat(t, si.Messages, func(t *testing.T, p *pair) {
		p.askRaw(billed("1"))
		same(t, "dropped", dropped(p.askRaw(billed("2"))), []string{"billing_line"})
		same(t, "body", string(p.seat.Last().Body), string(p.seat.Requests()[0].Body))
		same(t, "system", p.seat.Last().System, "Be brief.")
	})
	s := startSeat(t, si.Messages)
	anthropic := strings.Replace(entry("main", si.Messages, s.URL, "api_key: dummy"), "local", "anthropic", 1)
	newRig(t, si.Messages, anthropic).askRaw(billed("1"))
	same(t, "body", string(s.Last().Body), billed("1"))
}

func TestCacheMarkersAreAddedOnlyInTranslation(t *testing.T) {
	for _, client := range []si.Dialect{si.Chat, si.Responses, si.Gemini} {
		for quirk, want := range map[string]int{"true": 4, "false": 0} {
			p := newPair(t, client, si.Messages, "quirks: {cache_markers: "+quirk+"}")
			p.ask(awkwardHistory())
			same(t, "markers", bytes.Count(p.seat.Last().Body, []byte("cache_control")), want)
		}
	}
	const block = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
	hour := strings.Replace(block, `"}}`, `","ttl":"1h"}}`, 1)
	body := messagesStart + `"tools":[{"name":"f","input_schema":{"type":"object"}}],"system":[` + hour + `,` + block + `],` +
		`"messages":[{"role":"user","content":[` + block + `,` + block + `]}]}`
	p := newPair(t, si.Messages, si.Messages)
	p.askRaw(body)
	same(t, "the client's own markers", string(p.seat.Last().Body), body)
}
