package importer

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"proxyd/internal/config"
)

// Every key in these tests holds this mark.
const mark = "zq8"

type imported struct {
	Result
	*config.Config
	t *testing.T
}

func save(t *testing.T, files ...string) (first string) {
	t.Helper()
	dir := t.TempDir()
	for i, text := range files {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint("file", i)), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, "file0")
}

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func getenv(name string) string {
	return map[string]string{"BOX_URL": "http://box.lan:8000/v1", "CODER_KEY": "sk-env-" + mark}[name]
}

// mustImport also checks what holds for every import: it loads, and no key shows.
func mustImport(t *testing.T, files ...string) imported {
	t.Helper()
	path := save(t, files...)
	r, err := Import(path, getenv)
	if err != nil {
		t.Fatalf("%v\n%v", err, r.Left)
	}
	if said := fmt.Sprint(r); strings.Contains(strings.ToLower(said), mark) {
		t.Errorf("a key shows in: %s", said)
	}
	c, err := config.Parse(path, []byte(r.Config))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, r.Config)
	}
	return imported{r, c, t}
}

func (i imported) wantLadders(want map[string]string) {
	i.t.Helper()
	for name, want := range want {
		var steps []string
		if ladder, ok := i.Resolve(name); ok {
			for _, step := range ladder.Steps {
				var members []string
				for _, m := range step {
					members = append(members, m.Seat.Provider+":"+m.Model)
				}
				steps = append(steps, strings.Join(members, "|"))
			}
		}
		if got := strings.Join(steps, " > "); got != want {
			i.t.Errorf("%s leads to %q, want %q, in:\n%s", name, got, want, i.Result.Config)
		}
	}
}

func (i imported) wantURLs(want map[string]string) {
	i.t.Helper()
	for name, want := range want {
		ladder, _ := i.Resolve(name)
		m := ladder.Steps[0][0]
		if got := m.Seat.URL(m.Seat.Wire(m.Model, config.Messages, true).Dialect, config.Generate, m.Model).String(); got != want {
			i.t.Errorf("%s is at %s, want %s", name, got, want)
		}
	}
}

