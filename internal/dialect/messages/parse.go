package messages

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// ParseRequest implements llm.ClientSide.
func (Dialect) ParseRequest(r *llm.Request) error {
	root := r.Root
	if r.Model = root.Get("model").Text(); r.Model == "" {
		return llm.Invalid("model: a model's name is required")
	}
	stream := root.Get("stream")
	if stream.IsSet() && stream.Kind() != rawjson.Bool {
		return llm.Invalid("stream: must be true or false")
	}
	r.Stream = stream.True()
	if err := parseTools(r); err != nil {
		return err
	}
	if err := parseHistory(r); err != nil {
		return err
	}
	parseOptions(r)
	r.NoteExtras(root, "model", "stream", "system", "messages", "tools", "tool_choice", "max_tokens", "temperature",
		"top_p", "top_k", "stop_sequences", "thinking", "output_config", "output_format")
	return r.SizeError()
}

func parseHistory(r *llm.Request) error {
	system, history := r.Root.Get("system"), r.Root.Get("messages")
	if system.IsSet() && !isContent(system) {
		return llm.Invalid("system: must be a string or an array of blocks")
	}
	if history.Kind() != rawjson.Array {
		return llm.Invalid("messages: an array is required")
	}
	r.System = parseContent(r, system)
	for item := range r.Each(history) {
		message := llm.Message{Src: item}
		switch string(item.Get("role").Word()) {
		case "user":
			message.Role = llm.User
		case "assistant":
			message.Role = llm.Assistant
		case "system":
			message.Role = llm.System
		case "":
			return llm.Invalid("messages.%d: must be an object with a role", len(r.Messages))
		default:
			r.Native.Add("role")
		}
		content := item.Get("content")
		if content.IsSet() && !isContent(content) {
			return llm.Invalid("messages.%d.content: must be a string or an array of blocks", len(r.Messages))
		}
		if item.Len() > 2 {
			r.NoteExtras(item, "role", "content")
		}
		message.Parts = parseContent(r, content)
		r.Messages = append(r.Messages, message)
	}
	return nil
}

func isContent(v rawjson.Value) bool { return v.Kind() == rawjson.String || v.Kind() == rawjson.Array }

func parseOptions(r *llm.Request) {
	root := r.Root
	limit := root.Get("max_tokens")
	if r.MaxTokens = max(limit.Int(), 0); limit.IsSet() && r.MaxTokens == 0 {
		r.Native.Add("max_tokens") // zero only warms Anthropic's cache, and anything else is for the seat to refuse
	}
	for _, param := range sampling() {
		if value := r.Number(param.String()); value.IsSet() {
			r.Params[param] = value.Raw()
		}
	}
	stop := root.Get("stop_sequences")
	if stop.IsSet() && stop.Kind() != rawjson.Array {
		r.Extras.Add("stop_sequences")
	}
	r.Stop = r.Strings(stop)
	parseReasoning(r)
	parseFormat(r)
	for _, key := range []string{"thread", "resumption"} {
		if root.Get(key).IsSet() {
			r.Stateful = key
		}
	}
	if root.Get("compaction").IsSet() {
		r.Native.Add("compaction")
	}
}

func parseReasoning(r *llm.Request) {
	thinking, config := r.Root.Get("thinking"), r.Root.Get("output_config")
	switch string(thinking.Get("type").Word()) {
	case llm.ThinkingAdaptive, llm.ThinkingEnabled:
		r.Reasoning = llm.ReasoningRequest{
			Mode:    llm.ReasoningOn,
			Budget:  thinking.Get("budget_tokens").Int(),
			Visible: !thinking.Get("display").Is("omitted"),
		}
	case llm.ThinkingDisabled, llm.ThinkingBetweenTools:
		r.Reasoning.Mode = llm.ReasoningOff
	case "":
	default:
		r.Extras.Add("thinking")
	}
	if effort := config.Get("effort").Text(); slices.Contains(llm.Efforts(), effort) {
		r.Reasoning.Effort = effort
	} else if effort != "" {
		r.Extras.Add("effort")
	}
	r.NoteExtras(config, "effort", "format")
}

func parseFormat(r *llm.Request) {
	format := r.Root.Get("output_config").Get("format")
	if !format.IsSet() {
		format = r.Root.Get("output_format")
	}
	if schema := format.Get("schema"); schema.Kind() == rawjson.Object {
		r.Format = llm.Format{Kind: llm.FormatSchema, Schema: schema.Raw()}
	} else if format.IsSet() {
		r.Native.Add("output_format")
	}
}
