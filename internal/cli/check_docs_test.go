package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryConfigInTheDocsPassesCheck(t *testing.T) {
	fence := regexp.MustCompile("(?ms)^ *```ya?ml\r?\n(.*?)^ *```")
	blocks := 0
	for path, text := range projectFiles(t, "*.md", "docs/*.md", "docs/guides/*.md", "examples/*.md", "examples/*/*.md") {
		for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
			if strings.HasPrefix(text[at[2]:], "- ") { // rows of the catalogue
				continue
			}
			blocks++
			t.Run(fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) { passesCheck(t, text[at[2]:at[3]]) })
		}
	}
	if blocks == 0 {
		t.Error("no config was found in the docs")
	}
}

func TestEveryExamplePassesCheck(t *testing.T) {
	for path, text := range projectFiles(t, "examples/*.yaml", "examples/*/config.yaml") {
		t.Run(path, func(t *testing.T) { passesCheck(t, text) })
	}
}

func projectFiles(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(projectRoot + pattern) // the patterns are well formed
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			files[filepath.ToSlash(path[len(projectRoot):])] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
	}
	if len(files) == 0 {
		t.Fatalf("nothing matches %q", patterns)
	}
	return files
}

// passesCheck first does what the reader is told to: it provides the keys and certificates that the config names.
func passesCheck(t *testing.T, text string) {
	t.Helper()
	path, run := onConfig(t, text)
	dir := filepath.Dir(path)
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	named := func(key string) (values []string) {
		for _, match := range regexp.MustCompile(`\b(?:`+key+`): *["']?([^\s,}"']+)`).FindAllStringSubmatch(text, -1) {
			values = append(values, match[1])
		}
		return values
	}
	provide := func(key string, content func(name string) []byte) {
		for _, name := range named(key) {
			if filepath.IsAbs(name) {
				t.Fatalf("%s is outside the config's folder and the home, so this test cannot provide it", name)
			}
			file := filepath.Join(dir, strings.TrimPrefix(name, "~"))
			_ = os.MkdirAll(filepath.Dir(file), 0o700) // the write reports a failure
			if err := os.WriteFile(file, content(name), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	for _, name := range named("key_env") {
		t.Setenv(name, "key-in-"+name)
	}
	for _, name := range named("store_env") {
		t.Setenv(name, "redis://store.internal")
	}
	provide("key_file", func(name string) []byte { return []byte("key-in-" + name) })
	made := t.TempDir()
	run("certs", "--dir", made)
	for key, file := range map[string]string{"m?tls_cert": "server.crt", "m?tls_key": "server.key", "tls_client_ca|mtls_ca": "ca.crt"} {
		content, err := os.ReadFile(filepath.Join(made, file))
		if err != nil {
			t.Fatal(err)
		}
		provide(key, func(string) []byte { return content })
	}
	if said, status := run("check"); status != 0 {
		t.Errorf("%s\nin:\n%s", said, text)
	}
}
