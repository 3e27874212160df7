package responses

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// ParseRequest reads a request to /v1/responses.
func (Dialect) ParseRequest(r *llm.Request) error {
	root := r.Root
	if err := r.ReadModelAndStream(); err != nil {
		return err
	}

	instructions := root.Get("instructions")
	if instructions.IsSet() && instructions.Kind() != rawjson.String {
		return llm.Invalid("instructions must be a string")
	}
	if text := instructions.Str(); len(text) > 0 {
		r.System = append(r.NewParts(1), llm.Part{Kind: llm.Text, Text: text, Src: instructions})
	}

	tools := root.Get("tools")
	if tools.IsSet() && tools.Kind() != rawjson.Array {
		return llm.Invalid("tools must be an array")
	}
	declareTools(r, tools)
	parseChoice(r, root.Get("tool_choice"))
	parseOptions(r)
	noteExtras(r)
	if err := parseInput(r, root.Get("input")); err != nil {
		return err
	}
	return r.SizeError()
}

func parseOptions(r *llm.Request) {
	root := r.Root
	r.SerialCalls = root.Get("parallel_tool_calls").False()
	r.MaxTokens = max(r.Number("max_output_tokens").Int(), 0)
	r.Params[llm.Temperature] = r.Number("temperature").Raw()
	r.Params[llm.TopP] = r.Number("top_p").Raw()
	parseConfiguration(r, root)

	for _, field := range []string{"prompt", "conversation", "previous_response_id"} {
		if v := root.Get(field); v.IsSet() && !v.Is("") {
			r.Stateful = field
		}
	}
	if r.Background = root.Get("background").True(); r.Background {
		r.Native.Add("background")
	}
	if root.Get("moderation").IsSet() {
		r.Native.Add("moderation")
	}
}

// parseConfiguration reads the settings that the request gives and a configuration_update item may replace.
func parseConfiguration(r *llm.Request, holder rawjson.Value) {
	parseReasoning(r, holder.Get("reasoning"))
	text := holder.Get("text")
	parseFormat(r, text.Get("format"))
	for key, value := range text.Members() {
		if value.IsSet() && !key.Is("format") && !value.Is("medium") {
			r.Extras.Add("text." + key.String())
		}
	}
}

func parseReasoning(r *llm.Request, reasoning rawjson.Value) {
	for key, value := range reasoning.Members() {
		switch {
		case !value.IsSet():
		case key.Is("effort") && value.Is("none"):
			r.Reasoning.Mode, r.Reasoning.Effort = llm.ReasoningOff, ""
		case key.Is("effort") && slices.Contains(llm.Efforts(), value.Text()):
			r.Reasoning.Mode, r.Reasoning.Effort = llm.ReasoningOn, value.Text()
		case key.Is("summary"), key.Is("generate_summary"):
			r.Reasoning.Visible = !value.Is("none")
		default:
			r.Extras.Add("reasoning." + key.String())
		}
	}
}

func parseFormat(r *llm.Request, format rawjson.Value) {
	if !format.IsSet() {
		return
	}
	schema := format.Get("schema")
	switch kind := format.Get("type"); {
	case kind.Is("text"):
		r.Format = llm.Format{}
	case kind.Is("json_object"):
		r.Format = llm.Format{Kind: llm.FormatJSON}
	case kind.Is("json_schema") && schema.Kind() == rawjson.Object:
		r.Format = llm.Format{Kind: llm.FormatSchema, Strict: format.Get("strict").True(), Name: format.Get("name").Str(), Schema: schema.Raw()}
		if format.Get("description").IsSet() {
			r.Extras.Add("text.format.description")
		}
	default:
		r.Native.Add("text.format")
	}
}

// noteExtras names the fields that the neutral model lacks, unless they ask for nothing.
func noteExtras(r *llm.Request) {
	for key, value := range r.Root.Members() {
		isDefault := !value.IsSet() || value.Kind() >= rawjson.Array && value.Len() == 0
		switch string(key.Bytes()) {
		case "model", "stream", "instructions", "input", "tools", "tool_choice", "parallel_tool_calls", "max_output_tokens", "temperature",
			"top_p", "reasoning", "text", "prompt", "conversation", "previous_response_id", "background", "moderation":
			continue
		case "store":
			isDefault = !value.True()
		case "include":
			isDefault = isDefault || value.Len() == 1 && value.First().Is("reasoning.encrypted_content")
		case "truncation":
			isDefault = isDefault || value.Is("disabled")
		case "service_tier":
			isDefault = isDefault || value.Is("auto") || value.Is("default")
		case "top_logprobs":
			isDefault = value.Int() == 0
		}
		if !isDefault {
			r.Extras.Add(key.String())
		}
	}
}
