package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"proxyd/internal/catalogue"
	"proxyd/internal/config"
)

// onConfig writes a config in a folder of its own, and returns its path and a way to run commands on it.
func onConfig(t *testing.T, text string) (path string, run func(args ...string) (said string, status int)) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "config.yaml")
	if text != "" {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return path, func(args ...string) (string, int) {
		var said strings.Builder
		status := Run(t.Context(), append([]string{"--config", path}, args...), &said, &said)
		return said.String(), status
	}
}

func wantLines(t *testing.T, said string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(said) {
			t.Errorf("nothing matches %q in:\n%s", pattern, said)
		}
	}
}

func withoutProviderKeys(t *testing.T) {
	t.Helper()
	for _, p := range catalogue.BuiltIn().Providers {
		for _, name := range p.KeyVariables() {
			t.Setenv(name, "")
		}
	}
}

func TestCheckShowsEveryError(t *testing.T) {
	_, run := onConfig(t, "models:\n  - name: alpha\n    provider: xai\n    api_key: hush\n    host_tool: true\nfallbacks: {alpha: [\"alpha\\e[2J\"]}\n")
	said, status := run("check")
	wantLines(t, said, `config.yaml:5: .*nearest is "host_tools"`, `config.yaml:6: .*nearest is "alpha"`, `^REFUSED  2 errors$`)
	if status != 1 || strings.Contains(said, "hush") || strings.Contains(said, "\x1b") {
		t.Errorf("status %d: %q", status, said)
	}
}

func TestCheckSaysWhoseCredentialAndWhereToolsRun(t *testing.T) {
	withoutProviderKeys(t)
	t.Setenv("XAI_API_KEY", "hush")
	_, run := onConfig(t, `models:
  - {name: login, provider: anthropic}
  - {name: both, provider: anthropic, forward_auth: true, api_key: hush}
  - {name: env, provider: xai}
  - {name: lacking, provider: deepseek}
  - {name: file, provider: xai, api_key_file: hush}
  - {name: cmd, provider: xai, api_key_cmd: echo hush}
  - {name: header, provider: local, api_base: "localhost:1?key=hush", headers: {authorization: hush}}
  - {name: bridge, provider: local, api_base: "localhost:3456"}
  - {name: listed, provider: xai, api_key: [hush, hush2]}
  - {name: some, provider: xai, api_key_env: [DEEPSEEK_API_KEY, XAI_API_KEY]}
  - {name: unset, provider: xai, api_key_env: [DEEPSEEK_API_KEY, OPENAI_API_KEY]}
  - {name: signed, provider: bedrock, api_base: bedrock-mantle.us-east-1.api.aws, auth: aws}
`)
	said, status := run("check")
	wantLines(t, said, `^login .* the caller's own \(messages callers\)$`, `^both .* the caller's own, else the key in api_key$`,
		`^env .* the key in \$XAI_API_KEY$`, `^lacking .* missing: \$DEEPSEEK_API_KEY`, `^file .* api_key_file$`, `^cmd .* api_key_cmd$`,
		`^header .* in headers$`, `^bridge .* none$`, `^Host-tools seats: bridge$`, `on the bridge's machine.*tool_owner: client`,
		`^warning .*config.yaml:9: .*only host-tools seats`, `^OK .* 12 seats`,
		`^listed .* the 2 keys in api_key$`, `^some .* the key in \$XAI_API_KEY$`, `"some" goes without key 1 of its 2: \$DEEPSEEK_API_KEY`,
		`^unset .* missing: none of`, `^signed .* AWS credentials$`)
	if status != 0 || strings.Contains(said, "hush") {
		t.Errorf("status %d: %s", status, said)
	}
}

func TestCheckLoadsCertificates(t *testing.T) {
	_, run := onConfig(t, "models: [{name: a, provider: xai}]\ntls_cert: certs/server.crt\ntls_key: certs/server.key\n")
	said, _ := run("check")
	wantLines(t, said, `:2: tls_cert and its key cannot be loaded`, `^REFUSED`)
	run("certs")
	said, _ = run("check")
	wantLines(t, said, `^OK`)
}

func TestCheckPrintsTheSchemaWithoutAConfig(t *testing.T) {
	_, run := onConfig(t, "")
	if said, status := run("check", "--schema"); status != 0 || said != config.Schema() || !json.Valid([]byte(said)) {
		t.Errorf("status %d: %.200s", status, said)
	}
	if said, status := run("check"); status != 1 || !strings.Contains(said, "config.yaml") {
		t.Errorf("with no file, status %d: %s", status, said)
	}
}
