package fleet

import (
	"strings"
	"testing"
)

func TestMalformedURLShowsNoPassword(t *testing.T) {
	for _, url := range []string{
		"http://:hunter2@127.0.0.1", "redis://:hunter2@", "redis://:hunter2%@127.0.0.1", "redis://:hunter2/x@127.0.0.1",
		"redis://127.0.0.1:1#hunter2@127.0.0.1", "redis://:hunter2@127.0.0.1/zero", "redis://:hunter2@127.0.0.1?ca_file=ca.pem",
	} {
		if _, err := Join(Options{StateDir: t.TempDir(), URL: url}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", url, err)
		}
	}
}
