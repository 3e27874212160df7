package standin

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
)

const messagesFields = `model messages max_tokens system tools tool_choice thinking output_config output_format
	stop_sequences stream metadata temperature top_p top_k cache_control container diagnostics inference_geo
	service_tier speed context_management compaction mcp_servers fallbacks resumption thread safeguards`

func (messagesCodec) route(path string) Op {
	switch {
	case strings.HasSuffix(path, "/v1/messages"):
		return OpGenerate
	case strings.HasSuffix(path, "/v1/messages/count_tokens"):
		return OpCount
	}
	return ""
}

func (messagesCodec) judge(r *Request, issued func(string) bool) error {
	var in messagesRequest
	err := json.Unmarshal(r.Body, &in)
	r.Conversation = in.conversation()
	manual := in.Thinking.Type == "enabled"
	forced := in.ToolChoice != nil && oneOf(in.ToolChoice.Type, "any tool")
	checkBlock := func(b messagesBlock) error { return b.check(issued) }
	return cmp.Or(err,
		rule(r.Header.Get("Anthropic-Version") == "", "anthropic-version: header is required"),
		knownFields(r.Body, messagesFields, "%s: Extra inputs are not permitted"),
		rule(in.Model == "", "model: Field required"),
		rule(r.Op == OpGenerate && in.MaxTokens == nil, "max_tokens: Field required"),
		rule(r.Op == OpCount && in.MaxTokens != nil, "max_tokens: Extra inputs are not permitted"),
		rule(len(in.Messages) == 0, "messages: at least one message is required"),
		rule(manual && (in.Thinking.Budget < 1024 || in.MaxTokens != nil && in.Thinking.Budget >= *in.MaxTokens),
			"thinking.budget_tokens: must be at least 1024 and less than max_tokens"),
		rule(manual && forced, "Thinking may not be enabled when tool_choice forces tool use."),
		rule(in.ToolChoice != nil && !oneOf(in.ToolChoice.Type, "auto any tool none"), "tool_choice: unknown type"),
		rule(in.ToolChoice != nil && len(in.Tools) == 0, "tool_choice may only be specified while providing tools."),
		rule(in.breakpoints() > 4, "A maximum of 4 blocks with cache_control may be provided."),
		each("system", in.System.Value, checkBlock),
		each("tools", in.Tools, messagesTool.check),
		r.checkOffer(),
		each("messages", in.Messages, func(t messagesTurn) error { return cmp.Or(t.check(), each("content", t.Content.Value, checkBlock)) }),
		rule(len(in.Messages) > 0 && in.Messages[0].Role == RoleSystem, "messages.0: use the top-level `system` parameter"),
		rule(repeats(ids(r.Blocks(KindCall))), "`tool_use` ids must be unique"),
		checkMessagesOrder(r.Turns),
	)
}

func (in messagesRequest) conversation() Conversation {
	c := Conversation{Model: in.Model, MaxTokens: value(in.MaxTokens), Stream: in.Stream}
	c.add(RoleSystem, blocksOf(in.System, messagesBlock.block)...)
	for _, m := range in.Messages {
		c.add(m.Role, blocksOf(m.Content, messagesBlock.block)...)
	}
	for _, t := range in.Tools {
		c.Tools = append(c.Tools, Tool{
			Name: t.Name, Type: strings.TrimPrefix(t.Type, "custom"), Description: t.Description, Schema: string(t.Schema),
		})
	}
	if choice := in.ToolChoice; choice != nil {
		c.Choice = cmp.Or(choice.Name, messagesChoices().read(choice.Type))
	}
	return c
}

func (in messagesRequest) breakpoints() int {
	marks := convert(in.Tools, func(t messagesTool) *struct{} { return t.CacheControl })
	for _, turn := range append([]messagesTurn{{Content: in.System}}, in.Messages...) {
		marks = append(marks, convert(turn.Content.Value, func(b messagesBlock) *struct{} { return b.CacheControl })...)
	}
	return len(slices.DeleteFunc(marks, func(mark *struct{}) bool { return mark == nil }))
}

