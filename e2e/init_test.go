package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proxyd/e2e/harness"
)

func TestFromAnEmptyHomeToAnAnswerOnLlamaCpp(t *testing.T) {
	const window = 131072
	claude := installed(t, "@anthropic-ai/claude-code-*/claude")
	// The tiny model reads a token per byte, so its template passes over Claude Code's long prompt.
	template := filepath.Join(t.TempDir(), "brief.jinja")
	harness.WriteFile(t, template, `{%- for m in messages %}[{{ m.role }}]{{ (m.content or "")[-200:] }}{% endfor %}{{ "[assistant]\n" }}`)
	url := startLlamaWith(t, []string{
		"--chat-template-file", template, "--ctx-size", fmt.Sprint(window), "--override-kv", fmt.Sprint("llama.context_length=int:", window),
	}, "It", " works.")

	bin := t.TempDir()
	must(t, os.Symlink(claude, filepath.Join(bin, "claude")))
	a := newAgent(t)
	a.env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), "init", "--local", url)
	cmd.Env = []string{"HOME=" + a.home}
	said, err := cmd.CombinedOutput()
	suggested := regexp.MustCompile(`proxyd (run claude --model .*)`).FindSubmatch(said)
	if err != nil || suggested == nil {
		t.Fatalf("%v\n%s", err, said)
	}
	path := filepath.Join(a.home, ".sanctum/sanctum-proxy/config.yaml")
	written, err := os.ReadFile(path)
	must(t, err)
	for _, want := range []string{"provider: llama.cpp", fmt.Sprint("context_window: ", window)} {
		if !strings.Contains(string(written), want) {
			t.Errorf("the config lacks %q:\n%s", want, written)
		}
	}
	harness.WriteFile(t, path, fmt.Sprintf("%sport: %d\n", written, harness.FreePort(t))) // without a namespace, the usual port may be in use

	a.command = append(append([]string{harness.Binary(t)}, strings.Fields(string(suggested[1]))...), "--", "--print")
	same(t, "answer", a.run(t), "It works.")
}