func (i imported) wantLeft(paths string) {
	i.t.Helper()
	var got []string
	for _, r := range i.Left {
		got = append(got, r.Path)
	}
	want := strings.Split(strings.TrimSpace(paths), "\n")
	for n := range want {
		want[n] = strings.TrimSpace(want[n])
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		i.t.Errorf("left:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (i imported) wantText(patterns ...string) {
	i.t.Helper()
	said := i.Result.Config + fmt.Sprint(i.Notes)
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(said) {
			i.t.Errorf("nothing matches %q in:\n%s", pattern, said)
		}
	}
}

func TestLiteLLM(t *testing.T) {
	i := mustImport(t, sample(t, "litellm.yaml"))
	i.wantLadders(map[string]string{
		"coder": "local:qwen|groq:qwen/q > openai:gpt-5 > anthropic:claude-x", "gpt-4": "local:qwen|groq:qwen/q > openai:gpt-5 > anthropic:claude-x",
		"spare": "anthropic:claude-x > local:llama3 > groq:qwen/q", "gemini-9": "gemini:gemini-9 > local:llama3", "small": "local:llama3", "paint": "",
	})
	i.wantURLs(map[string]string{
		"coder": "http://box.lan:8000/v1/chat/completions", "small": "http://127.0.0.1:11434/v1/chat/completions",
		"azure":  "https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21",
		"google": "https://europe-west4-aiplatform.googleapis.com/v1/projects/p/locations/europe-west4/publishers/google/models/gemini-9:generateContent",
		"aws":    "https://bedrock-mantle.eu-west-1.api.aws/anthropic/v1/messages", "gateway": "https://gw.test/llm/chat/completions",
	})
	i.wantText(`api_key_env: \["PROXYD_SPARE_KEY", "SPARE_2"\]`, `price: \{cache_read: 0.3, input: 3, output: 15\}`, `auth: aws`, `auth: google`, `X-Team: blue`,
		`"top_k": 20|top_k: 20`, `context_window: 200000`, `vision: false`, `key_file: admin.key`, `put it in \$PROXYD_SPARE_KEY`, `https://unset-base.invalid`)
	if !i.HasKeys() {
		t.Error("authentication was turned off")
	}
	i.wantLeft(`model_list[0].litellm_params.rpm
		model_list[0].litellm_params.extra_headers.Authorization
		model_list[0].litellm_params.extra_body.tools
		model_list[0].litellm_params.extra_body.metadata
		model_list[8].litellm_params.aws_secret_access_key
		model_list[11]
		model_list[12]
		model_list[13]
		router_settings.fallbacks[0].coder[1]
		router_settings.fallbacks[2].paint
		router_settings.redis_password
		litellm_settings.drop_params
		general_settings.database_url
		environment_variables
		guardrails`)
}

func TestLiteLLMIncludes(t *testing.T) {
	i := mustImport(t, "include: [file1]\nrouter_settings: {fallbacks: [{a: [b]}]}", "model_list:\n- {model_name: a, litellm_params: {model: xai/g, tpm: 1}}\n- {model_name: b, litellm_params: {model: gpt-5}}")
	i.wantLadders(map[string]string{"a": "xai:g > openai:gpt-5"})
	i.wantLeft("file1: model_list[0].litellm_params.tpm")
}

func TestClaudeCodeRouter(t *testing.T) {
	i := mustImport(t, sample(t, "router.json5"))
	i.wantLadders(map[string]string{"claude-opus-5": "deepseek:deepseek-chat > openrouter:z-ai/glm", "desk,qwen:8b": "local:qwen:8b"})
	i.wantURLs(map[string]string{
		"deepseek,deepseek-chat": "https://api.deepseek.com/chat/completions", "plan,glm": "https://api.z.ai/api/anthropic/v1/messages",
		"gemini,gemini-9": "https://generativelanguage.googleapis.com/v1beta/models/gemini-9:generateContent",
	})
	var rules []string
	for _, r := range i.Rules {
		rules = append(rules, fmt.Sprint(r.When.Model, r.When.Kind, r.When.OverTokens, " ", r.To))
	}
	if got, want := strings.Join(rules, "; "), "[] [] 90000 gemini,gemini-9; [] [background] 0 desk,qwen:8b; [*claude*haiku*] [] 0 desk,qwen:8b; [] [plan] 0 plan,glm"; got != want {
		t.Errorf("rules: %s\nwant:  %s", got, want)
	}
	i.wantText(`api_key_env: OPENROUTER_KEY`, `api_key_env: GEMINI_KEY`, `max_tokens: 8192`, `ttfb_timeout_secs: 90`, `port: 3456`, `host: 0.0.0.0`, `"only": \["a"\]`)
	i.wantLeft(`LOG
		Providers[0].transformer.deepseek-chat.use[0]
		Providers[2].api_key
		Router.webSearch`)
}

func TestCLIProxyAPI(t *testing.T) {
	text := sample(t, "cliproxyapi.yaml")
	i := mustImport(t, text)
	i.wantLadders(map[string]string{
		"claude-x": "anthropic:claude-x > anthropic:claude-x", "kimi": "openrouter:moonshotai/kimi|local:kimi-k3", "or/kimi": "openrouter:moonshotai/kimi", "off": "",
	})
	i.wantURLs(map[string]string{"claude-x": "https://relay.test/v1/messages", "codex": "https://relay.test/codex/responses", "v": "https://zen.test/api/v1/publishers/google/models/gemini-9:generateContent"})
	i.wantText(`\["PROXYD_CLAUDE_KEY", "PROXYD_CLAUDE_KEY_2"\]`, `vision: false`, `key_file: client-2.key`, `port: 8317`)
	i.wantLeft(`host
		auth-dir
		claude-api-key[2].excluded-models
		claude-api-key[2].headers.X-Session
		openai-compatibility[0].api-key-entries[0].weight
		openai-compatibility[2]`)
	mustImport(t, text+"routing: {strategy: fill-first}\n").wantLadders(map[string]string{"kimi": "openrouter:moonshotai/kimi > local:kimi-k3"})
}

func TestAFileAsEditorsSaveIt(t *testing.T) {
	for _, name := range []string{"litellm.yaml", "router.json5", "cliproxyapi.yaml"} {
		text := sample(t, name)
		if got, want := mustImport(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), mustImport(t, text); fmt.Sprint(got.Result) != fmt.Sprint(want.Result) {
			t.Errorf("%s with a byte order mark and CRLF gives:\n%v", name, got.Result)
		}
	}
}

func TestProvidersNeverShareAVariable(t *testing.T) {
	mustImport(t, `{Providers: [{name: "a", api_base_url: "a.test", api_key: "zq8", models: ["m"]}, {name: "b", api_base_url: "b.test", api_key: "zq8", models: ["m"]}]}`).
		wantText("api_key_env: PROXYD_A_KEY", "api_key_env: PROXYD_B_KEY")
}

func TestAKeyRepeatedInAURLIsNotCopied(t *testing.T) {
	mustImport(t, "model_list: [{model_name: a, litellm_params: {model: openai/m, api_base: 'https://gw.test/long-key-zq8-1/v1', api_key: long-key-zq8-1}}]").wantText("KEY-NOT-COPIED/v1")
}

func TestWhatCannotBeImported(t *testing.T) {
	bomb := "model_list: []\na0: &a0 [x, x]\n"
	for n := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", n+1, n)
	}
	for text, words := range map[string]string{
		"models: []":                                "is not a config of",
		"SQLite format 3\x00":                       "is a database",
		"{Providers: [\n{api_key: 'zq8}":            "file0:2: this is not valid JSON5",
		"model_list:\n\t- api_key: zq8":             "file0:2: this line is indented with a tab",
		"include: [absent]":                         "absent",
		"auth-dir: x\napi-keys: [sk-zq8]":           ErrNoSeats.Error(),
		bomb:                                        "more than 100000 values",
		"{Providers: " + strings.Repeat("[", 1<<20): "more than 10000 lists",
	} {
		r, err := Import(save(t, text), getenv)
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(fmt.Sprint(r, err), mark) || r.Config != "" {
			t.Errorf("%.40q: got %v, want %q", text, err, words)
		}
		if errors.Is(err, ErrNoSeats) && len(r.Left) == 0 {
			t.Error("nothing says why there are no seats")
		}
	}
}

// Whatever shape a value takes, the import either fails or loads.
func TestAnyValueOfTheWrongShape(t *testing.T) {
	value := regexp.MustCompile(`: ("[^"]*"|'[^']*'|[\w./*-]+)`)
	for _, name := range []string{"litellm.yaml", "router.json5", "cliproxyapi.yaml"} {
		text := sample(t, name)
		for n, at := range value.FindAllStringSubmatchIndex(text, -1) {
			path := save(t, text[:at[2]]+[]string{"null", "[1, {a: 2}]", "{a: []}", `"*"`, "-1"}[n%5]+text[at[3]:])
			if r, err := Import(path, getenv); err == nil {
				if problems := config.Validate([]byte(r.Config)); len(problems) > 0 {
					t.Errorf("%v\nin:\n%s", problems, r.Config)
				}
			} else if strings.Contains(err.Error(), "would refuse") {
				t.Errorf("%s, at %q: %v", name, text[at[2]:at[3]], err)
			}
		}
	}
}