func (t messagesTool) check() error {
	if t.Type != "" && t.Type != "custom" {
		return rule(t.Type == "function", "Input tag 'function' does not match any of the expected tags")
	}
	var schema struct {
		Type string `json:"type"`
	}
	return cmp.Or(
		rule(!legalName(t.Name, 128, ""), "name: String should match pattern '^[a-zA-Z0-9_-]{1,128}$'"),
		rule(json.Unmarshal(t.Schema, &schema) != nil || schema.Type != "object", "input_schema.type: Input should be 'object'"),
	)
}

func (t messagesTurn) check() error {
	misplaced := func(b messagesBlock) bool {
		return t.Role != RoleAssistant && oneOf(b.Type, "tool_use thinking redacted_thinking") ||
			t.Role != RoleUser && oneOf(b.Type, "tool_result image document")
	}
	return cmp.Or(
		rule(!oneOf(string(t.Role), "user assistant system"), "Unexpected role %q", t.Role),
		rule(strings.TrimSpace(value(t.Content.Text)) == "" && len(t.Content.Value) == 0, "all messages must have non-empty content"),
		rule(slices.ContainsFunc(t.Content.Value, misplaced), "a block is not permitted in %s messages", t.Role),
	)
}

func (m messagesBlock) check(issued func(string) bool) error {
	switch b := m.block(); b.Kind {
	case KindText:
		return rule(strings.TrimSpace(b.Text) == "", "text content blocks must be non-empty")
	case KindReasoning:
		return cmp.Or(
			rule(m.Type == "thinking" && m.Thinking == nil, "thinking: Field required"),
			rule(!issued(b.Signature), "Invalid `signature` in `thinking` block"))
	case KindCall:
		return cmp.Or(
			rule(!legalName(m.ID, math.MaxInt, ""), "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"),
			rule(m.Name == "", "tool_use.name: Field required"),
			rule(!isObject(m.Input), "tool_use.input: Input should be a valid dictionary"))
	case KindResult:
		content, err := m.resultContent()
		return cmp.Or(err, each("tool_result.content", content.Value, func(inner messagesBlock) error { return inner.check(issued) }))
	case KindImage:
		return rule(b.URL == "" && !oneOf(b.MediaType, "image/jpeg image/png image/gif image/webp"),
			"image.source.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'")
	case KindDocument:
		return rule(b.Data != "" && b.MediaType != "application/pdf", "document.source.media_type: Input should be 'application/pdf'")
	}
	return rule(m.Type == "" || oneOf(m.Type, "image_url input_text output_text input_image file"),
		"Input tag '%s' does not match any of the expected tags", m.Type)
}

// checkMessagesOrder holds the rules between turns, which apply after neighbours have merged.
func checkMessagesOrder(turns []Turn) error {
	var previous Turn
	for _, turn := range append(slices.Clip(turns), Turn{}) {
		calls, results := ids(ofKind(previous.Blocks, KindCall)), ids(ofKind(turn.Blocks, KindResult))
		leading := ids(ofKind(turn.Blocks[:len(results)], KindResult))
		if err := cmp.Or(
			rule(turn.Role == RoleSystem && previous.Role != RoleUser || previous.Role == RoleSystem && turn.Role == RoleUser,
				"a system message must follow a user message, and be last or precede an assistant message"),
			rule(slices.ContainsFunc(results, func(id string) bool { return !slices.Contains(calls, id) }),
				"unexpected `tool_use_id` found in `tool_result` blocks: %v", results),
			rule(repeats(results), "each tool_use must have a single result"),
			rule(len(leading) != len(calls), "`tool_use` ids were found without `tool_result` blocks immediately after: %v", calls),
		); err != nil {
			return err
		}
		previous = turn
	}
	return nil
}
