package gemini

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func (p *parser) tools(groups rawjson.Value) {
	if groups.IsSet() && groups.Kind() < rawjson.Array {
		p.refuse("tools must be a list")
	}
	for group := range p.list(groups) {
		if group.Kind() != rawjson.Object {
			p.r.AddTool(llm.Tool{Kind: llm.Typed})
		}
		for declaration := range p.list(p.field(group, "functionDeclarations", "function_declarations")) {
			p.r.AddTool(p.declaration(declaration))
		}
		for key, value := range group.Members() {
			if kind := toolKind(key); kind != llm.Function && value.IsSet() && p.r.SizeError() == nil {
				p.r.AddTool(llm.Tool{Kind: kind, Type: key, Search: p.search(key, value)})
			}
		}
	}
}

func (p *parser) search(key rawjson.Str, tool rawjson.Value) *llm.WebSearch {
	if !key.Is("googleSearch") && !key.Is("google_search") {
		return nil
	}
	return p.r.NewSearch(tool, rawjson.Value{}, p.field(tool, "excludeDomains", "exclude_domains"))
}

func toolKind(key rawjson.Str) llm.ToolKind {
	switch string(key.Bytes()) {
	case "functionDeclarations", "function_declarations":
		return llm.Function
	case "googleSearch", "google_search", "googleSearchRetrieval", "google_search_retrieval", "codeExecution", "code_execution",
		"urlContext", "url_context", "fileSearch", "file_search", "googleMaps", "google_maps", "retrieval", "mcpServers", "mcp_servers",
		"enterpriseWebSearch", "enterprise_web_search", "parallelAiSearch", "parallel_ai_search", "exaAiSearch", "exa_ai_search":
		return llm.Vendor
	}
	return llm.Typed
}

func (p *parser) declaration(v rawjson.Value) llm.Tool {
	tool := llm.Tool{Name: v.Get("name").Str(), Description: v.Get("description").Str()}
	if len(tool.Name) == 0 {
		tool.Kind = llm.Typed
	}
	tool.Schema = p.schema(p.field(v, "parametersJsonSchema", "parameters_json_schema"), v.Get("parameters"))
	p.extras(v, "name", "description", "parameters", "parametersJsonSchema", "parameters_json_schema")
	return tool
}

// schema returns the JSON Schema that one of a pair of fields gives, or nil.
func (p *parser) schema(full, subset rawjson.Value) []byte {
	switch kind := full.Lookup("type").Word(); {
	case len(kind) > 0 && kind[0] <= 'Z': // Gemini CLI writes Google's capitals in the field for JSON Schema too
		subset = full
	case full.IsSet():
		return full.Raw()
	case !subset.IsSet():
		return nil
	}
	w := rawjson.Writer{Buf: make([]byte, 0, len(subset.Raw()))}
	p.widen(&w, subset)
	return w.Buf
}

func (p *parser) toolConfig(config rawjson.Value) {
	calling := p.object(p.field(config, "functionCallingConfig", "function_calling_config"), "functionCallingConfig")
	choice := &p.r.Choice
	for name := range p.list(p.field(calling, "allowedFunctionNames", "allowed_function_names")) {
		choice.Allowed = append(choice.Allowed, name.Str())
	}
	switch mode := calling.Get("mode"); enum(mode, "MODE_UNSPECIFIED", "AUTO", "ANY", "NONE", "VALIDATED") {
	case "VALIDATED":
		p.r.Extras.Add("mode(VALIDATED)")
		choice.Mode = llm.ChoiceAuto
	case "AUTO":
		choice.Mode = llm.ChoiceAuto
	case "NONE":
		choice.Mode = llm.ChoiceNone
	case "ANY":
		if choice.Mode = llm.ChoiceRequired; len(choice.Allowed) == 1 {
			*choice = llm.Choice{Mode: llm.ChoiceNamed, Name: choice.Allowed[0]}
		}
	case "":
		if mode.IsSet() {
			p.r.Native.Add("functionCallingConfig.mode")
		}
	}
	p.extras(config, "functionCallingConfig", "function_calling_config")
	p.extras(calling, "mode", "allowedFunctionNames", "allowed_function_names")
}

