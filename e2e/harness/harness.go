// Package harness runs the real proxyd binary for end-to-end tests.
//
// Two environment variables steer it. PROXYD_E2E_BINARY names a binary to test
// in place of a fresh build. PROXYD_E2E_REQUIRE, when set, makes a missing
// program fail its tests and not skip them.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/standin"
)

const (
	binaryVariable  = "PROXYD_E2E_BINARY"
	requireVariable = "PROXYD_E2E_REQUIRE"
)

// Main is the body of a TestMain. It builds proxyd once and, where the system
// allows, runs the tests in a network namespace that has only loopback.
func Main(m *testing.M) {
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func run(m *testing.M) (int, error) {
	if os.Getenv(binaryVariable) == "" {
		dir, err := os.MkdirTemp("", "proxyd-e2e")
		if err != nil {
			return 0, err
		}
		defer os.RemoveAll(dir)
		binary, err := build(dir)
		if err != nil {
			return 0, err
		}
		if err := os.Setenv(binaryVariable, binary); err != nil {
			return 0, err
		}
	}
	return runIsolated(m)
}

// build compiles in the product's own module, so that its own dependency versions apply.
func build(dir string) (string, error) {
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "proxyd").Output()
	if err != nil {
		return "", fmt.Errorf("find the proxyd module: %w", err)
	}
	binary := filepath.Join(dir, "proxyd.exe") // Windows needs the suffix, and no one else minds it.
	cmd := exec.Command("go", "build", "-o", binary, "./cmd/proxyd")
	cmd.Dir = strings.TrimSpace(string(root))
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build proxyd: %w\n%s", err, output)
	}
	return binary, nil
}

// Binary returns the path of proxyd. Without [Main] it builds one for this test.
func Binary(t testing.TB) string {
	t.Helper()
	if binary := os.Getenv(binaryVariable); binary != "" {
		return binary
	}
	binary, err := build(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return binary
}

// Missing ends a test that lacks a program: as a skip, or as a failure where all are required.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(requireVariable) != "" {
		t.Fatalf("%s is not installed, and %s is set", what, requireVariable)
	}
	t.Skipf("%s is not installed", what)
}

// Program returns the path of a program on PATH, or calls [Missing].
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Seat starts a stand-in seat that lasts as long as the test.
func Seat(t testing.TB, d standin.Dialect, script standin.Script) *standin.Seat {
	t.Helper()
	seat, err := standin.Start(d, script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(seat.Close)
	return seat
}

// Model returns the config's entry under `models:` for a seat, with further "key: value" pairs.
func Model(name string, seat *standin.Seat, more ...string) string {
	keys := fmt.Sprintf("name: %q, provider: local, dialect: %s, api_base: %q", name, seat.Dialect, seat.URL)
	return "  - {" + strings.Join(append([]string{keys}, more...), ", ") + "}\n"
}

// WriteFile writes a file that only its owner can read, and any folders above it.
func WriteFile(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
