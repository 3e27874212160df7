package standin

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Vendor is a server with rules beyond those of its dialect. Some depend on the model, which is
// matched here by name, so that the stand-ins share no knowledge with the catalogue that they judge.
type Vendor string

// The vendors.
const (
	Anthropic  Vendor = "anthropic"
	Bedrock    Vendor = "bedrock"
	DeepSeek   Vendor = "deepseek"
	Google     Vendor = "gemini"
	LlamaCPP   Vendor = "llama.cpp"
	Mistral    Vendor = "mistral"
	OpenRouter Vendor = "openrouter"
	Vertex     Vendor = "vertex"
	XAI        Vendor = "xai"
)

// vendorRequest is what the vendors' rules read of a request, in any dialect.
type vendorRequest struct {
	*Request `json:"-"`

	Messages []struct {
		Role  string `json:"role"`
		Calls []struct {
			ID       string `json:"id"`
			Function struct {
				Arguments string `json:"arguments"`
			} `json:"function"`
			Extra json.RawMessage `json:"extra_content"`
		} `json:"tool_calls"`
	} `json:"messages"`
	Contents   []geminiContent `json:"contents"`
	Generation struct {
		Thinking struct {
			Level string `json:"thinkingLevel"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`

	Effort    string `json:"reasoning_effort"`
	Reasoning struct {
		Enabled *bool  `json:"enabled"`
		Effort  string `json:"effort"`
	} `json:"reasoning"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking"`
	Format struct {
		Type string `json:"type"`
	} `json:"response_format"`
	Output struct {
		Format json.RawMessage `json:"format"`
	} `json:"output_config"`
	ContextManagement json.RawMessage `json:"context_management"`
}

// usualForm returns the request as the dialect's own vendor would have got it.
func (v Vendor) usualForm(r *Request) *Request {
	usual := &Request{Dialect: r.Dialect, Path: r.Path, Query: r.Query, Header: r.Header.Clone(), Body: r.Body}
	var fields map[string]json.RawMessage
	if json.Unmarshal(r.Body, &fields) != nil || fields == nil {
		return usual
	}
	switch model, verb := geminiTarget(r.Path); {
	case v == OpenRouter:
		delete(fields, "cache_control")
		delete(fields, "session_id")
		delete(fields, "plugins")
	case v == Vertex && oneOf(verb, "rawPredict streamRawPredict"):
		usual.Path, fields["model"] = "/v1/messages", marshal(model)
		usual.Header.Set("Anthropic-Version", string(fields["anthropic_version"]))
		delete(fields, "anthropic_version")
	}
	usual.Body = marshal(fields)
	return usual
}

func (v Vendor) judge(r *Request) error {
	in := vendorRequest{Request: r}
	if err := json.Unmarshal(r.Body, &in); err != nil {
		return err
	}
	switch {
	case r.Dialect == Messages:
		return cmp.Or(in.checkClaude(), in.checkCloud(v))
	case r.Dialect == Gemini:
		return in.checkGemini(v)
	case v == OpenRouter:
		off := in.Reasoning.Effort == "none" || in.Reasoning.Enabled != nil && !*in.Reasoning.Enabled
		return cmp.Or(rule(off && in.is(`opus-5.[5-9]|gemini-3|gpt-6`), "Reasoning is mandatory for this endpoint and cannot be disabled."), in.checkChatModel())
	case v == DeepSeek:
		return cmp.Or(
			rule(in.forced() && in.Thinking.Type != "disabled", "Thinking mode does not support this tool_choice"),
			rule(in.Format.Type == "json_schema", "This response_format type is unavailable now"))
	case v == XAI:
		return rule(in.Effort != "" && in.is(`grok-(build|4-0709|4\.20)`), "Model %s does not support parameter reasoningEffort.", in.Model)
	case v == Bedrock:
		return cmp.Or(
			rule(strings.HasPrefix(r.Path, "/openai/") != in.is(`gpt-[5-9]|grok|gemma-4`), "The model is not served on this route."),
			rule(r.Dialect == Chat && in.is(`gpt-5\.[45]`), "The model does not support Chat Completions."))
	}
	return cmp.Or(in.checkChatModel(), in.checkCalls(v))
}

// is reports whether the model's id holds the pattern.
func (in vendorRequest) is(pattern string) bool {
	return regexp.MustCompile(pattern).MatchString(strings.ToLower(in.Model))
}

func (in vendorRequest) forced() bool {
	return !slices.Contains([]string{"", ChoiceAuto, ChoiceNone}, in.Choice)
}

func (in vendorRequest) checkClaude() error {
	union, bound := regexp.MustCompile(`^(anyOf|oneOf|allOf)$`), regexp.MustCompile(`"(minimum|maximum|multipleOf|minLength|maxLength|maxItems)":`)
	return cmp.Or(
		rule(in.is(`sonnet-4|haiku-4`) && slices.ContainsFunc(in.Turns, func(t Turn) bool { return t.Role == RoleSystem }), "messages: Unexpected role \"system\"."),
		rule(in.is(`sonnet-5-6|mythos|opus-5-[56]`) && oneOf(in.Thinking.Type, "disabled between_tools"), "thinking.type: %s is not supported for this model.", in.Thinking.Type),
		rule(in.is(`mythos-5-1|opus-5-[56]`) && in.forced(), "tool_choice: forced tool use is not supported for this model."),
		rule(bound.Match(in.Output.Format), "output_config.format.schema: numeric and length bounds are not supported"),
		each("tools", in.Tools, func(t Tool) error {
			var root map[string]json.RawMessage
			_ = json.Unmarshal([]byte(t.Schema), &root) // A typed tool has none.
			return rule(slices.ContainsFunc(slices.Collect(maps.Keys(root)), union.MatchString), "input_schema does not support oneOf, allOf, or anyOf at the top level")
		}))
}

func (in vendorRequest) checkCloud(v Vendor) error {
	flag := regexp.MustCompile(`oauth-|advanced-tool-use|mid-conversation-tool-changes`).FindString(strings.Join(in.Header.Values("Anthropic-Beta"), ","))
	return cmp.Or(
		rule(flag != "" && (v == Vertex || v == Bedrock), "Unexpected value(s) `%s` for the `anthropic-beta` header.", flag),
		rule(in.ContextManagement != nil && v == Vertex, "context_management: Extra inputs are not permitted"))
}

func (in vendorRequest) checkGemini(v Vendor) error {
	return cmp.Or(
		rule(in.MaxTokens > 65536, "maxOutputTokens: the supported range is from 1 (inclusive) to 65537 (exclusive)."),
		rule(in.is(`3\.[78]-flash`) && strings.EqualFold(in.Generation.Thinking.Level, "minimal"), "Thinking level MINIMAL is not supported for this model."),
		rule(in.is(`3\.[6-9]`) && len(in.Turns) > 0 && in.Turns[len(in.Turns)-1].Role == RoleAssistant, "Requests ending with a model turn are not supported."),
		each("contents", in.Contents, func(c geminiContent) error {
			blocks := c.blocks()
			untyped := func(b Block) bool { return b.URL != "" && b.MediaType == "" }
			return cmp.Or(
				rule(v == Vertex && len(ofKind(blocks, KindResult)) > 0 && blocks[len(blocks)-1].Kind != KindResult, "Requests ending with a model turn are not supported."),
				rule(v == Vertex && slices.ContainsFunc(blocks, untyped), "fileData must have a mimeType."))
		}))
}

// checkChatModel holds the rules of a model's tokenizer or template, which every server has.
func (in vendorRequest) checkChatModel() error {
	mistral, previous := in.is(`stral`), ""
	for _, m := range in.Messages {
		for _, call := range m.Calls {
			if mistral && (len(call.ID) != 9 || !legalName(call.ID, 9, "") || strings.ContainsAny(call.ID, "_-")) {
				return rule(true, "Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID)
			}
		}
		if mistral && previous == "tool" && !oneOf(m.Role, "tool assistant") {
			return rule(true, "Unexpected role '%s' after role 'tool'", m.Role)
		}
		previous = m.Role
	}
	return rule(in.is(`qwen3\.8`) && in.Effort != "" && !oneOf(in.Effort, "none low medium xhigh"), "Unexpected reasoning effort %s.", in.Effort)
}

func (in vendorRequest) checkCalls(v Vendor) error {
	for _, m := range in.Messages {
		for i, call := range m.Calls {
			if err := cmp.Or(
				rule(v == LlamaCPP && !isObject([]byte(call.Function.Arguments)), "Failed to parse tool call arguments as JSON"),
				rule(v == Google && i == 0 && call.Extra == nil, "Function call is missing a thought_signature."),
			); err != nil {
				return err
			}
		}
	}
	return nil
}
