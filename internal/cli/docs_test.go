package cli

import (
	"flag"
	"os"
	"testing"
)

const projectRoot = "../../"

var updateDocs = flag.Bool("update", false, "rewrite the docs' generated tables, and the transcripts that no longer hold")

// keepPage fails unless the page is as it should be, or with -update makes it so.
func keepPage(t *testing.T, path, is, shouldBe string) {
	t.Helper()
	switch {
	case is == shouldBe:
	case *updateDocs:
		if err := os.WriteFile(path, []byte(shouldBe), 0o600); err != nil {
			t.Fatal(err)
		}
	default:
		t.Errorf("%s is stale: run `go test ./internal/cli -run Docs -update`, and read the diff", path)
	}
}
