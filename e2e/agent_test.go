package e2e

import (
	"bytes"
	"net/http"
	"slices"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

type agentMaker func(t *testing.T, url, model string) *agent

// editsOnTheSpare has an agent lose its first seat, and write a file through the second.
func editsOnTheSpare(t *testing.T, start agentMaker, first string, d standin.Dialect) {
	t.Helper()
	spare := harness.Seat(t, d, nil)
	proxy := harness.Start(t, "models:\n"+first+harness.Model("spare", spare)+"fallbacks: {main: [spare]}")
	a := start(t, proxy.URL, "main")
	spare.Play(steps(standin.Say(standin.Reasoning("One file will do.", "signed-by-spare"), a.note("call_1", 1))))
	a.finishes(t, 1)
	same(t, "refusals", spare.Refusals(), nil)
	same(t, "signatures returned", spare.Last().Signatures(), []string{"signed-by-spare"})
	if bytes.Contains(spare.Last().Body, []byte("[sanctum-proxy]")) {
		t.Error("the banner was replayed to the seat")
	}
}

func TestClaudeCodeEditsAfterAnOverload(t *testing.T) {
	eachSeat(t, func(t *testing.T, d standin.Dialect) {
		full := harness.Seat(t, standin.Messages, standin.Status(529, ""))
		editsOnTheSpare(t, claudeCode, harness.Model("main", full), d)
		// Between seats of the client's dialect a signature passes unmarked, so only a refusal shows whose it is.
		refusals := map[standin.Dialect]int{standin.Messages: 1}[d]
		same(t, "refusals of the first seat", len(full.Refusals()), refusals)
		same(t, "signatures in its last request", full.Last().Signatures(), nil)
	})
}

func TestOtherAgentsPassTheBridgeAndEdit(t *testing.T) {
	for name, start := range map[string]agentMaker{"codex": codex, "gemini": geminiCLI} {
		t.Run(name, func(t *testing.T) {
			eachSeat(t, func(t *testing.T, d standin.Dialect) {
				bridge := harness.Seat(t, standin.Chat, standin.Say(standin.Text("I made it all up.")))
				editsOnTheSpare(t, start, harness.Model("main", bridge, "host_tools: true"), d)
				for _, r := range bridge.Requests() {
					same(t, "tools handed to the bridge", r.ToolNames(), nil)
				}
			})
		})
	}
}

// Under a model that it knows, Codex edits with a free-form tool, which other dialects lack.
func TestCodexAppliesAPatch(t *testing.T) {
	const patch = "*** Begin Patch\n*** Add File: note1.txt\n+note 1\n*** End Patch\n"
	eachSeat(t, func(t *testing.T, d standin.Dialect) {
		seat := harness.Seat(t, d, steps(standin.Func(func(r *standin.Request) standin.Script {
			if slices.ContainsFunc(r.Tools, func(tool standin.Tool) bool { return tool.Type == "custom" }) {
				return standin.Say(standin.Block{Kind: standin.KindCall, ID: "call_1", Name: "apply_patch", Args: patch, Custom: true})
			}
			return standin.Say(callWith("call_1", "apply_patch", map[string]string{"input": patch}))
		})))
		proxy := harness.Start(t, "models:\n"+harness.Model("gpt-5.5", seat))
		codex(t, proxy.URL, "gpt-5.5").finishes(t, 1)
		same(t, "refusals", seat.Refusals(), nil)
	})
}

func TestClaudeCodeStaysOnTheBridge(t *testing.T) {
	bridge := harness.Seat(t, standin.Chat, standin.Answer{Blocks: []standin.Block{standin.Text("From the bridge.")}, NoUsage: true}.Script())
	spare := harness.Seat(t, standin.Chat, standin.Say(standin.Text("From the spare.")))
	proxy := harness.Start(t, "models:\n"+harness.Model("claude-fable-5", bridge, "host_tools: true")+harness.Model("spare", spare)+
		"fallbacks: {claude-fable-5: [spare]}")
	same(t, "answer", claudeCode(t, proxy.URL, "claude-fable-5[1m]").run(t), "From the bridge.")
	same(t, "requests to the spare", spare.Count(), 0)
	if tools := bridge.Last().ToolNames(); !slices.Contains(tools, "Bash") {
		t.Errorf("the request did not hold Claude Code's tools: %v", tools)
	}
}

// The first seat takes steps 1 and 4 and the last word, the spare steps 2 and 3.
func TestClaudeCodeSurvivesAChangeOfSeat(t *testing.T) {
	eachSeat(t, func(t *testing.T, d standin.Dialect) {
		first, spare := harness.Seat(t, standin.Messages, nil), harness.Seat(t, d, nil)
		proxy := harness.Start(t, "models:\n"+harness.Model("claude-fable-5", first)+harness.Model("spare", spare)+
			"fallbacks: {claude-fable-5: [spare]}")
		a := claudeCode(t, proxy.URL, "claude-fable-5")
		step := func(n int, id, signature string) standin.Script {
			return standin.Say(standin.Reasoning("Next, another note.", signature), a.note(id, n))
		}
		down := standin.Status(http.StatusInternalServerError, "")
		first.Play(steps(step(1, "toolu_1", "first-1"), down, down, step(4, "toolu_4", "first-4")))
		spareID := map[bool]string{true: "toolu_", false: "fn.write:"}[d == standin.Messages]
		spare.Play(steps(down, step(2, spareID+"2", "spare-2"), step(3, spareID+"3", "spare-3"), down))

		a.finishes(t, 4)
		same(t, "results seen at the end", len(first.Last().Blocks(standin.KindResult)), 4)
		if d == standin.Messages {
			return // Signatures pass unmarked between seats of the client's dialect, and a refusal is repaired.
		}
		same(t, "refusals", append(first.Refusals(), spare.Refusals()...), nil)
		same(t, "signatures returned to the first seat", first.Last().Signatures(), []string{"first-1", "first-4"})
		if got := spare.Last().Signatures(); !slices.Contains(got, "spare-2") {
			t.Errorf("the spare got back the signatures %q", got)
		}
	})
}
