package config

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/internal/llm"
)

func TestSeatAndTeamKeysAreRead(t *testing.T) {
	c := mustParse(t, withKeys("commit: end, effort: High, retry_secs: 1.5, quota_ceiling_pct: 100, daily_cap_usd: 2, hide_secrets: true, api_key_env: [A, B]")+
		"sticky: task\ntracing: true\nstore_env: STORE\nteams: {web: {monthly_cap_usd: 3}}\nagents: {x: {team: web, commit: end}}", "A=1", "B=2", "STORE=redis://h\n")
	s, a := c.Seats[0], c.Agents["x"]
	same(t, "seat", []any{s.CommitAtEnd, s.Effort, s.RetryFor, s.QuotaCeilingPct, s.DailyCap, s.MonthlyCap, s.HideSecrets, s.Keys},
		[]any{true, "high", 1500 * time.Millisecond, 100.0, llm.Micros(2e6), llm.NoCap, true, []KeySource{{Env: "A", Value: "1"}, {Env: "B", Value: "2"}}})
	same(t, "agent", []any{*a.Team, a.CommitAtEnd, a.TaskCap, a.Capped()}, []any{Team{"web", llm.NoCap, 3e6}, true, llm.NoCap, true})
	same(t, "top level", []any{c.StickyTask, c.Tracing, c.Store.Reveal()}, []any{true, true, "redis://h"})
}

func TestMendIsOnWhereModelsNeedIt(t *testing.T) {
	for keys, want := range map[string]Mend{
		"provider: deepseek": MendOn, "provider: anthropic": MendOff, "provider: local, api_base: 'localhost:3456'": MendOff,
		"provider: deepseek, mend: false": MendOff, "provider: openai, mend: yes": MendOn, "provider: openai, mend: full": MendFull,
	} {
		same(t, keys, seatOf(t, "name: a, "+keys).Mend, want)
	}
}

func TestExtraBodyKeepsItsTypes(t *testing.T) {
	s := mustParse(t, withKeys(`extra_body: {a: .5, b: null, c: {d: [True, 'true', 1e-3, "1", !!str 2, 007, no]}, "e\"": x, model_kwargs: {model: m}}`)).Seats[0]
	same(t, "body", string(s.ExtraBody), `{"a":0.5,"b":null,"c":{"d":[true,"true",1e-3,"1","2","007","no"]},"e\"":"x","model_kwargs":{"model":"m"}}`)
	same(t, "an empty body", mustParse(t, withKeys("extra_body: {}")).Seats[0].ExtraBody, nil)
}

func TestExtraBodyCannotTouchWhatWasAsked(t *testing.T) {
	for field := range strings.FieldsSeq("model Model models messages input contents system system_instruction systemInstruction instructions previous_response_id tools toolConfig tool_choice functions stream stream_options") {
		wantOnly(t, problemsOf(t, withKeys("extra_body: {"+field+": null}")), 2, "extra_body cannot set")
	}
	wantOnly(t, problemsOf(t, "x-a: &a {tools: []}\n"+withKeys("extra_body: {<<: *a}")), 1, "would change the tools")
	bomb := "x-0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	wantOnly(t, problemsOf(t, bomb+withKeys("extra_body: {a: *a60}")), 63, "larger than 64 KiB")
}

