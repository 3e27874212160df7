package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"proxyd/e2e/harness"
	"proxyd/internal/standin"
)

// kindRig has a rule for each kind in the agent's project, which gives the seat the kind as the model's name.
type kindRig struct{ seat *standin.Seat }

func newKindRig(t *testing.T, d standin.Dialect, start agentMaker, model string) (*agent, kindRig) {
	t.Helper()
	seat := harness.Seat(t, d, nil)
	config := "models:\n" + harness.Model("*", seat, "mend: false") + "rules:\n"
	for kind := range strings.FieldsSeq("main plan subagent compaction search safety background") {
		config += fmt.Sprintf("  - {name: %s, when: {kind: %[1]s, project: '*/%s*'}, to: %[1]s}\n", kind, strings.Split(t.Name(), "/")[0])
	}
	proxy := harness.Start(t, config)
	return start(t, proxy.URL, model), kindRig{seat}
}

// play makes each call in a main turn of its own, and answers every other kind.
func (k kindRig) play(verdict string, calls ...standin.Block) {
	var mu sync.Mutex
	k.seat.Play(standin.Func(func(r *standin.Request) standin.Script {
		mu.Lock()
		defer mu.Unlock()
		switch {
		case r.Model == "safety":
			return standin.Say(standin.Text(verdict))
		case r.Model == "compaction":
			return standin.Say(standin.Text("<summary>Notes were taken.</summary>"))
		case r.Model == "main" && len(calls) > 0:
			call := calls[0]
			calls = calls[1:]
			return standin.Say(call)
		}
		return standin.Say(standin.Text(lastWords))
	}))
}

func (k kindRig) seen() (kinds []string) {
	for _, r := range k.seat.Requests() {
		if r.Op == standin.OpGenerate {
			kinds = append(kinds, r.Model)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(kinds)))
}

// with returns the agent with more arguments.
func (a agent) with(args ...string) *agent {
	a.command = slices.Concat(a.command[:1], args, a.command[1:])
	return &a
}

func TestKindsOfClaudeCode(t *testing.T) {
	for _, hints := range []string{"0", "1"} {
		t.Run("hints="+hints, func(t *testing.T) {
			a, rig := newKindRig(t, standin.Messages, claudeCode, "claude-opus-5-6")
			a.env = append(a.env, "CLAUDE_CODE_GATEWAY_HINT_HEADERS="+hints, "CLAUDE_CODE_AUTO_MODE_SERVER=0", "ENABLE_TOOL_SEARCH=false")
			rig.play("<severity>0</severity>",
				standin.Call("toolu_1", "Agent", `{"description": "Look", "prompt": "Look around.", "subagent_type": "Explore", "run_in_background": false}`),
				standin.Call("toolu_2", "WebSearch", `{"query": "weather"}`))
			a.with("--allowedTools", "WebSearch", "--permission-mode", "auto").run(t)
			same(t, "kinds", rig.seen(), []string{"main", "safety", "search", "subagent"})
			a.with("--continue", "--permission-mode", "plan").run(t)
			a.prompt = "/compact"
			a.with("--continue").run(t)
			same(t, "kinds", rig.seen(), []string{"compaction", "main", "plan", "safety", "search", "subagent"})
			for _, r := range rig.seat.Requests() {
				same(t, "a "+r.Model+" request asks for a verdict", bytes.Contains(r.Body, []byte("<severity>N")), r.Model == "safety")
			}
		})
	}
}

func TestKindsOfCodex(t *testing.T) {
	a, rig := newKindRig(t, standin.Responses, codex, "mine")
	rig.play(`{"outcome": "allow", "risk_level": "low", "user_authorization": "high", "rationale": "A note."}`,
		callWith("call_1", "exec_command", map[string]string{"cmd": "echo note", "sandbox_permissions": "require_escalated", "justification": "A note."}))
	a.with("-c", "approvals_reviewer=auto_review", "-c", "approval_policy=on-request", "-c", "model_auto_compact_token_limit=1").run(t)
	same(t, "kinds", rig.seen(), []string{"compaction", "main", "safety"})
	a.command = append(a.command, "review")
	a.run(t)
	same(t, "kinds", rig.seen(), []string{"compaction", "main", "safety", "subagent"})
}
