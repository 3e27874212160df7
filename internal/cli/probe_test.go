package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"proxyd/internal/standin"
)

// invoke runs a command with a config of the given text.
func invoke(t *testing.T, configText string, args ...string) (output string, status int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(configText), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	status = Run(t.Context(), append(args, "--config", path), &out, &out)
	return out.String(), status
}

func probedSeat(t *testing.T, d standin.Dialect, script standin.Script, more string) (*standin.Seat, string) {
	t.Helper()
	s, err := standin.Start(d, script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s, fmt.Sprintf("models:\n  - {name: a, provider: local, dialect: %s, api_base: %q%s}\n", d, s.URL, more)
}

func honestSeat(r *standin.Request) standin.Script {
	if results := r.Blocks(standin.KindResult); len(results) > 0 {
		return standin.Say(standin.Text("It is " + results[0].Text))
	}
	return standin.Say(standin.Reasoning("I should call it.", "c2lnbmVk"), standin.Call("call_1", r.ToolNames()[0], "{}"))
}

func TestProbeMakesTheRoundTripInEveryDialect(t *testing.T) {
	for _, d := range standin.Dialects() {
		s, cfg := probedSeat(t, d, standin.Func(honestSeat), "")
		out, status := invoke(t, cfg, "probe", "--json")
		var report probeReport
		if err := json.Unmarshal([]byte(out), &report); err != nil {
			t.Fatal(err, out)
		}
		if got := report.Seats["a"]; status != 0 || !got.Reachable || !got.ReturnsCalls || !got.ReadsResults || s.Count() != 2 {
			t.Errorf("%s: exit %d after %d requests, refusals %q:\n%s", d, status, s.Count(), s.Refusals(), out)
		}
	}
}

func TestProbeSaysWhereTheConfigDisagrees(t *testing.T) {
	story := standin.Say(standin.Text("I ran it, and it said 42."))
	call := standin.Say(standin.Call("call_1", "read_token", "{}"))
	for name, c := range map[string]struct {
		script     standin.Script
		more, want string
		status     int
	}{
		"undeclared bridge":       {story, "", "host_tools: true", 1},
		"declared bridge":         {story, ", host_tools: true", "as the config expects", 0},
		"ordinary server":         {standin.Func(honestSeat), ", host_tools: true", "host_tools: false", 0},
		"calls only when made to": {standin.Sequence(story, standin.Func(honestSeat)), "", "reads their results", 0},
		"invents the result":      {standin.Sequence(call, story), "", "did not repeat", 0},
		"calls another tool":      {standin.Say(standin.Call("call_1", "mcp__x__read_token", "{}")), "", "not offered", 1},
		"down":                    {standin.Status(503, "busy"), ", host_tools: true", "It answered 503", 1},
		"no key":                  {story, ", api_key_env: PROXYD_TEST_UNSET", "no key", 1},
	} {
		_, cfg := probedSeat(t, standin.Chat, c.script, c.more)
		if out, status := invoke(t, cfg, "probe"); status != c.status || !strings.Contains(out, c.want) {
			t.Errorf("%s: exit %d, want %d and %q in:\n%s", name, status, c.status, c.want, out)
		}
	}
}

func TestProbeTellsAServerWithoutAToolParserFromABridge(t *testing.T) {
	const bare = `{"name": "read_token", "arguments": {}}`
	const tagged = "<tool_call>\n" + bare + "\n</tool_call>"
	for _, c := range []struct {
		text, more, line string
		calls            bool
		status           int
	}{
		{tagged, "", "", true, 0},
		{"<think>Hm.</think>" + tagged, "", "", true, 0},
		{tagged, ", mend: false", "mend: true", false, 1},
		{tagged, ", host_tools: true", "host_tools: false", false, 0},
		{bare, "", "mend: full", false, 1},
		{bare, ", mend: full", "", true, 0},
		{"Sure: " + tagged, "", "", false, 1},
		{tagged + "\nIt said 42.", "", "", false, 1},
	} {
		_, cfg := probedSeat(t, standin.Chat, standin.Sequence(standin.Say(standin.Text(c.text)), standin.Func(honestSeat)), c.more)
		out, status := invoke(t, cfg, "probe", "--json")
		var report probeReport
		if err := json.Unmarshal([]byte(out), &report); err != nil {
			t.Fatal(err, out)
		}
		if got := report.Seats["a"]; status != c.status || !got.WritesCalls || got.ReturnsCalls != c.calls || got.ReadsResults != c.calls || got.ConfigLine != c.line {
			t.Errorf("%+v: exit %d:\n%s", c, status, out)
		}
	}
}

func TestProbeGivesUpOnASilentSeat(t *testing.T) {
	_, cfg := probedSeat(t, standin.Chat, standin.Hang(), "")
	if out, status := invoke(t, cfg, "probe", "--timeout", "50ms"); status != 1 || !strings.Contains(out, "too long") {
		t.Errorf("exit %d:\n%s", status, out)
	}
}

func TestProbeNeedsAModelForAPattern(t *testing.T) {
	s, cfg := probedSeat(t, standin.Chat, standin.Func(honestSeat), "")
	cfg = strings.Replace(cfg, "name: a", `name: "a-*"`, 1)
	if out, status := invoke(t, cfg, "probe"); status != 0 || !strings.Contains(out, "SKIPPED") || s.Count() != 0 {
		t.Errorf("exit %d:\n%s", status, out)
	}
	if out, status := invoke(t, cfg, "probe", "a-1"); status != 0 || s.Last().Model != "a-1" {
		t.Errorf("exit %d:\n%s", status, out)
	}
	if out, status := invoke(t, cfg, "probe", "b"); status != 1 || !strings.Contains(out, "a-*") {
		t.Errorf("exit %d:\n%s", status, out)
	}
}
