package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"proxyd/internal/route"
)

func TestWhyTellsTheStoryWithTheDaemonUpAndDown(t *testing.T) {
	d := watchDaemon(t, "")
	id := d.ask("bridge", "Bash", "ipython")
	direct := d.ask("bridge", "Read")
	live := d.run(0, "why", id+"\r") // as cut from curl's output
	saysInOrder(t, live,
		"DIVERTED codex asked for bridge, and paid answered instead.", id, "messages · kind main · HTTP 200",
		"↷ bridge skipped: foreign_tools", "ipython",
		"✗ limited failed: http_429 local · HTTP 429 · rate_limited", "until", "It said: Too Many Requests",
		"✓ paid seated", "$0.026",
		"Tools foreign ipython rule interpreter", "safe Bash rule pascal_case",
		"12 tokens in · 7 out",
		"What to change bridge", "ask for paid by name", "limited Wait for the limit")
	d.stop()
	if stored := d.run(0, "why"); stored != strings.Replace(live, "    It said: Too Many Requests\n", "", 1) {
		t.Errorf("with no id and no daemon:\n%s\nwant:\n%s", stored, live)
	}
	saysInOrder(t, d.run(0, "why", direct), "ANSWERED codex asked for bridge, and got it.", "bridge runs tools itself", "tool_owner: client")
}

func TestBareWhyTakesTheLastOfARefusalAndADivert(t *testing.T) {
	d := watchDaemon(t, "")
	for _, model := range []string{"no-such-model", "bridge", "no-such-model"} {
		id := d.ask(model, "ipython")
		d.ask("paid")
		saysInOrder(t, d.run(0, "why"), "asked for "+model, id)
	}
}

func TestWhyKeepsACallersNamesAsText(t *testing.T) {
	d := watchDaemon(t, "")
	tool, model := d.ask("bridge", unprintable), d.ask(unprintable)
	d.stop()
	for _, id := range []string{tool, model} {
		if text := d.run(0, "why", id); strings.Contains(text, "\nDIVERTED") || !strings.Contains(text, `evil\x1b[2J\nDIVERTED\u202e`) {
			t.Error(text)
		}
	}
	var rec route.Record
	d.must(json.Unmarshal([]byte(d.run(0, "why", tool, "--json")), &rec))
	if rec.ID != tool || rec.Seated != "paid" || len(rec.Rungs) != 3 || rec.Tools[0].Name != unprintable {
		t.Errorf("%+v", rec)
	}
	d.run(1, "why", unprintable+"-1")
}

func TestWhySaysWhereToLookForWhatItLacks(t *testing.T) {
	t.Setenv("PROXYD_NODE", "eu-1")
	d := watchDaemon(t, "")
	if id := d.ask("paid"); !strings.HasPrefix(id, "eu-1-") {
		t.Errorf("the id %s does not name its node", id)
	}
	d.stop()
	saysInOrder(t, d.run(1, "why"), "no diverted, failed or refused request", "x-sanctum-request-id")
	saysInOrder(t, d.run(1, "why", "us-2-abc"), `names the node "us-2", and this is "eu-1"`, "ask there")
	saysInOrder(t, d.run(1, "why", "eu-1-abc"), "not ended yet, or is too old")
	saysInOrder(t, d.run(1, "why", "abc"), "NODE-SERIAL")
}

func TestEveryToolRuleIsPutInWords(t *testing.T) {
	d := watchDaemon(t, "foreign_tools: [Listed]\n")
	id := d.ask("bridge", "Bash", "ipython", "Listed", "bash", "str_replace_editor", "mcp__a__b", "getWeather", "Read")
	saysInOrder(t, d.run(0, "why", id),
		"foreign ipython rule interpreter: an interpreter", "foreign Listed rule foreign_tools: listed under", "foreign getWeather rule other: not named",
		"safe Bash, Read rule pascal_case: a PascalCase", "safe bash rule workbench: a bash", "rule editor: Anthropic's", "rule mcp: an MCP")
}
