package standin_test

import (
	"strings"
	"testing"

	"proxyd/internal/standin"
)

// Each case spoils a good request in one place.
func TestSeatsRefuse(t *testing.T) {
	long := strings.Repeat("x", 65)
	for d, cases := range map[standin.Dialect][][3]string{
		standin.Messages: {
			{`"max_tokens":4096,`, ``, "max_tokens: Field required"},
			{`"model"`, `"n":1,"model"`, "n: Extra inputs"},
			{`"content":"hi"`, `"content":[{"type":"text","text":""}]`, "must be non-empty"},
			{`"c1"`, `"fn.peek:0"`, "tool_use.id"},
			{`"tool_use_id":"c1"`, `"tool_use_id":"c2"`, "unexpected `tool_use_id`"},
			{`{"type":"tool_result"`, `{"type":"text","text":"a"},{"type":"tool_result"`, "immediately after"},
			{`"input":{"p":1}`, `"input":"{}"`, "valid dictionary"},
			{`{"type":"tool_use"`, `{"type":"thinking","thinking":"a","signature":""},{"type":"tool_use"`, "Invalid `signature`"},
			{`"peek"`, `"pe.ek"`, "name: String should match"},
			{`"model"`, `"tool_choice":{"type":"tool","name":"poke"},"model"`, "not found"},
			{`"model"`, `"thinking":{"type":"enabled","budget_tokens":4096},"model"`, "budget_tokens"},
			{`{"role":"assistant"`, `{"role":"system","content":"a"},{"role":"user","content":"a"},{"role":"assistant"`, "a system message"},
		},
		standin.Chat: {
			{`"c1"`, `"` + long[:41] + `"`, "1 to 40"},
			{`"peek"`, `"` + long + `"`, "maximum length 64"},
			{`"tool_call_id":"c1"`, `"tool_call_id":"c2"`, "must be a response"},
			{`{"role":"tool"`, `{"role":"user","content":"a"},{"role":"tool"`, "must be followed"},
			{`"content":"42"`, `"content":[{"type":"image_url"}]`, "A tool message supports"},
			{`"tools":[`, `"tools":[],"functions":[`, "empty array"},
			{`"tools":[`, `"tool_choice":"auto","functions":[`, "only allowed when 'tools'"},
			{`"model"`, `"stream_options":{},"model"`, "only allowed when 'stream'"},
			{`"model"`, `"system":"a","model"`, "Unrecognized"},
		},
		standin.Responses: {
			{`"c1"`, `"` + long + `"`, "1 to 64"},
			{`"function_call_output"`, `"custom_tool_call_output"`, "No tool call found"},
			{`"function_call_output"`, `"item_reference"`, "No tool output found"},
			{`"input_text"`, `"output_text"`, "Supported values"},
			{`"input":[`, `"input":[{"type":"reasoning","id":"rs_1","summary":[]},`, "not found"},
			{`"input":[`, `"input":[{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"mine"},`, "could not be verified"},
			{`"model"`, `"stop":"a","model"`, "Unknown parameter"},
		},
		standin.Gemini: {
			{`,"thoughtSignature":"skip_thought_signature_validator"`, ``, "missing a thought_signature"},
			{`skip_thought_signature_validator`, `not base64`, "Base64"},
			{`"role":"model"`, `"role":"assistant"`, "valid role"},
			{`"text":"hi"`, `"text":""`, "required oneof"},
			{`"peek"`, `"1peek"`, "Invalid function name"},
			{`"name":"peek","response"`, `"name":"poke","response"`, "function response parts"},
			{`{"output":"42"}`, `"42"`, "an object as response"},
			{`"parametersJsonSchema":{"type":"object","properties":{`, `"parameters":{"properties":{"a":{"$comment":""}`, `"$comment"`},
		},
	} {
		conv := standin.Prompt("m", "hi")
		conv.Tools = standin.Tools("peek")
		conv.Turns = append(conv.Turns, standin.Assistant(standin.Call("c1", "peek", `{"p":1}`)), standin.User(standin.Result("c1", "42")))
		path, good := d.Encode(conv)
		seat, client := start(t, d, standin.Say())
		seat.Issue("mine")
		same(t, "the good request", post(t, client, path, string(good)).Err(), nil)
		for _, c := range cases {
			reply := post(t, client, path, strings.ReplaceAll(string(good), c[0], c[1]))
			if !strings.Contains(reply.Error, c[2]) || reply.Violations != nil {
				t.Errorf("%s with %s: got %q %v, want %q", d, c[1], reply.Error, reply.Violations, c[2])
			}
		}
		same(t, "refusals", len(seat.Refusals()), len(cases))
		seat.Lenient()
		same(t, "a lenient seat", post(t, client, path, strings.ReplaceAll(string(good), cases[0][0], cases[0][1])).Err(), nil)
	}
}

// Each case spoils a good stream in one place.
func TestClientsReport(t *testing.T) {
	for d, cases := range map[standin.Dialect][][3]string{
		standin.Messages: {
			{`"index":3`, `"index":4`, "starts with index 4"},
			{`content_block_stop`, `ping`, "inside another"},
			{`,"usage":{"output_tokens":20}`, ``, "message_delta has no usage"},
			{`"text_delta"`, `"thinking_delta"`, "thinking_delta in a text block"},
			{`"stop_reason":"tool_use"`, `"stop_reason":"end_turn"`, "plain stop reason"},
			{`\"a\"}`, `\"a\"`, "no JSON object"},
			{`"c2"`, `"c1"`, "share an id"},
		},
		standin.Chat: {
			{`"index":1`, `"index":0`, "share index 0"},
			{`"index":1`, `"index":2`, "leaves a gap"},
			{`"total_tokens":530,`, ``, "no total_tokens"},
			{`"role":"assistant",`, ``, "role"},
			{`"finish_reason":"tool_calls"`, `"finish_reason":null`, "no stop reason"},
		},
		standin.Responses: {
			{`output_item.done`, `other`, "inside an item"},
			{`output_item.added`, `other`, "not open"},
			{`content_part.added`, `other`, "not added"},
			{`"delta":"Let "`, `"delta":"Lot "`, "but streamed"},
			{`"total_tokens":530,`, ``, "no total_tokens"},
			{`"sequence_number":5,`, `"sequence_number":2,`, "sequence_number"},
		},
		standin.Gemini: {
			{`"c2lnLTE="`, `"sig-1"`, "base64"},
			{`"finishReason":"STOP",`, ``, "neither an ending"},
			{`usageMetadata`, `other`, "no usage"},
			{"\n\n", "\n\n: keep-alive\n\n", "not data"},
		},
	} {
		good := string(busyAnswer().Script().Bytes(d, standin.Conversation{Stream: true}))
		for _, c := range cases {
			reply := d.Parse([]byte(strings.ReplaceAll(good, c[0], c[1])), true)
			if got := strings.Join(reply.Violations, "; "); !strings.Contains(got, c[2]) {
				t.Errorf("%s with %s as %s: got %q, want %q", d, c[0], c[1], got, c[2])
			}
		}
	}
}
