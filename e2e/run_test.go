package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// A launched agent is started by proxyd run. Its own settings send it elsewhere, and must neither win nor change.
type launched struct {
	program, binary    string
	args               []string
	settings, contents string
	write              func(id, path, line string) standin.Block
}

func launchedClaude(t *testing.T) launched {
	t.Helper()
	return launched{
		program: "claude", binary: installed(t, "@anthropic-ai/claude-code-*/claude"), args: []string{"--allowedTools", "Write", "--print"},
		settings: ".claude/settings.json", contents: `{"env": {"ANTHROPIC_BASE_URL": "http://127.0.0.1:1"}}`,
		write: writesWith("Write"),
	}
}

func launchedCodex(t *testing.T) launched {
	t.Helper()
	return launched{
		program: "codex", binary: installed(t, "@openai/codex-*/vendor/*/bin/codex"),
		args:     []string{"exec", "-c", "analytics.enabled=false", "--skip-git-repo-check", "--sandbox", "workspace-write"},
		settings: ".codex/config.toml", contents: `model = "other"
model_provider = "other"
model_providers.other = { name = "other", base_url = "http://127.0.0.1:1/v1" }
check_for_update_on_startup = false
`,
		write: codex(t, "", "").write,
	}
}

func launchedGemini(t *testing.T) launched {
	t.Helper()
	harness.Program(t, "node")
	return launched{
		program: "gemini", binary: installed(t, "@google/gemini-cli/bundle/gemini.js"), args: []string{"--allowed-tools", "write_file", "--prompt"},
		settings: ".gemini/settings.json", contents: `{
			"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"privacy": {"usageStatisticsEnabled": false},
			"security": {"auth": {"selectedType": "oauth-personal"}}
		}`,
		write: writesWith("write_file"),
	}
}

func launchedPi(t *testing.T) launched {
	t.Helper()
	harness.Program(t, "node")
	return launched{
		program: "pi", binary: installed(t, "@mariozechner/pi-coding-agent/dist/cli.js"), args: []string{"--offline", "--print"},
		settings: ".pi/agent/settings.json", contents: `{"defaultProvider": "openai", "defaultModel": "other"}`,
		write: func(id, path, line string) standin.Block {
			return callWith(id, "write", map[string]string{"path": path, "content": line + "\n"})
		},
	}
}

// through returns the agent as proxyd run starts it with the flags.
func (l launched) through(t *testing.T, flags ...string) *agent {
	t.Helper()
	bin := t.TempDir()
	must(t, os.Symlink(l.binary, filepath.Join(bin, l.program)))
	a := newAgent(t, slices.Concat([]string{harness.Binary(t), "run", l.program}, flags, []string{"--"}, l.args)...)
	a.write, a.env = l.write, []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "GEMINI_CLI_TRUST_WORKSPACE=true",
	}
	a.work = filepath.Join(a.work, "café, 5%")
	must(t, os.Mkdir(a.work, 0o700))
	return a
}

// edits has the agent, with no login of its own, write a file through the seat.
func (l launched) edits(t *testing.T, proxy *harness.Proxy, seat *standin.Seat) {
	t.Helper()
	a := l.through(t, "--config", proxy.Config)
	settings := filepath.Join(a.home, l.settings)
	harness.WriteFile(t, settings, l.contents)
	seat.Play(steps(standin.Say(a.note("call_1", 1))))

	a.finishes(t, 1)
	same(t, "refusals", seat.Refusals(), nil)
	after, err := os.ReadFile(settings)
	must(t, err)
	if !strings.HasPrefix(string(after), l.contents) || strings.Contains(string(after), "proxyd") { // Codex adds the folders that it trusts
		t.Errorf("the agent's settings became:\n%s", after)
	}
}

func wantSpender(t *testing.T, proxy *harness.Proxy, agent string) {
	t.Helper()
	if spend := proxy.Run(t, "spend", "--json"); !strings.Contains(spend, `"`+agent+`"`) {
		t.Errorf("nothing is booked to %s: %s", agent, spend)
	}
}

