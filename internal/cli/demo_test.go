//go:build unix

package cli

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// demoLeavesNothing gives the demo an empty home and temporary folder, and checks that they stay so.
func demoLeavesNothing(t *testing.T) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	t.Setenv("HOME", dir)
	t.Setenv("SANCTUM_PROXY_CONFIG", "/not/to/be/read")
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v %v", left, err)
		}
	})
}

func TestDemoPrintsTheWeakModelAndThenTheSeatingTable(t *testing.T) {
	demoLeavesNothing(t)
	var out strings.Builder
	if status := Run(t.Context(), []string{"demo", "--once"}, &out, &out); status != 0 {
		t.Fatalf("exit %d: %s", status, &out)
	}
	const table = `
TOOLS                     SEATED          WHY            BRIDGE DIALS  BANNER
none                      claude-fable-5  first choice   1             no
Bash + Read               claude-fable-5  first choice   1             no
Bash + TaskCreate         claude-fable-5  first choice   1             no
TaskCreate + TaskUpdate   claude-fable-5  first choice   1             no
FutureWidgetZ9            claude-fable-5  first choice   1             no
ipython                   grok-best       foreign_tools  0             yes
my_custom_tool            grok-best       foreign_tools  0             yes
Bash, tool-owner: client  grok-best       tool_owner     0             yes
`
	if !strings.Contains(out.String(), table) {
		t.Error(&out)
	}
	saysInOrder(t, out.String(),
		"mended text_call", `from qwen-small: Bash {"command": "rm -r src/app/build"}`, "flaw text_call", `from glm: Bash {"command": "rm -r src/app/build"}`,
		"claude-fable-5 > claude-best-pro > gemini-best-pro > grok-best",
		"[sanctum-proxy] ROUTE claude-fable-5 → grok-best", "gemini-best-pro✗foreign_tools(ipython)]", "stand-in for grok-best")
}

func TestWhatTheDemoSuggestsWorksUntilCtrlC(t *testing.T) {
	demoLeavesNothing(t)
	reader, writer := io.Pipe()
	exit := make(chan int, 1)
	go func() {
		defer writer.Close()
		exit <- Run(t.Context(), []string{"demo"}, writer, writer)
	}()
	var said string
	for lines := bufio.NewScanner(reader); !strings.Contains(said, "Ctrl-C"); said += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the demo ended early:\n%s", said)
		}
	}
	find := func(pattern string) []string {
		match := regexp.MustCompile(pattern).FindStringSubmatch(said)
		if match == nil {
			t.Fatalf("nothing like %s in:\n%s", pattern, said)
		}
		return match[1:]
	}

	curl := find(`curl -i (\S+) -H '(\S+): (\S+)' \\\s+-d '(.+)'`)
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, curl[0], strings.NewReader(curl[3]))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl does
	request.Header.Set(curl[1], curl[2])
	request.Close = true
	if response, err := http.DefaultClient.Do(request); err != nil || response.Body.Close() != nil || response.Header.Get("x-sanctum-seated") != "grok-best" {
		t.Errorf("the curl line: %v %v", response, err)
	}
	for pattern, want := range map[string]string{`(why) (\S+) (--config) '?(.+yaml)`: "skipped: foreign_tools", `(status) (--config) '?(.+yaml)`: "gpt-team is cooling"} {
		var out strings.Builder
		if status := Run(t.Context(), find(pattern), &out, &out); status != 0 || !strings.Contains(out.String(), want) {
			t.Errorf("%s: exit %d: %s", pattern, status, &out)
		}
	}

	if err := syscall.Kill(os.Getpid(), syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if more, _ := io.ReadAll(reader); <-exit != 0 || len(more) > 0 {
		t.Errorf("after Ctrl-C: %s", more)
	}
}