func TestErrorsOfCredentialsTeamsAndAlerts(t *testing.T) {
	for text, words := range map[string]string{
		withKeys("auth: aws"):                      "only for provider bedrock",
		withKeys("mend: partly"):                   "true, false or full",
		withKeys("commit: start"):                  "the choices are end",
		withKeys("effort: hihg"):                   `the nearest is "high"`,
		withKeys("quota_ceiling_pct: 0.9"):         "from 1 to 100",
		withKeys("retry_secs: -1"):                 "seconds from 0",
		withKeys("api_key: []"):                    "has no value",
		withKeys("api_key_env: [A, A]"):            "same key twice",
		withKeys("api_key: [k, sk-ant-oat01-Zq8]"): "only API keys are pooled",
		withKeys("extra_body: [a]"):                "must be a mapping",
		"\nmodels: [{name: a, provider: bedrock, api_base: b.test, auth: aws, api_key: k}]": "only one of",
		"\nstore_env: UNSET\n" + oneSeat:                                       "$UNSET is not set",
		"\nstore_env: BAD\n" + oneSeat:                                         "$BAD must be a URL",
		"\nstore_env: 'redis://:Zq8@h'\n" + oneSeat:                            "name of an environment variable",
		"\nstore: ${STORE}\n" + oneSeat:                                        "use store_env",
		"\nagents: {x: {team: wev-team}}\nteams: {web-team: {}}\n" + oneSeat:   `the nearest is "web-team"`,
		"\nalerts: [{format: slack}]\n" + oneSeat:                              "needs url or url_env",
		"\nalerts: [{url: hooks.test/Zq8}]\n" + oneSeat:                        "starts with https://",
		"\nalerts: [{url_env: BAD}]\n" + oneSeat:                               "$BAD must be a URL",
		"\nalerts: ['https://hooks.test/Zq8']\n" + oneSeat:                     "must be a mapping",
		"\nalerts: [{url: 'https://h/Zq8', url_env: BAD}]\n" + oneSeat + "#\n": "only one of url and url_env",
		"\nalerts: [{url: 'https://h/Zq8', on: seat-down}]\n" + oneSeat:        `the nearest is "seat_down"`,
		"\nalerts: [{url: 'https://h/Zq8', on: []}]\n" + oneSeat:               "lists no event",
	} {
		got := problemsOf(t, text, "BAD=ftp://:Zq8@h")
		if got[0].Line != 2 || !strings.Contains(got.Error(), words) || strings.Contains(got.Error(), "Zq8") {
			t.Errorf("want %q at line 2, and no secret, got:\n%v", words, got)
		}
	}
}

func TestWarningsOfTeamsAndAlerts(t *testing.T) {
	for text, words := range map[string]string{
		"store: redis://h\nagents: {x: {task_cap_usd: 1}}\n": "on each node apart",
		"\nteams: {web: {daily_cap_usd: 1}}\n":               "has no agents",
		"\nalerts: [{url_env: HOOK}]\n":                      "never sent: $HOOK is not set",
	} {
		wantOnly(t, mustParse(t, text+oneSeat).Warnings, 2, words)
	}
	same(t, "alerts", mustParse(t, oneSeat+"alerts: [{url_env: HOOK}]", "HOOK=https://h/x").Alerts, []Alert{{"https://h/x", "json", AlertEvents()}})
}

func TestAnAgentWhoseKeyFileHasGoneIsLockedOut(t *testing.T) {
	dir := t.TempDir()
	key := writeFile(t, filepath.Join(dir, "x.key"), "secret")
	path := writeFile(t, filepath.Join(dir, "c.yaml"), withKeys("api_key_file: [a.key, b.key]")+"host: 0.0.0.0\nagents: {x: {key_file: x.key}}")
	if err := os.Remove(key); err != nil {
		t.Fatal(err)
	}
	c, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if !c.HasKeys() || c.AgentByKey("") != nil || c.AgentByKey("secret") != nil || !strings.Contains(Problems(c.Warnings).Error(), `:4: agent "x" is locked out`) {
		t.Errorf("keys %v, warnings %v", c.HasKeys(), c.Warnings)
	}
	for _, name := range []string{"x.key", "a.key", "b.key"} {
		if !strings.Contains(strings.Join(c.Files(), "\n"), filepath.Join(dir, name)) {
			t.Errorf("%s is not watched", name)
		}
	}
}

func TestOnlyANearNameIsOffered(t *testing.T) {
	l := &loader{config: &Config{}}
	valid := []string{"xai", "host", "port", "rules", "anthropic", "daily_cap_usd", "ttfb_timeout_secs"}
	for name, want := range map[string]string{"zai": "", "Router": "", "cohere": "", "prot": "port", "antropic": "anthropic", "daily_cap": "daily_cap_usd", "timeout": "ttfb_timeout_secs"} {
		same(t, name, strings.Trim(strings.TrimPrefix(l.suggest(name, valid), "; the nearest is "), `"`), want)
	}
}

func TestAnotherRoutersConfigNamesImport(t *testing.T) {
	for text, peer := range map[string]string{
		"model_list:\r\n  - model_name: a\r\n":                           LiteLLM,
		"{ // mine\n  Providers: [{name: 'a', models: [],},],\n}":        ClaudeCodeRouter,
		"port: 8317\nopenai-compatibility:\n  - name: a\n    models: []": CLIProxyAPI,
	} {
		wantOnly(t, problemsOf(t, text), 0, "a config of "+peer+", not of proxyd: proxyd import")
	}
	wantOnly(t, problemsOf(t, oneSeat+"router_settings: {}"), 3, "unknown key")
}
