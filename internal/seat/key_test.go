//go:build unix

package seat_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/seat"
)

// wantKey tells the key that an attempt would present by what it redacts.
func (b *bench) wantKey(key string) {
	b.t.Helper()
	permit, problem := b.Borrow(b.t.Context(), b.candidate(), seat.Login{})
	if permit == nil || permit.Redact(key) != "[redacted]" {
		b.t.Errorf("the key is not %q (%s)", key, problem)
	}
}

func TestAKeyFileAsPeopleSaveIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	b := newBench(t, fmt.Sprintf("api_key_file: %q", path), nil)
	save := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		b.skip(time.Second)
	}
	for _, text := range []string{"dummy1", " dummy1\r\n\n", "\ufeffdummy1\n", "\xff\xfed\x00u\x00m\x00m\x00y\x001\x00"} {
		save(text)
		b.wantKey("dummy1")
	}
	for _, text := range []string{"", "\n", "dummy1\ndummy2", "“dummy1”"} {
		save(text)
		if problem := b.state().KeyProblem; !strings.HasPrefix(problem, "api_key_file: ") || strings.Contains(problem, "dummy") {
			t.Errorf("%q: the problem is %q", text, problem)
		}
	}
}

// counting is a key command that prints token-1, token-2 and so on.
func counting(t *testing.T) string {
	return fmt.Sprintf(`api_key_cmd: 'echo >> "%[1]s"; echo token-$(($(wc -l < "%[1]s")))'`, filepath.Join(t.TempDir(), "runs"))
}

func TestAKeyCommandRunsOnceUntilItsKeyIsOldOrRefused(t *testing.T) {
	b := newBench(t, counting(t), nil)
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() { b.wantKey("token-1") })
	}
	all.Wait()
	b.skip(5 * time.Minute)
	b.state() // a plan runs nothing
	b.skip(5 * time.Minute)
	b.wantKey("token-2")
	b.admit().Fail(&llm.Failure{Cause: llm.BadKey, Status: http.StatusUnauthorized})
	b.wantKey("token-3")
}

func TestACooldownOutlastsAKeyCommandsToken(t *testing.T) {
	b := newBench(t, counting(t), nil)
	b.admit().Release()
	b.skip(4 * time.Minute)
	b.admit().Fail(rateLimit(3 * time.Minute))
	b.skip(2 * time.Minute)
	b.wantKey("token-2")
	b.wantCooling(time.Minute)
}

func TestAFailedKeyCommandSaysWhyWithoutItsOutputAndIsRunAgain(t *testing.T) {
	for command, want := range map[string]string{
		"echo dummy; echo dummy >&2; exit 1": "api_key_cmd: exit status 1",
		"true":                               "api_key_cmd printed nothing",
		"echo dummy; echo dummy":             "api_key_cmd printed more than a key on one line",
	} {
		b := newBench(t, fmt.Sprintf("api_key_cmd: %q", command), nil)
		if _, problem := b.Borrow(t.Context(), b.candidate(), seat.Login{}); problem != want || b.state().KeyProblem != want {
			t.Errorf("%s: got %q, want %q", command, problem, want)
		}
		if b.skip(10 * time.Second); b.state().KeyProblem != "" {
			t.Errorf("%s: the seat is still skipped", command)
		}
	}
}

func TestAForwardedLoginRunsNoCommand(t *testing.T) {
	b := newBench(t, `forward_auth: true, api_key_cmd: "exit 1"`, nil)
	c := b.candidate()
	c.Credential.Forwarded = true
	if permit, problem := b.Borrow(t.Context(), c, seat.Login{Dialect: "chat", APIKey: "dummy"}); permit == nil || b.state().KeyProblem != "" {
		t.Errorf("got %q and %q", problem, b.state().KeyProblem)
	}
}
