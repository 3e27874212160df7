package config

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	for _, c := range []struct {
		text  string
		line  int
		words string
	}{
		{"", 1, "there are no seats"},
		{"# only a comment\n", 1, "there are no seats"},
		{"models: []", 1, "there are no seats"},
		{"models:\n  a: {provider: local}", 1, "must be a list"},
		{"models:\n  - provider: xai", 2, "needs a name"},
		{"models:\n  - name: a", 2, "needs a provider"},
		{"models:\n  - {name: a, provider: antropic}", 2, `the nearest is "anthropic"`},
		{"models:\n  - {name: a, provider: ollama}", 2, "needs context_window"},
		{"models:\n  - {name: a, provider: azure}", 2, "needs api_base"},
		{"models:\n  - {name: a, provider: bedrock}", 2, "needs api_base"},
		{"models:\n  - {name: a, provider: vertex, api_base: aiplatform.googleapis.com}", 2, "needs a project and a location"},
		{"models:\n  - {name: a, provider: local, api_base: 'ftp://x'}", 2, "must start with http"},
		{"models:\n  - {name: a, provider: local, api_base: 'x:99999'}", 2, "has a port"},
		{"models:\n  - {name: a, provider: local, api_base: 'http://x/v1/messages'}", 2, "set dialect: messages"},
		{localSeats("a", "a"), 3, "two seats are named"},
		{localSeats("a\nb"), 2, "printable"},
		{withKeys("host_tool: true"), 2, `the nearest is "host_tools"`},
		{withKeys("port: 1"), 2, "it is a key of the top level"},
		{withKeys("dialect: response"), 2, `the nearest is "responses"`},
		{withKeys("private: maybe"), 2, "true or false"},
		{withKeys("context_window: 128k"), 2, "a whole number"},
		{withKeys("max_tokens: 0"), 2, "a whole number"},
		{withKeys("ttfb_timeout_secs: 30s"), 2, "with no unit"},
		{withKeys("price: {input: $1, output: 1}"), 2, "no currency sign"},
		{withKeys("price: {input: .nan, output: 1}"), 2, "dollars"},
		{withKeys("price: 3"), 2, "must be a mapping"},
		{withKeys("api_model: 'x*'"), 2, "cannot hold *"},
		{withKeys("api_key: x, api_key_cmd: y"), 2, "only one of"},
		{withKeys("api_key: '${KEY}'"), 2, "use api_key_env"},
		{withKeys("api_key: os.environ/KEY"), 2, "use api_key_env"},
		{withKeys("api_key_env: $KEY"), 2, "with no $"},
		{withKeys("headers: {host: x}"), 2, "cannot be set"},
		{withKeys(`headers: {x-a: "1\r\nx-b: 2"}`), 2, "one line"},
		{withKeys("mtls: true"), 2, "needs an https api_base"},
		{withKeys("quirks: {refuses: [temprature]}"), 2, `the nearest is "temperature"`},
		{withKeys("quirks: {server: llamacpp}"), 2, `the nearest is "llama.cpp"`},
		{oneSeat + "fallback: {}", 3, `the nearest is "fallbacks"`},
		{oneSeat + "port: 70000", 3, "0 to 65535"},
		{oneSeat + "port:", 3, "has no value"},
		{oneSeat + "port: [1]", 3, "a single value"},
		{oneSeat + "port: 1\nport: 2", 4, "given twice, first on line 3"},
		{oneSeat + "host: localhost:4040", 3, "no scheme or port"},
		{oneSeat + "host: 0.0.0.0", 3, "allow_anonymous"},
		{oneSeat + "store: localhost", 3, "store must be a URL"},
		{oneSeat + "tls_cert: c", 3, "go together"},
		{oneSeat + "mtls_key: c", 3, "go together"},
		{oneSeat + "tls_client_ca: c", 3, "needs tls_cert"},
		{localSeats("alpha", "beta") + "fallbacks:\n  alpha:\n    - bet", 6, `the nearest is "beta"`},
		{localSeats("alpha", "beta") + "fallbacks:\n  alpah: [beta]", 5, `the nearest is "alpha"`},
		{localSeats("alpha") + "model_aliases: {x: alph}", 3, `the nearest is "alpha"`},
		{oneSeat + "model_aliases: {x: y, y: a}", 3, "names another alias"},
		{oneSeat + "model_aliases: {x: a}\nfallbacks: {x: [a]}", 4, "is an alias"},
		{localSeats("c-*") + "model_aliases: {x: 'c-*'}", 3, "does not match it"},
		{oneSeat + "pools: {a: [a]}", 3, "a name that no seat has"},
		{oneSeat + "pools: {p: []}", 3, "has no seats"},
		{oneSeat + "pools: {p: [q], q: [a]}", 3, "only the pools above it"},
		{oneSeat + "agents:\n  x: {daily_cap: 1}", 4, `the nearest is "daily_cap_usd"`},
		{oneSeat + "agents:\n  x: {tool_owner: caller}", 4, "the choices are client"},
		{localSeats("alpha") + "agents:\n  x: {models: [Alpha]}", 4, `the nearest is "alpha"`},
		{oneSeat + "agents:\n  x: {key_env: UNSET}", 4, "$UNSET is not set"},
		{oneSeat + "agents:\n  x: {key: ''}", 4, "has no value"},
		{oneSeat + "agents:\n  x: {key: k}\n  y: {key: k}", 5, "the same key"},
		{"models: [{name: a, provider: xai}]\nagents: {x: {monthly_cap_usd: 1}}", 1, "would not hold"},
	} {
		t.Run(c.words, func(t *testing.T) { wantOnly(t, problemsOf(t, c.text), c.line, c.words) })
	}
}