// withCertificates adds the settings that proxyd certs prints.
func withCertificates(t *testing.T, config string, agents ...string) *harness.Proxy {
	t.Helper()
	proxy := harness.Prepare(t, config)
	settings := regexp.MustCompile(`tls_\w+: .*`).FindAllString(proxy.Run(t, append([]string{"certs"}, agents...)...), -1)
	proxy.Configure(t, config+strings.Join(settings, "\n"))
	return proxy
}

func TestRunStartsEachAgentAndItsDaemon(t *testing.T) {
	for name, client := range map[string]func(*testing.T) launched{
		"claude-code": launchedClaude, "codex": launchedCodex, "gemini-cli": launchedGemini, "pi": launchedPi,
	} {
		t.Run(name, func(t *testing.T) {
			seat := harness.Seat(t, standin.Chat, nil)
			proxy := withCertificates(t, "models:\n"+harness.Model("main", seat)+harness.Model("here", seat)+"agents: {"+name+": {key: agent-key}}\n"+
				`rules: [{name: here, when: {project: "*/café, 5%", header: {x-sanctum-project: "*/caf%C3%A9%2C%205%25"}}, to: here}]`+"\n")
			client(t).edits(t, proxy, seat)
			same(t, "the model that the project's rule chose", seat.Last().Model, "here")
			wantSpender(t, proxy, name)
		})
	}
}

func TestRunJoinsADaemonThatDemandsCertificates(t *testing.T) {
	seat := harness.Seat(t, standin.Chat, nil)
	proxy := withCertificates(t, "models:\n"+harness.Model("main", seat), "claude-code")
	proxy.Start(t)
	launchedClaude(t).edits(t, proxy, seat)
	same(t, "exit code of the daemon, which outlived the agent", proxy.Stop(), 0)
	wantSpender(t, proxy, "claude-code")
}

func TestRunKeepsGeminisSearchOnTheChosenSeatOfASharedServer(t *testing.T) {
	cloud := harness.Seat(t, standin.Gemini, nil)
	mine := harness.Seat(t, standin.Gemini, standin.Sequence(
		standin.Say(callWith("call_1", "google_web_search", map[string]string{"query": "weather"})),
		standin.Say(standin.Text("Sunny.")), standin.Say(standin.Text(lastWords))))
	proxy := harness.Start(t, "models:\n"+harness.Model("gemini-*", cloud)+harness.Model("mine", mine)+"agents: {ann: {key: anns-key}}")
	l := launchedGemini(t)
	a := l.through(t, "--url", proxy.URL, "--model", "mine")
	harness.WriteFile(t, filepath.Join(a.home, l.settings), l.contents)
	a.env = append(a.env, "PROXYD_KEY=anns-key")
	a.finishes(t, 0)
	same(t, "requests to the chosen seat, and to the other", []int{mine.Count(), cloud.Count()}, []int{3, 0})
}

func TestRunPassesOnAChatGPTLogin(t *testing.T) {
	seat := harness.Seat(t, standin.Responses, steps())
	proxy := harness.Prepare(t, "models:\n"+harness.Model("main", seat, "forward_auth: true"))
	a := launchedCodex(t).through(t, "--config", proxy.Config)
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 9000000000}`)) + ".dummy"
	harness.WriteFile(t, filepath.Join(a.home, ".codex", "auth.json"), fmt.Sprintf(
		`{"auth_mode": "chatgpt", "tokens": {"id_token": %q, "access_token": %[1]q, "refresh_token": "dummy", "account_id": "account"}, "last_refresh": %q}`,
		token, time.Now().UTC().Format(time.RFC3339)))
	harness.WriteFile(t, filepath.Join(a.home, ".codex", "config.toml"), fmt.Sprintf("chatgpt_base_url = %q\nfeatures = {apps = false, plugins = false}\n", proxy.URL))
	a.finishes(t, 0)
	sent := seat.Last().Header
	same(t, "the login", []string{sent.Get("Authorization"), sent.Get("Chatgpt-Account-Id")}, []string{"Bearer " + token, "account"})
}
