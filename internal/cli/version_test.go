package cli

import (
	"strings"
	"testing"

	"proxyd/internal/daemon"
)

func TestVersionNamesTheCommitWithoutAConfig(t *testing.T) {
	sha := daemon.Build().GitSHA
	for flag, want := range map[string]string{"--json=false": "(commit " + sha + ",", "--json": `"git_sha":"` + sha + `"`} {
		var said strings.Builder
		if status := Run(t.Context(), []string{"version", "--config", t.TempDir(), flag}, &said, &said); status != 0 || !strings.Contains(said.String(), want) {
			t.Errorf("%s: status %d, %q", flag, status, said.String())
		}
	}
}
