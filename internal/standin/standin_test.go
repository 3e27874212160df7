package standin_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"proxyd/internal/standin"
)

func start(t *testing.T, d standin.Dialect, script standin.Script) (*standin.Seat, standin.Client) {
	t.Helper()
	seat, err := standin.Start(d, script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(seat.Close)
	return seat, standin.Client{Dialect: d, URL: seat.URL, Key: "dummy"}
}

func send(t *testing.T, c standin.Client, conv standin.Conversation) *standin.Reply {
	t.Helper()
	reply, err := c.Send(t.Context(), conv)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func post(t *testing.T, c standin.Client, path, body string) *standin.Reply {
	t.Helper()
	response, err := c.Post(t.Context(), path, []byte(body))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return c.Dialect.Read(response)
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func everyWay(t *testing.T, test func(*testing.T, standin.Dialect, standin.Conversation)) {
	t.Helper()
	for _, d := range standin.Dialects() {
		for _, stream := range []bool{false, true} {
			conv := standin.Prompt("m", "hi")
			conv.Stream = stream
			t.Run(fmt.Sprintf("%s/stream=%t", d, stream), func(t *testing.T) { test(t, d, conv) })
		}
	}
}

func busyAnswer() standin.Answer {
	return standin.Answer{
		Blocks: []standin.Block{
			standin.Reasoning("two files to read", "sig-1"), standin.Text("Let me look. <é>"),
			standin.Call("c1", "peek", `{"p":"a"}`), standin.Call("c2", "peek", `{"p":"ü"}`),
		},
		Usage: standin.Usage{Input: 10, CacheRead: 500, Output: 20},
	}
}

func TestToolLoopReturnsSignatureToItsIssuerOnly(t *testing.T) {
	everyWay(t, func(t *testing.T, d standin.Dialect, conv standin.Conversation) {
		seat, client := start(t, d, standin.Sequence(busyAnswer().Script(), standin.Say(standin.Text("done"))))
		conv.Tools = standin.Tools("peek")
		first := send(t, client, conv)
		same(t, "error", first.Err(), nil)
		same(t, "words", []string{first.Reasoning(), first.Text(), first.Model}, []string{"two files to read", "Let me look. <é>", "m"})
		same(t, "second call", first.Calls()[1], standin.Call("c2", "peek", `{"p":"ü"}`))
		same(t, "usage", first.Usage, busyAnswer().Usage)
		same(t, "stop", first.Stop, standin.StopCalls)

		conv = conv.Then(first, first.Results("42")...)
		same(t, "second answer", send(t, client, conv).Text(), "done")
		same(t, "signatures", seat.Last().Signatures(), []string{"sig-1"})
		same(t, "results", len(seat.Last().Blocks(standin.KindResult)), 2)

		stranger, other := start(t, d, standin.Say())
		same(t, "status elsewhere", send(t, other, conv).Status, http.StatusBadRequest)
		stranger.Issue("sig-1")
		same(t, "error once issued", send(t, other, conv).Err(), nil)
	})
}

func TestSeatSeesWhatTheClientMeant(t *testing.T) {
	everyWay(t, func(t *testing.T, d standin.Dialect, conv standin.Conversation) {
		seat, client := start(t, d, standin.Say(standin.Text("ok")))
		conv.System, conv.MaxTokens = "be brief", 99
		conv.Tools = []standin.Tool{{Name: "peek", Description: "looks", Schema: `{"type":"object"}`}}
		conv.Turns = append(conv.Turns, standin.Assistant(standin.Text("yes?")),
			standin.User(standin.Text("see"), standin.Image("image/png", "AAAA"), standin.Document("application/pdf", "BBBB")))
		for _, conv.Choice = range []string{"", standin.ChoiceAuto, standin.ChoiceAny, standin.ChoiceNone, "peek"} {
			same(t, "error", send(t, client, conv).Err(), nil)
			same(t, "view", seat.Last().Conversation, conv)
		}
	})
}

func TestStopReasons(t *testing.T) {
	everyWay(t, func(t *testing.T, d standin.Dialect, conv standin.Conversation) {
		for _, stop := range []standin.Stop{standin.StopEnd, standin.StopLength, standin.StopRefusal} {
			reply := d.Parse(standin.Answer{Blocks: []standin.Block{standin.Text("a")}, Stop: stop}.Script().Bytes(d, conv), conv.Stream)
			same(t, "error", reply.Err(), nil)
			same(t, "stop", reply.Stop, stop)
		}
	})
}

func TestCustomCallInANamespace(t *testing.T) {
	call := standin.Block{Kind: standin.KindCall, ID: "c", Name: "patch", Namespace: "fs", Args: "*** raw", Custom: true}
	seat, client := start(t, standin.Responses, standin.Say(call))
	conv := standin.Prompt("m", "hi")
	conv.Stream, conv.Tools = true, []standin.Tool{{Name: "patch", Type: "custom", Namespace: "fs"}}
	reply := send(t, client, conv)
	same(t, "calls", reply.Calls(), []standin.Block{call})
	same(t, "error", send(t, client, conv.Then(reply, reply.Results("ok")...)).Err(), nil)
	same(t, "tools", seat.Last().Tools, conv.Tools)
}

func TestNoPrefixOfAnAnswerPassesForWhole(t *testing.T) {
	everyWay(t, func(t *testing.T, d standin.Dialect, conv standin.Conversation) {
		script := standin.Say(standin.Text("a b"))
		whole := script.Bytes(d, conv)
		for n := range whole {
			cut := script.Truncate(n).Bytes(d, conv)
			if !bytes.Equal(cut, whole[:n]) || d.Parse(cut, conv.Stream).Err() == nil {
				t.Fatalf("cut at %d gave %q, or passed", n, cut)
			}
			if !bytes.Equal(script.Split(n).Bytes(d, conv), whole) {
				t.Fatalf("a split at %d changed the bytes", n)
			}
		}
	})
}

func TestFailures(t *testing.T) {
	everyWay(t, func(t *testing.T, d standin.Dialect, conv standin.Conversation) {
		seat, client := start(t, d, standin.Status(429, "slow down").Header("Retry-After", "7"))
		reply := send(t, client, conv)
		same(t, "429", []any{reply.Status, reply.Error, reply.Header.Get("Retry-After"), len(reply.Violations)}, []any{429, "slow down", "7", 0})

		hello := standin.Say(standin.Text("hello there"))
		for _, script := range []standin.Script{standin.ErrorIn200(529, "full"), hello.ThenError(500, "full")} {
			seat.Play(script)
			reply = send(t, client, conv)
			same(t, "error in a 200", []any{reply.Status, reply.Error, reply.Ended, len(reply.Violations)}, []any{200, "full", false, 0})
		}
		for _, script := range []standin.Script{standin.Empty(), hello.Unfinished(), standin.Raw(200, "text/html", "<p>")} {
			seat.Play(script)
			reply = send(t, client, conv)
			same(t, "no ending", []any{reply.Status, reply.Ended, reply.ReadErr, reply.Err() != nil}, []any{200, false, nil, true})
		}
		seat.Play(hello.Cut(20))
		reply = send(t, client, conv)
		same(t, "cut", []any{len(reply.Raw), reply.ReadErr != nil}, []any{20, true})
	})
}

func TestHangEndsWhenTheClientLeaves(t *testing.T) {
	seat, client := start(t, standin.Chat, standin.Hang())
	ctx, leave := context.WithCancel(t.Context())
	var sender sync.WaitGroup
	sender.Go(func() { _, _ = client.Send(ctx, standin.Prompt("m", "hi")) })
	request, err := seat.Await(t.Context(), 1)
	leave()
	sender.Wait()
	same(t, "error", err, nil)
	<-request.Done()
	same(t, "cancelled", request.Cancelled(), true)
}

func TestHoldEndDeliversContentFirst(t *testing.T) {
	gate := make(chan struct{})
	hello := standin.Say(standin.Text("hello"))
	seat, client := start(t, standin.Messages, hello.HoldEnd(gate))
	conv := standin.Prompt("m", "hi")
	conv.Stream = true
	response, err := client.Open(t.Context(), conv)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	_, err = io.ReadFull(response.Body, hello.Unfinished().Bytes(standin.Messages, conv))
	same(t, "error", err, nil)
	close(gate)
	rest, _ := io.ReadAll(response.Body)
	same(t, "the rest is the ending", bytes.HasPrefix(rest, []byte("event: message_delta")), true)
	<-seat.Last().Done()
	same(t, "cancelled", seat.Last().Cancelled(), false)
}

func TestLoadIsCountedButNotKept(t *testing.T) {
	seat, client := start(t, standin.Gemini, busyAnswer().Script())
	seat.StopRecording()
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			seat.Play(busyAnswer().Script())
			_, _ = client.Send(t.Context(), standin.Prompt("m", "hi"))
		})
	}
	senders.Wait()
	same(t, "counted and kept", []int{seat.Count(), len(seat.Requests())}, []int{8, 0})
}

func TestCountingAndEmbedding(t *testing.T) {
	for _, c := range []struct {
		dialect          standin.Dialect
		path, body, want string
	}{
		{standin.Messages, "/v1/messages/count_tokens", `{"model":"m","messages":[{"role":"user","content":"a"}]}`, `{"input_tokens":12}`},
		{standin.Gemini, "/v1beta/models/m:countTokens", `{"generateContentRequest":{"contents":[{"parts":[{"text":"a"}]}]}}`, `{"totalTokens":12}`},
		{standin.Chat, "/v1/embeddings", `{"model":"m","input":["a","abc"]}`, `"embedding":[3,1,0.5]`},
		{standin.Chat, "/v1/v1/chat/completions", `{}`, "Invalid URL"},
	} {
		_, client := start(t, c.dialect, standin.Say())
		if got := string(post(t, client, c.path, c.body).Raw); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s, want %s", c.path, got, c.want)
		}
	}
}
