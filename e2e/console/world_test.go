package console

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

const keyedAgents = "agents: {boss: {key: boss-key-0123456789, admin: true}, temp: {key: temp-key-0123456789}}\n"

// world is a proxyd whose ladder is a bridge, a seat that hits a rate limit once, and a priced seat; and a tab.
type world struct {
	*tab
	browser               context.Context
	proxy                 *harness.Proxy
	config                string
	bridge, limited, paid *standin.Seat
}

func hello() standin.Script { return standin.Say(standin.Text("hello")) }

func rateLimit() standin.Script {
	return standin.Status(http.StatusTooManyRequests, "slow down").Header("Retry-After", "240")
}

func start(browser context.Context, t *testing.T, more string) *world {
	t.Helper()
	// Today's spend starts afresh at midnight UTC, so no case begins just before it.
	if left := time.Until(time.Now().Truncate(24 * time.Hour).Add(24 * time.Hour)); left < patience {
		time.Sleep(left)
	}
	w := &world{
		browser: browser,
		bridge:  harness.Seat(t, standin.Chat, hello()),
		limited: harness.Seat(t, standin.Chat, standin.Sequence(rateLimit(), hello())),
		paid:    harness.Seat(t, standin.Chat, hello()),
	}
	w.config = "models:\n" +
		harness.Model("bridge", w.bridge, "host_tools: true") +
		harness.Model("limited", w.limited) +
		harness.Model("paid", w.paid, "price: {input: 1000, output: 2000}") +
		"fallbacks: {bridge: [limited, paid]}\n" + more
	w.proxy = harness.Start(t, w.config)
	w.tab = openTab(browser, t, w.proxy)
	return w
}

// restart runs the daemon on another config.
func (w *world) restart(config string) {
	w.t.Helper()
	w.proxy.Stop()
	w.proxy.Configure(w.t, config)
	w.proxy.Start(w.t)
}

func (w *world) client(agent string) standin.Client {
	return w.proxy.Client(standin.Messages).With("x-sanctum-agent", agent)
}

// ask makes a request and returns its id.
func (w *world) ask(agent, model string, tools ...string) string {
	w.t.Helper()
	conversation := standin.Prompt(model, "hi")
	conversation.Tools = standin.Tools(tools...)
	return idOf(w.converse(w.client(agent), conversation).Header)
}

func (w *world) converse(client standin.Client, conversation standin.Conversation) *standin.Reply {
	w.t.Helper()
	reply, err := client.Send(w.t.Context(), conversation)
	if err != nil {
		w.t.Fatal(err)
	}
	return reply
}

func idOf(header http.Header) string { return header.Get("x-sanctum-request-id") }

// flood makes n requests.
func (w *world) flood(n int) {
	w.t.Helper()
	for range n {
		w.ask("codex", "bridge")
	}
}

// steady makes a request every few moments, whether or not the daemon is up. stop returns the ids of those that were answered.
func (w *world) steady(agent, model string) (stop func() []string) {
	var (
		ids     []string
		sending sync.WaitGroup
	)
	client := w.client(agent)
	ctx, cancel := context.WithCancel(w.t.Context())
	sending.Go(func() {
		for ticks := time.Tick(150 * time.Millisecond); ctx.Err() == nil; <-ticks {
			if reply, err := client.Send(w.t.Context(), standin.Prompt(model, "hi")); err == nil && reply.Status == http.StatusOK {
				ids = append(ids, idOf(reply.Header))
			}
		}
	})
	w.t.Cleanup(sending.Wait)
	return func() []string {
		cancel()
		sending.Wait()
		return ids
	}
}

// stream opens a request whose answer has begun. It ends when finish is called.
func (w *world) stream(agent string) (id string, finish func()) {
	w.t.Helper()
	gate := make(chan struct{})
	w.paid.Play(standin.Sequence(hello().HoldEnd(gate), hello()))
	conversation := standin.Prompt("paid", "hi")
	conversation.Stream = true
	response, err := w.client(agent).Open(w.t.Context(), conversation)
	if err != nil {
		w.t.Fatal(err)
	}
	return idOf(response.Header), func() {
		defer response.Body.Close()
		close(gate)
		if err := standin.Messages.Read(response).Err(); err != nil {
			w.t.Error(err)
		}
	}
}
