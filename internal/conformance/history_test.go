package conformance

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	si "proxyd/internal/standin"
)

// drawHistory draws a conversation that its own dialect's vendor would take. Call n has the arguments
// {"n":n}, and its result starts "result n:".
func drawHistory(t *rapid.T, client si.Dialect, translated bool) si.Conversation {
	names, idForms := []string{"peek", "poke"}, []string{"call_%d", "fn.peek:%d", strings.Repeat("x", 70) + "%d"}
	if translated {
		names = append(names, strings.Repeat("n", 130), "9.a")
	}
	c, n := prompt(names...), 0
	c.MaxTokens, c.Turns = 1024, []si.Turn{si.User(si.Text("first prompt"))}
	padding := rapid.Custom(func(t *rapid.T) string { return tokens(rapid.SampledFrom([]int{0, 100, 500}).Draw(t, "size")) })
	for range rapid.IntRange(1, 12).Draw(t, "exchanges") {
		var said, answers []si.Block
		calls := rapid.IntRange(0, 3).Draw(t, "calls")
		if calls == 0 || rapid.Bool().Draw(t, "speaks") {
			said = append(said, si.Text("words "+padding.Draw(t, "words")))
		}
		for range calls {
			n++
			id := fmt.Sprintf(rapid.SampledFrom(idForms).Draw(t, "id"), n)
			result := si.Result(id, fmt.Sprintf("result %d: %s.", n, tokens(n%3*100)))
			said, answers = append(said, si.Call(id, rapid.SampledFrom(names).Draw(t, "tool"), fmt.Sprintf(`{"n":%d}`, n))), append(answers, result)
		}
		answers = rapid.Permutation(answers).Draw(t, "order")
		if calls == 0 || rapid.Bool().Draw(t, "interrupts") {
			answers = append(answers, si.Text("prompt "+padding.Draw(t, "prompt")))
		}
		c.Turns = append(c.Turns, si.Assistant(said...), si.User(answers...))
		if client != si.Gemini && rapid.IntRange(0, 3).Draw(t, "system") == 0 {
			c.Turns = append(c.Turns, si.Turn{Role: si.RoleSystem, Blocks: []si.Block{si.Text("reminder")}})
		}
	}
	return c
}

// checkPairs finds each call's result as the seat would: by id, or else by order.
func checkPairs(t *rapid.T, seen si.Conversation) {
	calls, results := seen.Blocks(si.KindCall), seen.Blocks(si.KindResult)
	if len(calls) != len(results) {
		t.Fatalf("%d calls and %d results", len(calls), len(results))
	}
	for i, call := range calls {
		if call.ID != "" {
			i = slices.IndexFunc(results, func(r si.Block) bool { return r.ID == call.ID })
		}
		if n := strings.Trim(call.Args, `{"n:}`); i < 0 || !strings.HasPrefix(results[i].Text, "result "+n+":") {
			t.Fatalf("call %s has lost its result", n)
		}
	}
}

func TestEveryCallKeepsItsResultThroughTranslationAndTrimming(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			must(t, f.Value.Set(value))
		}
	}
	eachPair(t, func(t *testing.T, p *pair) {
		trimmed, whole := 0, 0
		rapid.Check(t, func(t *rapid.T) {
			c := drawHistory(t, p.Dialect, p.translates())
			reply := p.try(c)
			if err := reply.Err(); err != nil {
				t.Fatalf("%v; the seat refused: %q", err, p.seat.Last().Refusal)
			}
			seen := p.seat.Last().Conversation
			checkPairs(t, seen)
			sent, got := showArgs(c), showArgs(seen)
			last := showArgs(si.Conversation{Turns: c.Turns[len(c.Turns)-min(3, len(c.Turns)):]})
			switch cut := strings.Contains(reply.Header.Get("X-Sanctum-Dropped"), "history(trimmed"); {
			case !strings.HasPrefix(seen.Text(), "first prompt"):
				t.Fatal("the first prompt is gone")
			case cut != strings.Contains(reply.Text(), "DEGRADED CONTEXT"):
				t.Fatalf("trimmed is %t, and the answer is %q", cut, reply.Text())
			case !cut && got != sent, !strings.HasSuffix(sent, got), !strings.HasSuffix(got, last):
				t.Fatalf("of the calls %s the seat got %s", sent, got)
			case cut:
				trimmed++
			default:
				whole++
			}
		})
		if trimmed == 0 || whole == 0 {
			t.Errorf("%d histories were trimmed and %d were not", trimmed, whole)
		}
	}, "context_window: 4000", "trim_history: true")
}

func showArgs(c si.Conversation) (args string) {
	for _, call := range c.Blocks(si.KindCall) {
		args += call.Args
	}
	return args
}