func TestAllErrorsShowAtOnceInOrder(t *testing.T) {
	got := problemsOf(t, "fallbacks: {a: [b]}\n"+withKeys("vison: no")+"port: x\n")
	same(t, "errors", got.Error(), `c.yaml:1: fallbacks of "a": no seat or pool is named "b"
c.yaml:3: unknown key "vison" in an entry of models; the nearest is "vision"
c.yaml:4: port must be a whole number from 0 to 65535`)
}

func TestWarnings(t *testing.T) {
	const free = "price: {input: 0, output: 0}"
	for words, text := range map[string]string{
		"only host-tools seats":     withKeys("host_tools: true"),
		"no private fallback":       withKeys("private: true"),
		"no context_window":         withKeys("trim_history: true"),
		"$MINE is not set":          withKeys("api_key_env: MINE"),
		"api_key_file can be read":  withKeys("api_key_file: absent"),
		"without both input":        withKeys("price: {input: 1}"),
		"points back at proxyd":     "\nmodels: [{name: a, provider: local, api_base: 'localhost:4040'}]",
		"has no price":              "\nmodels: [{name: a, provider: anthropic}]",
		"$XAI_API_KEY is not set":   "\nmodels: [{name: a, provider: xai, " + free + "}]",
		"is sent no key":            "\nmodels: [{name: a, provider: xai, api_base: example.com, " + free + "}]",
		"over plain http":           "\nmodels: [{name: a, provider: local, api_base: 'http://example.com', api_key: k, " + free + "}]",
		"use provider: local":       "\nmodels: [{name: a, provider: openai, api_base: example.com, api_key: k, " + free + "}]",
		"names bedrock-runtime":     "\nmodels: [{name: claude-x, provider: bedrock, api_base: bedrock-runtime.x.amazonaws.com, api_key: k, " + free + "}]",
		"is never used":             "\nmodel_aliases: {a: a}\n" + oneSeat,
		"may reach no seat":         "\nagents: {x: {models: []}}\n" + oneSeat,
		"matches no seat":           "\nagents: {x: {models: [z*]}}\n" + oneSeat,
		"so no caller can be it":    "\nagents: {x: {}, y: {key: k}}\n" + oneSeat,
		"cross the network in the ": "\nhost: 0.0.0.0\nagents: {y: {key: k}}\n" + oneSeat,
	} {
		t.Run(words, func(t *testing.T) { wantOnly(t, mustParse(t, text).Warnings, 2, words) })
	}
	bridged := withKeys("host_tools: true") + "  - {name: b, provider: local, api_base: 'localhost:2'}\nfallbacks: {a: b}"
	same(t, "warnings of a bridge with a way out", mustParse(t, bridged).Warnings, nil)
}

// People paste a key in the wrong place, and break the line that holds it.
func TestNoProblemHoldsAKey(t *testing.T) {
	text := strings.ReplaceAll(everyKey(t), "{key_file: agent.key}", "{key: other}")
	words := regexp.MustCompile(`[\w.*/-]+`).FindAllStringIndex(text, -1)
	for _, key := range []string{"sk-ant-api03-Zq8Zq8", "0f3a9c1eZq8b7d2f4a6c8e0b1d3f5a7c"} {
		for _, at := range words {
			wantNoKey(t, text[:at[0]]+key+text[at[1]:])
		}
	}
	for _, line := range []string{
		"api_key: 'Zq8", `api_key: "Zq8\q"`, "api_key: Zq8: x", "api_key: *Zq8", "api_key: &Zq8", "api_key: !Zq8 x", "api_key: @Zq8", "api_key: [Zq8", "api_key: |Zq8",
		"api_key:Zq8", "api_key Zq8: x", "api_key=Zq8: x", "api_key: “Zq8”", "apikey: Zq8", "\tapi_key: Zq8", "api_key: {Zq8}", "api_key: Zq8\n    api_key: Zq8",
		"api_base: https://u:Zq8@x", "api_base: http://x:y/?key=Zq8", "api_key_file: Zq8", "headers: {authorization:Zq8}", "headers: {authorization Zq8}",
	} {
		wantNoKey(t, "models:\n  - name: a\n    provider: xai\n    "+line+"\n")
	}
	wantNoKey(t, oneSeat+"store: 'redis://:Zq8%@x'")
}

func wantNoKey(t *testing.T, text string) {
	t.Helper()
	c, err := parse(text, "AGENT_KEY=k")
	said := fmt.Sprint(err)
	if err == nil {
		said = Problems(c.Warnings).Error()
	}
	if strings.Contains(strings.ToLower(said), "zq8") {
		t.Errorf("the key shows in: %s", said)
	}
}
