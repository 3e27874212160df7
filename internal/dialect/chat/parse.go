package chat

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// ParseRequest implements llm.ClientSide.
func (Dialect) ParseRequest(r *llm.Request) error {
	if err := r.ReadModelAndStream(); err != nil {
		return err
	}
	r.WantsUsage = r.Root.Get("stream_options").Get("include_usage").True()
	if err := parseTools(r); err != nil {
		return err
	}
	if err := parseMessages(r); err != nil {
		return err
	}
	parseChoice(r)
	parseSampling(r)
	parseReasoning(r)
	parseFormat(r)
	parseNative(r)
	noteExtras(r, r.Root, "model", "messages", "stream", "stream_options", "tools", "functions", "web_search_options",
		"tool_choice", "function_call", "parallel_tool_calls", "max_tokens", "max_completion_tokens", "stop",
		"temperature", "top_p", "top_k", "seed", "presence_penalty", "frequency_penalty", "response_format",
		"reasoning_effort", "reasoning", "thinking", "n", "logprobs", "top_logprobs", "modalities", "audio")
	return r.SizeError()
}

func parseSampling(r *llm.Request) {
	r.MaxTokens = max(r.Number("max_completion_tokens").Int(), r.Number("max_tokens").Int(), 0) // a seat may read either
	for p := range llm.NumParams {
		v := r.Number(p.String())
		if penalty := p == llm.PresencePenalty || p == llm.FrequencyPenalty; !penalty || v.Float() != 0 {
			r.Params[p] = v.Raw()
		}
	}
	stop := r.Root.Get("stop")
	if r.Stop = r.Strings(stop); len(stop.Str()) > 0 {
		r.Stop = append(r.Stop, stop.Str())
	}
}

// parseReasoning reads OpenAI's reasoning_effort, OpenRouter's reasoning and DeepSeek's thinking.
func parseReasoning(r *llm.Request) {
	object, toggle := r.Root.Get("reasoning"), r.Root.Get("thinking")
	effort := cmp.Or(r.Root.Get("reasoning_effort").Text(), object.Get("effort").Text())
	if effort != "" && !slices.Contains(llm.Efforts(), effort) {
		r.Extras.Add("reasoning_effort")
		effort = ""
	}
	budget := max(object.Get("max_tokens").Int(), toggle.Get("budget_tokens").Int(), 0)
	switch {
	case effort == "none" || object.Get("enabled").False() || toggle.Get("type").Is("disabled"):
		r.Reasoning.Mode = llm.ReasoningOff
	case effort != "" || budget > 0 || object.Get("enabled").True() || toggle.Get("type").IsSet():
		visible := (object.IsSet() || toggle.IsSet()) && !object.Get("exclude").True()
		r.Reasoning = llm.ReasoningRequest{Mode: llm.ReasoningOn, Effort: effort, Budget: budget, Visible: visible}
	}
	if object.Get("exclude").True() {
		r.Extras.Add("reasoning.exclude")
	}
}

func parseFormat(r *llm.Request) {
	format := r.Root.Get("response_format")
	spec := format.Get("json_schema")
	switch kind, schema := format.Get("type"), spec.Get("schema"); {
	case !format.IsSet() || kind.Is("text"):
	case kind.Is("json_schema") && schema.Kind() == rawjson.Object:
		r.Format = llm.Format{Kind: llm.FormatSchema, Strict: spec.Get("strict").True(), Name: spec.Get("name").Str(), Schema: schema.Raw()}
		if len(spec.Get("description").Str()) > 0 {
			r.Extras.Add("response_format.description")
		}
	case kind.Is("json_schema") || kind.Is("json_object"):
		r.Format.Kind = llm.FormatJSON
	default:
		r.Native.Add("response_format")
	}
}

func parseNative(r *llm.Request) {
	if r.Answers = r.Root.Get("n").Int(); r.Answers > 1 {
		r.Native.Add("n")
	}
	if logprobs := r.Root.Get("logprobs"); logprobs.True() || logprobs.Int() > 0 || r.Root.Get("top_logprobs").Int() > 0 {
		r.Native.Add("logprobs")
	}
	for _, field := range [...]string{"audio", "moderation"} {
		if r.Root.Get(field).IsSet() {
			r.Native.Add(field)
		}
	}
	for modality := range r.Root.Get("modalities").Items() {
		if modality.Is("audio") {
			r.Native.Add("audio")
		} else if !modality.Is("text") {
			r.Native.Add("modalities")
		}
	}
}

// noteExtras adds to Extras each member of object that is neither known nor at its default.
func noteExtras(r *llm.Request, object rawjson.Value, known ...string) {
	for key, value := range object.Members() {
		word := key.Bytes()
		if !slices.ContainsFunc(known, func(k string) bool { return k == string(word) }) && !isDefault(word, value) {
			r.Extras.Add(string(word))
		}
	}
}

func isDefault(key []byte, v rawjson.Value) bool {
	switch string(key) {
	case "store":
		return isEmpty(v) || v.False()
	case "service_tier", "detail":
		return isEmpty(v) || v.Is("auto")
	case "verbosity":
		return isEmpty(v) || v.Is("medium")
	}
	return isEmpty(v)
}

// isEmpty reports whether v is absent, null, or a string, array or object that holds nothing.
func isEmpty(v rawjson.Value) bool {
	switch v.Kind() {
	case rawjson.String:
		return len(v.Str()) == 0
	case rawjson.Array, rawjson.Object:
		return v.Len() == 0
	}
	return !v.IsSet()
}
