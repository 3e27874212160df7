package conformance

import (
	"encoding/json"
	"strings"
	"testing"

	si "proxyd/internal/standin"
)

// Each row gives top-level fields of one client, and what becomes of them at a Messages, Chat, Responses
// and Gemini seat: "+TEXT" must be in the seat's body, with nothing dropped; "-NAMES" is what was
// dropped; "!WHAT" skipped the seat.
func TestOptionsAreCarriedOrNamedOrSkipTheSeat(t *testing.T) {
	const audio = `"messages":[{"role":"user","content":[{"type":"input_audio","input_audio":{"data":"AA==","format":"wav"}}]}]`
	const failed = `"messages":[{"role":"user","content":"a"},{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","is_error":true,"content":"no"}]}]`
	all := func(outcome string) [4]string { return [4]string{outcome, outcome, outcome, outcome} }
	for _, row := range []struct {
		client si.Dialect
		fields string
		want   [4]string
	}{
		{si.Messages, `"temperature":0.5,"top_p":0.25`, all("+0.25")},
		{si.Messages, `"top_k":7`, [4]string{"", `+"top_k":7`, "-top_k", `+"topK":7`}},
		{si.Messages, failed, [4]string{"", "+Error: no", "-is_error", `+{"error":"no"}`}},
		{si.Messages, `"thinking":{"type":"enabled","budget_tokens":2000}`, [4]string{"", "-thinking_budget", "-thinking_budget", `+"thinkingBudget":2000`}},
		{si.Messages, `"output_config":{"effort":"max"}`, all("-effort(max->high)")},
		{si.Messages, `"stop_sequences":["a","b","c","d","e","f"]`, [4]string{"", "-stop(over 4)", "-stop", "-stop(6->5)"}},
		{si.Messages, `"metadata":{"user_id":"u"},"safeguards":[1]`, all("-metadata, safeguards")},
		{si.Messages, `"max_tokens":0`, all("!max_tokens")},
		{si.Messages, `"messages":[{"role":"user","content":[{"type":"image","source":{"type":"file","file_id":"f"}}]}]`, all("!block file_id")},
		{si.Messages, `"messages":[{"role":"user","content":[{"type":"image","source":{"type":"url","url":"https://example.com/a"}}]}]`, all("+https://example.com/a")},

		{si.Chat, `"tools":[{"type":"function","function":{"name":"f","strict":true}}]`, [4]string{"-strict", "", `+"strict":true`, "-strict"}},
		{si.Chat, `"parallel_tool_calls":false`, [4]string{"+disable_parallel_tool_use", "", `+"parallel_tool_calls":false`, "-parallel_tool_calls"}},
		{si.Chat, `"response_format":{"type":"json_object"}`, [4]string{"-json_mode(as an instruction)", "", "+json_object", "+application/json"}},
		{si.Chat, `"seed":7,"presence_penalty":1`, [4]string{"-seed, presence_penalty", "", "-seed, presence_penalty", `+"seed":7,"presencePenalty":1`}},
		{si.Chat, `"reasoning_effort":"low"`, [4]string{`+"effort":"low"`, "", `+"effort":"low"`, `+"thinkingLevel":"LOW"`}},
		{si.Chat, `"messages":[{"role":"user","content":"a"},{"role":"system","content":"b"}]`,
			[4]string{"-system_message(as user text)", "", `+"role":"system"`, "-system_message(as user text)"}},
		{si.Chat, audio, [4]string{"!audio", "", "!audio", "+audio/wav"}},
		{si.Chat, `"store":true,"user":"u"`, all("-store, user")},
		{si.Chat, `"n":2`, all("!n")},
		{si.Chat, `"moderation":{}`, all("!moderation")},

		{si.Responses, `"prompt_cache_key":"k","text":{"verbosity":"low"}`, all("-text.verbosity, prompt_cache_key")},
		{si.Responses, `"background":true`, all("!background")},

		{si.Gemini, `"generationConfig":{"responseJsonSchema":{"type":"OBJECT","properties":{"a":{"type":"STRING"}}}}`,
			[4]string{"-schema(objects closed)", `+{"type":"object","properties":{"a":{"type":"string"}}}`, `+{"a":{"type":"string"}}`}},
		{si.Gemini, `"safetySettings":[{}]`, all("-safetySettings")},
		{si.Gemini, `"generationConfig":{"thinkingConfig":{"thinkingBudget":2000}}`, [4]string{`+"effort":"low"`, "-thinking_budget", "-thinking_budget"}},
		{si.Gemini, `"generationConfig":{"candidateCount":2}`, all("!candidateCount")},
	} {
		var fields map[string]json.RawMessage
		must(t, json.Unmarshal([]byte("{"+row.fields+"}"), &fields))
		c := prompt("f")
		c.Extra = map[string]any{}
		for key, value := range fields {
			c.Extra.(map[string]any)[key] = value
		}
		for i, d := range si.Dialects() {
			if d != row.client {
				t.Run(string(row.client+"/"+d), func(t *testing.T) { newPair(t, row.client, d).expect(c, row.want[i]) })
			}
		}
	}
}

func (p *pair) expect(c si.Conversation, outcome string) {
	p.t.Helper()
	switch text := outcome[1:]; outcome[0] {
	case '!':
		p.cannotCarry(p.try(c), text)
	case '-':
		same(p.t, "dropped", strings.Join(dropped(p.ask(c)), ", "), text)
	default:
		same(p.t, "dropped", dropped(p.ask(c)), nil)
		holds(p.t, p.seat.Last().Body, text)
	}
}
