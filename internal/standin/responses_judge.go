package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

const responsesFields = `model input instructions tools tool_choice parallel_tool_calls max_output_tokens
	max_tool_calls reasoning text include store stream stream_options temperature top_p top_logprobs truncation
	previous_response_id conversation background prompt metadata client_metadata user safety_identifier
	service_tier prompt_cache_key prompt_cache_retention context_management`

func (responsesCodec) route(path string) Op {
	switch {
	case strings.HasSuffix(path, "/v1/responses"):
		return OpGenerate
	case strings.HasSuffix(path, "/v1/responses/input_tokens"):
		return OpCount
	case strings.HasSuffix(path, "/v1/embeddings"):
		return OpEmbed
	}
	return ""
}

func (responsesCodec) judge(r *Request, issued func(string) bool) error {
	var in responsesRequest
	err := json.Unmarshal(r.Body, &in)
	r.Conversation = in.conversation()
	choice := value(in.ToolChoice)
	return cmp.Or(err,
		knownFields(r.Body, responsesFields, "Unknown parameter: '%s'."),
		rule(in.Model == "", "Missing required parameter: 'model'."),
		rule(in.Input.Text == nil && len(in.Input.Value) == 0, "Missing required parameter: 'input'."),
		rule(in.MaxOutputTokens != 0 && in.MaxOutputTokens < 16, "Invalid 'max_output_tokens': expected a value >= 16."),
		rule(choice.Text != nil && !oneOf(*choice.Text, "none auto required"), "Invalid value for 'tool_choice'."),
		each("tools", in.Tools, responsesTool.check),
		r.checkOffer(),
		each("input", in.Input.Value, func(it responsesItem) error { return it.check(issued) }),
		in.checkPairs(),
	)
}

func (in responsesRequest) conversation() Conversation {
	c := Conversation{Model: in.Model, System: in.Instructions, MaxTokens: in.MaxOutputTokens, Stream: in.Stream}
	c.Tools = flattenTools(in.Tools, "")
	if in.Input.Text != nil {
		c.add(RoleUser, Text(*in.Input.Text))
	}
	for _, it := range in.Input.Value {
		role, blocks := it.read()
		c.add(role, blocks...)
		if it.Type == "additional_tools" {
			c.Tools = append(c.Tools, flattenTools(it.Tools, "")...)
		}
	}
	if choice := value(in.ToolChoice); choice.Value.Type != "allowed_tools" {
		c.Choice = cmp.Or(openAIChoices().read(value(choice.Text)), choice.Value.Name, choice.Value.Type)
	}
	return c
}

func flattenTools(tools []responsesTool, namespace string) []Tool {
	var flat []Tool
	for _, t := range tools {
		if t.Type == "namespace" {
			flat = append(flat, flattenTools(t.Tools, t.Name)...)
			continue
		}
		flat = append(flat, Tool{t.Name, strings.TrimPrefix(t.Type, "function"), namespace, t.Description, string(t.Parameters)})
	}
	return flat
}

func (t responsesTool) check() error {
	if !oneOf(t.Type, "function custom namespace") {
		return rule(t.Type == "", "Missing required parameter: 'type'.")
	}
	return cmp.Or(checkOpenAIName(t.Name), each("tools", t.Tools, responsesTool.check))
}

func (it responsesItem) check(issued func(string) bool) error {
	switch it.Type {
	case "", "message":
		return cmp.Or(
			rule(!oneOf(it.Role, "developer system user assistant"), "Invalid value for 'role': '%s'.", it.Role),
			rule(it.Content.Text == nil && it.Content.Value == nil, "Missing required parameter: 'content'."),
			it.checkID("msg"), it.checkParts(it.Content.Value))
	case "reasoning":
		return it.checkReasoning(issued)
	case "function_call":
		return cmp.Or(it.checkID("fc"), it.checkCallID(), checkOpenAIName(it.Name),
			rule(it.Arguments.Text == nil, "Invalid type for 'arguments': expected a string."))
	case "custom_tool_call":
		return cmp.Or(it.checkID("ctc"), it.checkCallID(), checkOpenAIName(it.Name),
			rule(it.Input == nil, "Missing required parameter: 'input'."))
	case "function_call_output", "custom_tool_call_output":
		return cmp.Or(it.checkCallID(), it.checkParts(it.Output.Value),
			rule(it.Output.Text == nil && it.Output.Value == nil, "Missing required parameter: 'output'."))
	}
	return nil
}

func (it responsesItem) checkID(prefix string) error {
	return rule(it.ID != "" && !strings.HasPrefix(it.ID, prefix), "Invalid 'id': '%s'. Expected an ID that begins with '%s'.", it.ID, prefix)
}

func (it responsesItem) checkCallID() error {
	return rule(it.CallID == "" || len(it.CallID) > 64, "Invalid 'call_id': expected a string of length 1 to 64.")
}

func (it responsesItem) checkParts(parts []responsesPart) error {
	supported := "input_text input_image input_file"
	if it.Role == "assistant" {
		supported = "output_text refusal"
	}
	return each("content", parts, func(p responsesPart) error {
		return rule(!oneOf(p.Type, supported), "Invalid value: '%s'. Supported values are: %s.", p.Type, supported)
	})
}

func (it responsesItem) checkReasoning(issued func(string) bool) error {
	switch {
	case it.Encrypted == "" && it.ID != "":
		return refusal{http.StatusNotFound, "", "Item with id '" + it.ID + "' not found. Items are not persisted when `store` is set to false."}
	case it.Encrypted != "" && (!issued(it.Encrypted) || it.ID != "" && it.ID != reasoningID(it.Encrypted)):
		return refusal{http.StatusBadRequest, "invalid_encrypted_content", "The encrypted content for item " + it.ID + " could not be verified."}
	}
	return rule(it.Summary == nil, "Missing required parameter: 'summary'.")
}

func (in responsesRequest) checkPairs() error {
	var open []string
	for _, it := range in.Input.Value {
		kind, isOutput := strings.CutSuffix(it.Type, "_output")
		if !oneOf(kind, "function_call custom_tool_call") {
			continue
		}
		call := kind + " " + it.CallID
		switch i := slices.Index(open, call); {
		case !isOutput:
			open = append(open, call)
		case i >= 0:
			open = slices.Delete(open, i, i+1)
		case in.PreviousResponseID == "":
			return rule(true, "No tool call found for the output of %s.", call)
		}
	}
	return rule(len(open) > 0, "No tool output found for %v.", open)
}
