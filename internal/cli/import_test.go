package cli

import (
	"os"
	"strings"
	"testing"
)

func TestImportPrintsOrWritesButNeverReplaces(t *testing.T) {
	const theirs = "model_list: [{model_name: a, litellm_params: {model: xai/grok, api_key: hush, rpm: 1}}]\n\"\\e[2J\": 1\n"
	from, onTheirs := onConfig(t, theirs)
	said, _ := onTheirs("check")
	wantLines(t, said, `a config of LiteLLM.*proxyd import`, `^REFUSED  1 error$`)

	var out, remarks strings.Builder
	if status := Run(t.Context(), []string{"import", from}, &out, &remarks); status != 0 || strings.ContainsAny(remarks.String(), "\x1b") || strings.Contains(out.String()+remarks.String(), "hush") {
		t.Errorf("status %d: %s%s", status, &out, &remarks)
	}
	wantLines(t, remarks.String(), `^  model_list\[0\].litellm_params.rpm$`, `put it in \$PROXYD_A_KEY`)

	path, run := onConfig(t, "")
	run("import", "--write", from)
	if written, _ := os.ReadFile(path); !strings.HasSuffix(string(written), out.String()) {
		t.Errorf("it wrote:\n%s", written)
	}
	said, _ = run("check")
	wantLines(t, said, `^OK`)

	said, status := onTheirs("import", "--write", from)
	if kept, _ := os.ReadFile(from); status != 1 || string(kept) != theirs {
		t.Errorf("status %d, %s; the file holds %s", status, said, kept)
	}
	wantLines(t, said, `\A.* exists, and is left as it is.*\n\z`)
}
