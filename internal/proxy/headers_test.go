package proxy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"proxyd/internal/standin"
)

func asJSON(t tester, value any) string {
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func TestResponseHeadersStateTheRoute(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$chat", "$chat"))
	wantHeaders := func(got reply, want ...string) {
		t.Helper()
		for i, name := range []string{"Requested", "Seated", "Route", "Route-Chain", "Route-Why"} {
			equal(t, name, got.sanctum(name), want[i])
		}
		equal(t, "id", got.sanctum("Request-Id"), got.record.ID)
	}
	r.b.Play(failWith(429))
	for _, stream := range []bool{false, true} {
		wantHeaders(r.send(r.chat, streamed(hello(), stream)), "a", "a", "", "a", "")
		wantHeaders(r.send(r.chat, streamed(withTools("ipython"), stream)), "a", "c", "diverted", "a > b > c", "a=foreign_tools(ipython); b=http_429")
	}
	r.c.Play(failWith(500))
	wantHeaders(r.send(r.chat, withTools("ipython")), "a", "none", "", "a > b > c > none", "a=foreign_tools(ipython); b=http_429; c=http_500")
}

func TestASeatCannotSpeakForProxyd(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat"))
	r.a.Play(say("hi").Header("X-Sanctum-Route-Why", "b=timeout").Header("Set-Cookie", "a=b").Header("X-Ratelimit-Remaining-Tokens", "5"))
	for _, stream := range []bool{false, true} {
		got := r.send(r.chat, streamed(hello(), stream))
		equal(t, "the seat's own headers", got.sanctum("Route-Why")+got.Header.Get("Set-Cookie"), "")
		equal(t, "its rate limit", got.Header.Get("X-Ratelimit-Remaining-Tokens"), "5")
	}
}

func TestOnlyASeatOfTheClientsDialectGetsItsHeadersAndQuery(t *testing.T) {
	t.Parallel()
	r := start(t, ladder("$chat", "$messages, headers: {X-Team: blue}"))
	r.a.Play(failWith(500))
	const trace = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	c := r.client(standin.Messages).With("Anthropic-Beta", "new-1").With("Traceparent", trace).With("Cookie", "a=b").With("X-Sanctum-Agent", "me")
	_, body := standin.Messages.Encode(hello())
	r.post(c, "/v1/messages?beta=true", string(body)).wantSeated("b", "a=http_500")
	seen := func(s *standin.Seat) string {
		h := s.Last().Header
		return fmt.Sprint(h["Anthropic-Beta"], h["Traceparent"], h["X-Team"], h["Cookie"], h["X-Sanctum-Agent"], s.Last().Query["beta"])
	}
	equal(t, "the Chat seat", seen(r.a), "[] ["+trace+"] [] [] [] []")
	equal(t, "the Messages seat", seen(r.b), "[new-1] ["+trace+"] [blue] [] [] [true]")
}

func TestHostileNamesStayText(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(bridge, "$messages")+`model_aliases: {"a*": a}`)
	conv := withTools("x); b=ok\r\nX-Evil: 1\x1b[2J✗")
	conv.Model = "a\r\nX-Evil: 1\n\né"
	got := r.send(r.chat, conv).wantSeated("b", "a=foreign_tools(x%29%3B b%3Dok%0D%0AX-Evil: 1%1B%5B2J%E2%9C%97)")
	equal(t, "requested", got.sanctum("Requested"), "a%0D%0AX-Evil: 1%0A%0A%C3%A9")
	equal(t, "an injected header", got.Header.Get("X-Evil"), "")
	banner, words, _ := strings.Cut(got.Text(), "\n\n")
	equal(t, "what follows the banner", words, "from b")
	if strings.ContainsAny(banner+got.record.Summary(), "\r\n\x1b") {
		t.Errorf("control characters in %q or %q", banner, got.record.Summary())
	}
}

func TestHeadersAreBoundedWhateverIsAsked(t *testing.T) {
	t.Parallel()
	r := start(t, ladder(append(slices.Repeat([]string{bridge}, 12), "$messages")...))
	conv := hello()
	conv.Extra = map[string]any{}
	for i := range 300 {
		name := fmt.Sprint(i, strings.Repeat("é", 500))
		conv.Tools, conv.Extra.(map[string]any)[name] = append(conv.Tools, standin.Tool{Name: name}), 1
	}
	got := r.send(r.chat, conv)
	must(t, got.Err())
	var wire strings.Builder
	must(t, got.Header.Write(&wire))
	if wire.Len() > 8<<10 {
		t.Errorf("%d bytes of headers, and Node's clients take 16 KiB with the seat's own", wire.Len())
	}
	equal(t, "tools listed", len(got.record.Tools), 128)
	equal(t, "tools counted", got.record.ToolCount, 300)
}

// Request memory is reused once an answer commits, so nothing that is kept may point into it.
func TestConcurrentRequestsKeepTheirOwnWords(t *testing.T) {
	t.Parallel()
	r := start(t, `models: [{name: "m*", $chat}]`)
	r.a.Play(standin.Func(func(q *standin.Request) standin.Script {
		return standin.Say(standin.Text(q.Text()), standin.Call("c1", q.Tools[0].Name, `{}`))
	}))
	replies := make([]reply, 64)
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() {
			conv := streamed(standin.Prompt(fmt.Sprint("m", i), fmt.Sprint(i, tokens(2000))), i%8 < 4)
			conv.Tools = standin.Tools(fmt.Sprint("tool", i, strings.Repeat("x", 57)))
			replies[i] = r.send(r.client(standin.Dialects()[i%4]), conv)
		})
	}
	all.Wait()
	for i, got := range replies {
		tool := fmt.Sprint("tool", i, strings.Repeat("x", 57))
		equal(t, "status", got.Status, http.StatusOK)
		equal(t, "text", got.Text(), fmt.Sprint(i, tokens(2000)))
		equal(t, "call", got.Calls()[0].Name, tool)
		equal(t, "record", got.record.Requested+got.record.Rungs[0].Model+got.record.Tools[0].Name, fmt.Sprint("m", i, "m", i, tool))
	}
}
