package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"proxyd/internal/config"
)

func runCerts(t *testing.T, configPath string, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	cmd := newCertsCommand(&globals{configPath: configPath})
	cmd.SetArgs(append([]string{}, args...))
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestCertsPrintsConfigLinesThatWork(t *testing.T) {
	path := filepath.Join(t.TempDir(), "it's #1", "config.yaml")
	for _, c := range []struct {
		args   []string
		mutual bool
		want   []string
	}{
		{nil, false, []string{"created", "https://localhost:4040", "CODEX_CA_CERTIFICATE="}},
		{[]string{"prime", "--host", "studio.local"}, true, []string{"kept", "renewed", "host: 0.0.0.0", `it'\''s #1`, "prime.key'"}},
		{[]string{"second"}, true, []string{"ANTHROPIC_BASE_URL=https://studio.local:4040", "second.crt"}},
	} {
		said, err := runCerts(t, path, c.args...)
		if err != nil {
			t.Fatal(err)
		}
		for _, part := range c.want {
			if !strings.Contains(said, part) {
				t.Errorf("%v: no %q in:\n%s", c.args, part, said)
			}
		}
		pasted := regexp.MustCompile(`(?s)restart\):\n\n(.*?\n)\n`).FindStringSubmatch(said)[1]
		text := "models:\n  - {name: a, provider: local, api_base: \"http://127.0.0.1:1\"}\n" + pasted
		cfg, err := config.Parse(path, []byte(text))
		if err != nil {
			t.Fatalf("%v: %v", c.args, err)
		}
		if problems, _ := cfg.CheckCertificates(time.Now()); len(problems) > 0 || cfg.TLSCert == "" || (cfg.TLSClientCA != "") != c.mutual {
			t.Errorf("%v: %v in:\n%s", c.args, problems, text)
		}
	}
}

func TestCertsWritesNothingForABadName(t *testing.T) {
	dir := t.TempDir()
	for _, args := range [][]string{{"good", "../bad"}, {"--host", "https://studio.local"}} {
		_, err := runCerts(t, filepath.Join(dir, "config.yaml"), args...)
		if written, _ := os.ReadDir(dir); err == nil || len(written) > 0 {
			t.Errorf("%v: got %v, and wrote %v", args, err, written)
		}
	}
}
