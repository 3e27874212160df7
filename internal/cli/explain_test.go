package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/route"
)

const explainedConfig = `
models:
  - {name: bridge, provider: local, api_base: "http://127.0.0.1:1", host_tools: true}
  - {name: paid, provider: local, api_base: "http://127.0.0.1:2", price: {input: 1, output: 1}}
  - {name: home, provider: local, api_base: "http://127.0.0.1:3", private: true}
fallbacks: {bridge: [paid, home]}
agents: {broke: {daily_cap_usd: 0}}
`

func TestExplainSeats(t *testing.T) {
	saved := func(body string) string {
		path := filepath.Join(t.TempDir(), "body.json")
		if err := os.WriteFile(path, []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
		return "--request " + path
	}
	const hello = `"messages":[{"role":"user","content":"hi"}]`
	for args, want := range map[string]string{
		"--model bridge --tool Bash":                  "bridge",
		"--model bridge --tool Bash --tool ipython":   "paid",
		"--model bridge --tool-owner CLIENT":          "paid",
		"--model bridge --private":                    "home",
		"--model bridge --tool ipython --agent broke": "home",
		"--model bridge --tool ipython --no-fallback": "none",

		saved("\ufeff" + `{"model":"bridge",` + hello + `,"tools":[{"name":"Bash","input_schema":{}}]}`):                           "bridge",
		saved(`{"model":"bridge",` + hello + `,"tools":[{"type":"function","function":{"name":"Bash"}}]}`):                         "bridge",
		saved(`{"model":"bridge",` + hello + `,"functions":[{"name":"mine"}]}`):                                                    "paid",
		saved(`{"model":"bridge","input":"hi","tools":[{"type":"function","name":"mine"}]}`):                                       "paid",
		saved(`{"contents":[{"parts":[{"text":"hi"}]}],"tools":[{"functionDeclarations":[{"name":"mine"}]}]}`) + " --model bridge": "paid",
	} {
		out, status := invoke(t, explainedConfig, append([]string{"explain", "--json"}, strings.Fields(args)...)...)
		var plan route.Record
		if err := json.Unmarshal([]byte(out), &plan); err != nil || status != 0 || plan.Seated != want {
			t.Errorf("%s: want %s, got exit %d:\n%s", args, want, status, out)
		}
	}
}

func TestExplainTellsWhyInWords(t *testing.T) {
	out, _ := invoke(t, explainedConfig, "explain", "--model", "bridge", "--tool", "ipython")
	if !strings.Contains(out, "pretend to run") || !strings.Contains(out, "nothing was dialled") {
		t.Error(out)
	}
}

func TestExplainRefusesBadInput(t *testing.T) {
	for args, want := range map[string]string{
		"":                              "needs --model",
		"--model nobody":                "bridge",
		"--model bridge --tool-owner x": "only value",
		"--model bridge --dialect x":    "gemini",
		"--request absent.json":         "absent.json",
		"--request explain_test.go":     "cannot be read",
	} {
		if out, status := invoke(t, explainedConfig, append([]string{"explain"}, strings.Fields(args)...)...); status != 1 || !strings.Contains(out, want) {
			t.Errorf("%s: exit %d, want %q in: %s", args, status, want, out)
		}
	}
}
