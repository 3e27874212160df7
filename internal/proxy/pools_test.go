package proxy_test

import (
	"fmt"
	"testing"

	"proxyd/internal/standin"
)

const pooled = `
models: [{name: a, $chat}, {name: b, $chat}, {name: c, $chat}, {name: spare, $chat}]
pools: {pool: [a, b, c]}
fallbacks: {pool: [spare], spare: [pool]}`

func TestConversationsSpreadOverAPoolAndStick(t *testing.T) {
	t.Parallel()
	r, otherNode := start(t, pooled), start(t, pooled)
	byPrompt, bySession := map[string]bool{}, map[string]bool{}
	for i := range 15 {
		conv := standin.Prompt("pool", fmt.Sprint("Task ", i))
		first := r.send(r.chat, conv)
		member := first.sanctum("Seated")
		equal(t, "route", first.sanctum("Route"), "")
		conv = conv.Then(first.Reply, standin.Text("More."))
		conv.System = "A system prompt that has changed."
		otherNode.send(otherNode.chat, conv).wantSeated(member, "")

		session := r.chat.With("X-Claude-Code-Session-Id", fmt.Sprint("session-", i))
		byPrompt[member], member = true, r.send(session, standin.Prompt("pool", "Hello.")).sanctum("Seated")
		r.send(session, standin.Prompt("pool", "A summary.")).wantSeated(member, "")
		bySession[member] = true
	}
	equal(t, "members used", len(byPrompt)+len(bySession), 6)
}

func TestAPoolsOtherMembersComeBeforeItsFallbacks(t *testing.T) {
	t.Parallel()
	r := start(t, pooled)
	conv := standin.Prompt("pool", "Hello.")
	first := r.send(r.chat, conv).sanctum("Seated")
	r.seats[first[0]-'a'].Play(failWith(500))
	got := r.send(r.chat, conv)
	equal(t, "why", got.sanctum("Route-Why"), first+"=http_500")
	equal(t, "route", got.sanctum("Route"), "")
	equal(t, "text", got.Text(), "from "+got.sanctum("Seated"))

	for _, member := range r.seats[:3] {
		member.Play(failWith(500))
	}
	got = r.send(r.chat, conv)
	equal(t, "seated", got.sanctum("Seated")+" "+got.sanctum("Route"), "spare diverted")
	equal(t, "rungs", len(got.record.Rungs), 4)
}

func TestAPoolAsAFallbackIsADivert(t *testing.T) {
	t.Parallel()
	r := start(t, pooled)
	r.seats[3].Play(failWith(500))
	got := r.send(r.chat, standin.Prompt("spare", "Hello."))
	must(t, got.Err())
	equal(t, "route", got.sanctum("Route"), "diverted")
}
