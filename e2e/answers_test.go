package e2e

import (
	"fmt"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// The server's template has other marks than this model writes, so its parser leaves them in the text.
func TestCallsThatLlamaCppLeavesAsTextAreMended(t *testing.T) {
	talker := startLlama(t, "It", " is", " mild", " in", " Tromsø.")
	caller := startLlama(t, "<think>", "Hm.", "</think>", "<tool_call>", `{"name": "weather", `, `"arguments": {"city": "Trom`, `sø"}}`, "</tool_call>")
	config := func(mend bool) string {
		return fmt.Sprintf(`models:
  - {name: talker, provider: local, api_base: %q}
  - {name: caller, provider: local, api_base: %q, mend: %t}`, talker, caller, mend)
	}
	conv := standin.Prompt("caller", "What is the weather?")
	conv.Tools = standin.Tools("weather")
	unmended, err := harness.Start(t, config(false)).Client(standin.Chat).Send(t.Context(), conv)
	must(t, err)
	if unmended.Text() == "" || len(unmended.Calls()) > 0 {
		t.Fatalf("the server left nothing to mend: %s", unmended.Raw)
	}
	proxy := harness.Start(t, config(true))
	for _, client := range standin.Dialects() {
		t.Run("client="+string(client), func(t *testing.T) {
			bothWays(t, func(t *testing.T, stream bool) { asksTheWeather(t, proxy.Client(client), stream) })
		})
	}
}