func (p *parser) generationConfig(config rawjson.Value) {
	if !config.IsSet() {
		return
	}
	r := p.r
	r.MaxTokens = max(p.number(config, "maxOutputTokens", "max_output_tokens").Int(), 0)
	for param := range llm.NumParams {
		camel, snake := paramKeys(param)
		r.Params[param] = p.number(config, camel, snake).Raw()
	}
	// SDKs hold topK as a float, and other vendors want an integer.
	r.Params[llm.TopK] = bytes.TrimSuffix(r.Params[llm.TopK], []byte(".0"))
	for stop := range p.list(p.field(config, "stopSequences", "stop_sequences")) {
		if len(stop.Str()) > 0 {
			r.Stop = append(r.Stop, stop.Str())
		}
	}
	p.thinking(p.object(p.field(config, "thinkingConfig", "thinking_config"), "thinkingConfig"))
	p.format(config)
	p.native(config)
	p.extras(config, "maxOutputTokens", "max_output_tokens", "temperature", "topP", "top_p", "topK", "top_k", "seed",
		"presencePenalty", "presence_penalty", "frequencyPenalty", "frequency_penalty", "stopSequences", "stop_sequences",
		"thinkingConfig", "thinking_config", "responseMimeType", "response_mime_type", "responseSchema", "response_schema",
		"responseJsonSchema", "response_json_schema", "responseFormat", "response_format", "candidateCount", "candidate_count",
		"responseModalities", "response_modalities", "responseLogprobs", "response_logprobs")
}

func (p *parser) number(object rawjson.Value, camel, snake string) rawjson.Value {
	given := p.field(object, camel, snake)
	n := number(given)
	if given.IsSet() && !n.IsSet() {
		p.refuse("%s must be a number", camel)
	}
	return n
}

// native notes what changes the shape of the answer in a way that no other dialect has.
func (p *parser) native(config rawjson.Value) {
	if p.r.Answers = p.number(config, "candidateCount", "candidate_count").Int(); p.r.Answers > 1 {
		p.r.Native.Add("candidateCount")
	}
	for modality := range p.list(p.field(config, "responseModalities", "response_modalities")) {
		if enum(modality, "MODALITY_UNSPECIFIED", "TEXT") == "" {
			p.r.Native.Add("responseModalities")
		}
	}
	if p.field(config, "responseLogprobs", "response_logprobs").True() {
		p.r.Native.Add("responseLogprobs")
	}
	if p.field(config, "responseFormat", "response_format").Len() > 0 {
		p.r.Native.Add("responseFormat")
	}
}

func (p *parser) format(config rawjson.Value) {
	schema := p.schema(p.field(config, "responseJsonSchema", "response_json_schema"), p.field(config, "responseSchema", "response_schema"))
	switch mime := string(p.field(config, "responseMimeType", "response_mime_type").Word()); {
	case mime != "" && mime != "text/plain" && mime != "application/json":
		p.r.Native.Add("responseMimeType")
	case schema != nil:
		p.r.Format = llm.Format{Kind: llm.FormatSchema, Schema: schema}
	case mime == "application/json":
		p.r.Format.Kind = llm.FormatJSON
	}
}

func (p *parser) thinking(config rawjson.Value) {
	want := &p.r.Reasoning
	want.Visible = p.field(config, "includeThoughts", "include_thoughts").True()
	if budget := p.number(config, "thinkingBudget", "thinking_budget"); budget.IsSet() {
		want.Mode, want.Budget = llm.ReasoningOn, max(budget.Int(), 0) // -1 leaves the amount to the model
		if budget.Int() == 0 {
			want.Mode = llm.ReasoningOff
		}
	}
	level := p.field(config, "thinkingLevel", "thinking_level")
	if effort := string(bytes.ToLower(level.Word())); effort != "none" && slices.Contains(llm.Efforts(), effort) {
		want.Mode, want.Effort = llm.ReasoningOn, effort
	} else if level.IsSet() && effort != "thinking_level_unspecified" {
		p.r.Extras.Add("thinkingLevel")
	}
	p.extras(config, "includeThoughts", "include_thoughts", "thinkingBudget", "thinking_budget", "thinkingLevel", "thinking_level")
}
