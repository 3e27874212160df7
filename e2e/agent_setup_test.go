package e2e

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// An agent is a real coding agent with an empty home, a dummy key and telemetry off.
type agent struct {
	home, work string
	command    []string // the prompt goes last
	prompt     string
	env        []string
	// write returns the call of the agent's own tool that puts a line in a file.
	write func(id, path, line string) standin.Block
}

func newAgent(t *testing.T, command ...string) *agent {
	t.Helper()
	return &agent{home: t.TempDir(), work: t.TempDir(), command: command, prompt: "Take the notes."}
}

// installed finds a file among the npm packages, whose install scripts need not have run.
func installed(t *testing.T, pattern string) string {
	t.Helper()
	cache, _ := os.UserCacheDir() // Without one, nothing is found.
	prefix := cmp.Or(os.Getenv("PROXYD_E2E_CLIENTS"), filepath.Join(cache, "proxyd-clients"))
	pattern = filepath.Join(prefix, "node_modules", pattern)
	found, err := filepath.Glob(pattern)
	must(t, err)
	if len(found) == 0 {
		harness.Missing(t, pattern)
	}
	return found[0]
}

func callWith(id, name string, args map[string]string) standin.Block {
	text, _ := json.Marshal(args) // Strings always marshal.
	return standin.Call(id, name, string(text))
}

func writesWith(tool string) func(id, path, line string) standin.Block {
	return func(id, path, line string) standin.Block {
		return callWith(id, tool, map[string]string{"file_path": path, "content": line + "\n"})
	}
}

func claudeCode(t *testing.T, url, model string) *agent {
	t.Helper()
	a := newAgent(t, installed(t, "@anthropic-ai/claude-code-*/claude"), "--allowedTools", "Write", "--model", model, "--print")
	a.env = []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
	a.write = writesWith("Write")
	return a
}

func codex(t *testing.T, url, model string) *agent {
	t.Helper()
	a := newAgent(t, installed(t, "@openai/codex-*/vendor/*/bin/codex"), "exec", "--skip-git-repo-check", "--sandbox", "workspace-write")
	a.env = []string{"DUMMY_KEY=dummy"}
	harness.WriteFile(t, filepath.Join(a.home, ".codex", "config.toml"), fmt.Sprintf(`
model = %q
model_provider = "proxyd"
model_providers.proxyd = { name = "proxyd", base_url = "%s/v1", wire_api = "responses", env_key = "DUMMY_KEY" }
analytics.enabled = false
check_for_update_on_startup = false
`, model, url))
	a.write = func(id, path, line string) standin.Block {
		return callWith(id, "exec_command", map[string]string{"cmd": fmt.Sprintf("echo '%s' > '%s'", line, path)})
	}
	return a
}

func geminiCLI(t *testing.T, url, model string) *agent {
	t.Helper()
	a := newAgent(t, harness.Program(t, "node"), installed(t, "@google/gemini-cli/bundle/gemini.js"),
		"--model", model, "--allowed-tools", "write_file", "--prompt")
	a.env = []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true"}
	harness.WriteFile(t, filepath.Join(a.home, ".gemini", "settings.json"), `{
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy": {"usageStatisticsEnabled": false},
		"security": {"auth": {"selectedType": "gemini-api-key"}}
	}`)
	a.write = writesWith("write_file")
	return a
}

// run gives the agent one prompt, and returns its answer.
func (a *agent) run(t *testing.T) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, a.command[0], append(a.command[1:], a.prompt)...)
	cmd.Dir, cmd.WaitDelay = a.work, time.Second
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + a.home}, a.env...)
	var complaints strings.Builder
	cmd.Stderr = &complaints
	answer, err := cmd.Output()
	if err != nil {
		t.Fatalf("the agent failed: %v\n%s\n%s", err, answer, complaints.String())
	}
	return strings.TrimSpace(string(answer))
}

// note is the call that writes the agent's nth note.
func (a *agent) note(id string, n int) standin.Block {
	return a.write(id, filepath.Join(a.work, fmt.Sprintf("note%d.txt", n)), fmt.Sprintf("note %d", n))
}

// finishes runs the agent, and checks that it ended on the last words with its notes written.
func (a *agent) finishes(t *testing.T, notes int) {
	t.Helper()
	if answer := a.run(t); !strings.HasSuffix(answer, lastWords) {
		t.Errorf("the agent answered %q", answer)
	}
	for n := 1; n <= notes; n++ {
		text, err := os.ReadFile(filepath.Join(a.work, fmt.Sprintf("note%d.txt", n)))
		must(t, err)
		same(t, "the file", string(text), fmt.Sprintf("note %d\n", n))
	}
}

const lastWords = "The notes are taken."

// steps plays script n once the history holds n results. After those, and to
// an agent's side requests, which have no tools, it says the last words.
func steps(scripts ...standin.Script) standin.Script {
	return standin.Func(func(r *standin.Request) standin.Script {
		if n := len(r.Blocks(standin.KindResult)); len(r.Tools) > 0 && n < len(scripts) {
			return scripts[n]
		}
		return standin.Say(standin.Text(lastWords))
	})
}
