package standin

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// chatFields are OpenAI's, and on the last line those of compatible servers.
const chatFields = `model messages tools tool_choice parallel_tool_calls functions function_call max_tokens
	max_completion_tokens n stop stream stream_options temperature top_p frequency_penalty presence_penalty
	logit_bias logprobs top_logprobs seed response_format reasoning_effort verbosity modalities audio prediction
	metadata store user safety_identifier service_tier prompt_cache_key prompt_cache_retention web_search_options
	reasoning thinking usage provider top_k chat_template_kwargs`

const chatCallIDLimit = 40

func (chatCodec) route(path string) Op {
	switch {
	case strings.HasSuffix(path, "/v1/chat/completions"):
		return OpGenerate
	case strings.HasSuffix(path, "/v1/embeddings"):
		return OpEmbed
	}
	return ""
}

func (chatCodec) judge(r *Request, issued func(string) bool) error {
	var in chatRequest
	err := json.Unmarshal(r.Body, &in)
	r.Conversation, r.wantsUsage = in.conversation(), value(in.StreamOptions).IncludeUsage
	choice := value(in.ToolChoice)
	return cmp.Or(err,
		knownFields(r.Body, chatFields, "Unrecognized request argument supplied: %s"),
		rule(in.Model == "", "you must provide a model parameter"),
		rule(len(in.Messages) == 0, "Invalid 'messages': empty array."),
		rule(in.Tools != nil && len(in.Tools) == 0, "Invalid 'tools': empty array."),
		rule(in.ToolChoice != nil && in.Tools == nil, "'tool_choice' is only allowed when 'tools' are specified."),
		rule(choice.Text != nil && !oneOf(*choice.Text, "none auto required"), "Invalid value for 'tool_choice'."),
		rule(in.ToolChoice != nil && choice.Text == nil && r.Choice == "" && choice.Value.Type != "allowed_tools",
			"Missing required parameter: 'tool_choice.function'."),
		rule(in.ParallelToolCalls != nil && in.Tools == nil, "'parallel_tool_calls' is only allowed when 'tools' are specified."),
		rule(in.StreamOptions != nil && !in.Stream, "The 'stream_options' parameter is only allowed when 'stream' is enabled."),
		rule(in.MaxTokens != 0 && in.MaxCompletionTokens != 0, "Setting 'max_tokens' and 'max_completion_tokens' at the same time is not supported."),
		rule(len(in.Stop.Value) > 4, "Invalid 'stop': array too long. Expected an array with maximum length 4."),
		each("tools", in.Tools, chatTool.check),
		r.checkOffer(),
		each("messages", in.Messages, func(m chatMessage) error { return m.check(issued) }),
		checkChatPairs(in.Messages),
	)
}

func (in chatRequest) conversation() Conversation {
	c := Conversation{Model: in.Model, MaxTokens: cmp.Or(in.MaxCompletionTokens, in.MaxTokens), Stream: in.Stream}
	roles := words[Role]{{RoleSystem, "developer"}, {RoleUser, "tool"}}
	for _, m := range in.Messages {
		c.add(roles.read(m.Role), m.blocks()...)
	}
	for _, t := range in.Tools {
		c.Tools = append(c.Tools, Tool{
			Name: t.name(), Type: strings.TrimPrefix(t.Type, "function"),
			Description: cmp.Or(t.Function.Description, t.Custom.Description), Schema: string(t.Function.Parameters),
		})
	}
	choice := value(in.ToolChoice)
	c.Choice = cmp.Or(openAIChoices().read(value(choice.Text)), choice.Value.name())
	return c
}

func (t chatTool) name() string { return cmp.Or(t.Function.Name, t.Custom.Name) }

func (t chatTool) check() error {
	return cmp.Or(
		rule(!oneOf(t.Type, "function custom"), "Invalid value: '%s'. Supported values are: 'function' and 'custom'.", t.Type),
		checkOpenAIName(t.name()),
		rule(t.Function.Parameters != nil && !isObject(t.Function.Parameters), "Invalid type for 'parameters': expected an object."),
	)
}

func (m chatMessage) check(issued func(string) bool) error {
	parts := "text"
	switch m.Role {
	case "user":
		parts = "text image_url input_audio file"
	case "assistant":
		parts = "text refusal"
	}
	return cmp.Or(
		rule(!oneOf(m.Role, "developer system user assistant tool"), "Invalid value for 'role': '%s'.", m.Role),
		rule(m.Content.Text == nil && len(m.Content.Value) == 0 && m.ToolCalls == nil,
			"Invalid value for 'content': expected a string or a non-empty array."),
		rule(m.ToolCalls != nil && len(m.ToolCalls) == 0, "Invalid 'tool_calls': empty array."),
		each("content", m.Content.Value, func(p chatPart) error {
			return rule(!oneOf(p.Type, parts), "Invalid value: '%s'. A %s message supports: %s.", p.Type, m.Role, parts)
		}),
		each("tool_calls", m.ToolCalls, chatCall.check),
		each("reasoning_details", signatures(m.blocks()), func(signature string) error {
			return rule(!issued(signature), "Invalid `signature` in `thinking` block")
		}),
	)
}

func (c chatCall) check() error {
	return cmp.Or(
		rule(c.ID == "" || len(c.ID) > chatCallIDLimit, "Invalid 'id': expected a string of length 1 to 40."),
		rule(c.Type != "function", "Missing required parameter: 'type'."),
		checkOpenAIName(c.Function.Name),
		rule(c.Function.Arguments == nil, "Missing required parameter: 'function.arguments'."),
	)
}

func checkChatPairs(messages []chatMessage) error {
	var open []string
	for _, m := range append(slices.Clip(messages), chatMessage{}) {
		i := slices.Index(open, m.ToolCallID)
		if err := cmp.Or(
			rule(m.Role == "tool" && i < 0, "messages with role 'tool' must be a response to a preceding message with 'tool_calls'."),
			rule(m.Role != "tool" && len(open) > 0,
				"An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id': %v", open),
			rule(repeats(open), "Duplicate value for 'tool_call_id'."),
		); err != nil {
			return err
		}
		if m.Role == "tool" {
			open = slices.Delete(open, i, i+1)
		} else {
			open = convert(m.ToolCalls, func(c chatCall) string { return c.ID })
		}
	}
	return nil
}
