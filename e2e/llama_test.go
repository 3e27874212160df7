package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// startLlama serves a model that says these tokens, and returns its URL.
func startLlama(t *testing.T, says ...string) string {
	t.Helper()
	return startLlamaWith(t, []string{"--chat-template-file", "testdata/chat.jinja"}, says...)
}

func startLlamaWith(t *testing.T, flags []string, says ...string) string {
	t.Helper()
	program := harness.Program(t, "llama-server")
	home, port := t.TempDir(), harness.FreePort(t)
	model := filepath.Join(home, "tiny.gguf")
	harness.WriteFile(t, model, tinyModel(says...))
	cmd := exec.Command(program, "--model", model, "--host", "127.0.0.1", "--port", strconv.Itoa(port), "--offline",
		"--parallel", "1", "--threads", "1", "--temp", "0", "--jinja")
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = []string{"HOME=" + home}
	url := fmt.Sprintf("http://127.0.0.1:%d", port)
	harness.Serve(t, cmd, port).Await(t, func() bool {
		response, err := http.Get(url + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return url
}

func TestEveryClientOnLlamaCpp(t *testing.T) {
	talker := startLlama(t, "It", " is", " mild", " in", " Tromsø.")
	caller := startLlama(t, "<call>", `{"name": "weather", `, `"arguments": {"city": "Trom`, `sø"}}`, "</call>")
	for _, seat := range []standin.Dialect{standin.Chat, standin.Messages, standin.Responses} {
		t.Run("seat="+string(seat), func(t *testing.T) {
			proxy := harness.Start(t, fmt.Sprintf(`models:
  - {name: talker, provider: local, dialect: %[1]s, api_base: %[2]q}
  - {name: caller, provider: local, dialect: %[1]s, api_base: %[3]q}`, seat, talker, caller))
			for _, client := range standin.Dialects() {
				if client == seat && seat != standin.Chat {
					continue // That would pass llama.cpp's own events through, and judge them and not proxyd.
				}
				t.Run("client="+string(client), func(t *testing.T) {
					bothWays(t, func(t *testing.T, stream bool) { asksTheWeather(t, proxy.Client(client), stream) })
				})
			}
		})
	}
}

func asksTheWeather(t *testing.T, client standin.Client, stream bool) {
	t.Helper()
	send := func(conv standin.Conversation) *standin.Reply {
		t.Helper()
		reply, err := client.Send(t.Context(), conv)
		must(t, err)
		if err := reply.Err(); err != nil {
			t.Fatalf("%v\n%s", err, reply.Raw)
		}
		return reply
	}
	conv := standin.Prompt("caller", "What is the weather?")
	conv.System, conv.Stream, conv.MaxTokens = "Be brief.", stream, 64
	conv.Tools = []standin.Tool{{
		Name: "weather", Description: "Tells the weather.",
		Schema: `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`,
	}}
	call := send(conv)
	if len(call.Calls()) != 1 {
		t.Fatalf("want one call, got %s", call.Raw)
	}
	same(t, "call", call.Calls()[0].Name+strings.ReplaceAll(call.Calls()[0].Args, " ", ""), `weather{"city":"Tromsø"}`)

	const result = "mild, with a light wind from the south-west"
	conv = conv.Then(call, call.Results(result)...)
	conv.Model = "talker"
	answer := send(conv)
	same(t, "answer", []any{answer.Text(), answer.Stop, answer.Usage.Output}, []any{"It is mild in Tromsø.", standin.StopEnd, 6})
	// The model reads a token per byte, so a result that reached it shows in the count.
	if grown := answer.Usage.Input + answer.Usage.CacheRead - call.Usage.Input - call.Usage.CacheRead; grown < len(result)+len("<call></call>") {
		t.Errorf("the prompt grew by only %d tokens", grown)
	}
}
