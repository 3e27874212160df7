package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// The test does what `proxyd certs` prints, and nothing more.
func TestClaudeCodeWorksThroughMutualTLS(t *testing.T) {
	seat := harness.Seat(t, standin.Chat, nil)
	config := "models:\n" + harness.Model("main", seat)
	proxy := harness.Prepare(t, config)
	a := claudeCode(t, "", "main")
	seat.Play(steps(standin.Say(a.note("call_1", 1))))

	instructions := proxy.Run(t, "certs", "laptop")
	settings := regexp.MustCompile(`tls_\w+: .*`).FindAllString(instructions, -1)
	if len(settings) != 3 {
		t.Fatalf("want the three TLS settings in:\n%s", instructions)
	}
	for _, export := range regexp.MustCompile(`export (\w+=.*)`).FindAllStringSubmatch(instructions, -1) {
		a.env = append(a.env, strings.ReplaceAll(export[1], "'", ""))
	}
	proxy.Configure(t, config+strings.Join(settings, "\n"))
	proxy.Start(t)
	a.finishes(t, 1)

	same(t, "exit code", proxy.Stop(), 0)
	var stored json.RawMessage
	must(t, json.Unmarshal([]byte(proxy.Run(t, "spend", "--json")), &stored))
	if !strings.Contains(string(stored), `"laptop"`) {
		t.Errorf("the requests are not booked to the certificate's agent: %s", stored)
	}
}
