package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proxyd/internal/catalogue"
	"proxyd/internal/config"
)

// listing serves these bodies by path, and 404 elsewhere.
func listing(t *testing.T, bodies map[string]string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked, _ := io.ReadAll(r.Body)
		body, ok := bodies[r.URL.Path+string(asked)]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func ollamaListing(t *testing.T) string {
	t.Helper()
	return listing(t, map[string]string{
		"/v1/models": `{"data":[{"id":"nomic-embed-text:latest"},{"id":"cold:latest"},{"id":"warm:8b"},{"id":"tuned:8b"}]}`,
		"/api/ps":    `{"models":[{"name":"warm:8b","context_length":32768}]}`,
		`/api/show{"model":"nomic-embed-text:latest"}`: `{}`, `/api/show{"model":"cold:latest"}`: `{}`, `/api/show{"model":"warm:8b"}`: `{}`,
		`/api/show{"model":"tuned:8b"}`: `{"parameters":"top_k  20\nnum_ctx    65536"}`,
	})
}

func TestInitAsksEachServer(t *testing.T) {
	withoutProviderKeys(t)
	llama := listing(t, map[string]string{"/v1/models": `{"data":[{"id":"/m/tiny.gguf","owned_by":"llamacpp"}]}`, "/props": `{"default_generation_settings":{"n_ctx":8192}}`})
	vllm := listing(t, map[string]string{"/v1/models": `{"data":[{"id":"Qwen/Q","owned_by":"vllm","max_model_len":40960}]}`})
	studio := listing(t, map[string]string{
		"/v1/models":     `{"data":[{"id":"idle"},{"id":"gemma"}]}`,
		"/api/v0/models": `{"data":[{"id":"idle","state":"not-loaded","max_context_length":9},{"id":"gemma","state":"loaded","loaded_context_length":50000}]}`,
	})
	ollama := ollamaListing(t)
	path, run := onConfig(t, "")
	said, status := run("init", "--local", llama, "--local", llama+"/", "--local", "mine="+vllm+"/v1", "--local", studio, "--local", ollama, "--local", "cold="+ollama)
	if status != 0 {
		t.Fatal(said)
	}
	wantLines(t, said, `claude-\* > tiny > tiny-2 > mine > gemma > warm:8b > cold$`, `tiny has a context_window of 8192`, `run claude --model tiny `)
	cfg, err := config.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	var seats []string
	for _, s := range cfg.Seats[:len(cfg.Seats)-3] {
		seats = append(seats, fmt.Sprint(s.Provider, " ", s.Model, " ", s.ContextWindow))
	}
	const want = "llama.cpp /m/tiny.gguf 8192; llama.cpp /m/tiny.gguf 8192; vllm Qwen/Q 40960; lmstudio gemma 50000; lmstudio idle 0; " +
		"ollama warm:8b 32768; ollama tuned:8b 65536; ollama cold:latest 4096; ollama cold:latest 4096"
	if got := strings.Join(seats, "; "); got != want {
		t.Errorf("seats: %s\nwant:  %s", got, want)
	}
}

func TestInitUsesEveryKeyAndTakesACap(t *testing.T) {
	withoutProviderKeys(t)
	var variables []string
	for _, p := range catalogue.BuiltIn().Providers {
		if p.Hosts != nil {
			variables = append(variables, p.KeyVariables()[0])
			t.Setenv(p.KeyVariables()[0], "hush")
		}
	}
	path, run := onConfig(t, "")
	said, _ := run("init")
	for _, variable := range variables {
		wantLines(t, said, `\$`+variable+`\b`)
	}
	wantLines(t, said, `claude-\* > gpt-.* > gemini-.* > groq > `, `AZURE_API_KEY is set, but .* api_base`)
	text, _ := os.ReadFile(path)
	capped := regexp.MustCompile(`(?m)^# (agents:|  \w)`).ReplaceAll(text, []byte("$1"))
	cfg, err := config.Parse(path, capped)
	if err != nil || len(cfg.Warnings) > 0 || !cfg.Agent("claude-code").Capped() {
		t.Fatalf("%v, %+v, in:\n%s", err, cfg, capped)
	}
	ladder, _ := cfg.Resolve("claude-x")
	for _, step := range ladder.Steps[1:] {
		if step[0].Price() == nil {
			t.Errorf("a cap would skip %s", step[0].Model)
		}
	}
}

func TestInitWritesAConfigThatPassesCheck(t *testing.T) {
	withoutProviderKeys(t)
	t.Setenv("OPENROUTER_API_KEY", "hush")
	path, run := onConfig(t, "")
	silent := listing(t, nil)
	said, _ := run("init", "--local", "4.10="+silent, "--local", `odd: "name", #1=`+silent)
	wantLines(t, said, `could not be asked for its models \(it answered 404\)`, `claude-\* > 4.10 > odd: "name", #1 > z-ai/`)
	said, _ = run("check")
	wantLines(t, said, `^OK .* 6 seats · 0 warnings`, `^\*/\* .*\$OPENROUTER_API_KEY$`, `^claude-\* .*the caller's own`)
	text, _ := os.ReadFile(path)
	schema, _ := os.ReadFile(filepath.Join(filepath.Dir(path), regexp.MustCompile(`\$schema=(.*)`).FindStringSubmatch(string(text))[1]))
	if strings.Contains(string(text), "hush") || string(schema) != config.Schema() {
		t.Errorf("the config holds the key, or does not lead to the schema:\n%s", text)
	}
}

func TestInitWithNothingToGoOnKeepsTheBuiltInSeats(t *testing.T) {
	withoutProviderKeys(t)
	_, run := onConfig(t, "")
	run("init")
	said, _ := run("check")
	wantLines(t, said, `^OK .* 3 seats`)
}

func TestInitSaysWhenItFindsNoKey(t *testing.T) {
	local := []string{"--local", "mine=" + listing(t, nil)}
	for _, c := range []struct {
		variable string
		flags    []string
		want     string
	}{
		{want: "so there is nothing to fall back to"},
		{flags: local, want: "so only your own servers are fallbacks"},
		{variable: "ANTHROPIC_API_KEY"},
		{variable: "DEEPSEEK_API_KEY", flags: local},
		{variable: "AZURE_API_KEY"}, // which gets only a comment
	} {
		withoutProviderKeys(t)
		if c.variable != "" {
			t.Setenv(c.variable, "hush")
		}
		_, run := onConfig(t, "")
		said, _ := run(append([]string{"init"}, c.flags...)...)
		if strings.Contains(said, "No provider's key") != (c.want != "") || !strings.Contains(said, c.want) {
			t.Errorf("%+v:\n%s", c, said)
		}
	}
}

func TestInitNeverOverwrites(t *testing.T) {
	path, run := onConfig(t, "mine, and broken")
	said, status := run("init")
	if text, _ := os.ReadFile(path); status != 1 || string(text) != "mine, and broken" || !strings.Contains(said, "exists") {
		t.Errorf("status %d, %q; the file holds %q", status, said, text)
	}
}

func TestInitWritesNothingForABadServer(t *testing.T) {
	silent := listing(t, nil)
	for local, want := range map[string]string{
		silent: "start it, or name the model", "a=ftp://x": "must start with http", "a=": "is not a URL",
		"a\nport: 1=" + silent: "printable", "gpt-*=" + silent: "two seats", "absent=" + ollamaListing(t): `name one of ["warm:8b"`,
	} {
		path, run := onConfig(t, "")
		said, status := run("init", "--local", local)
		if left, _ := os.ReadDir(filepath.Dir(path)); status != 1 || !strings.Contains(said, want) || len(left) > 0 {
			t.Errorf("%q: status %d, %q, left %v", local, status, said, left)
		}
	}
}
