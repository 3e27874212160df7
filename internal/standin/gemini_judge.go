package standin

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	geminiFields = `model contents systemInstruction tools toolConfig generationConfig safetySettings cachedContent
		serviceTier store continuationToken`
	geminiSchemaFields = `type format title description nullable enum default example items properties required
		propertyOrdering anyOf pattern minimum maximum minItems maxItems minLength maxLength minProperties maxProperties`
	geminiUnknown = `Invalid JSON payload received. Unknown name "%s": Cannot find field.`
)

func geminiTarget(path string) (model, verb string) {
	_, target, _ := strings.Cut(path, "/models/")
	i := strings.LastIndex(target, ":")
	return target[:max(i, 0)], target[i+1:]
}

func (geminiCodec) route(path string) Op {
	switch model, verb := geminiTarget(path); {
	case model == "" || !strings.Contains(path, "/v1") || strings.Count(path, "/v1beta") > 1:
	case verb == "generateContent", verb == "streamGenerateContent":
		return OpGenerate
	case verb == "countTokens":
		return OpCount
	}
	return ""
}

func (geminiCodec) judge(r *Request, issued func(string) bool) error {
	var in geminiRequest
	err := json.Unmarshal(r.Body, &in)
	fields := geminiFields
	if r.Op == OpCount {
		in, fields = *cmp.Or(in.Counted, &in), "model contents generateContentRequest"
	}
	model, verb := geminiTarget(r.Path)
	r.Conversation = in.conversation()
	r.Model, r.Stream = model, verb == "streamGenerateContent"
	calling := in.ToolConfig.Calling
	return cmp.Or(err,
		knownFields(r.Body, fields, geminiUnknown),
		rule(r.Stream && r.Query.Get("alt") != "sse", "this stand-in streams only with alt=sse"),
		rule(len(in.Contents) == 0, "contents is not specified"),
		rule(calling.Mode != "" && len(r.Tools) == 0, "Function calling config is set without function_declarations."),
		rule(len(calling.Allowed) > 0 && !oneOf(calling.Mode, "ANY VALIDATED"), "allowed_function_names needs mode ANY."),
		each("tools", in.Tools, func(t geminiTool) error { return each("function_declarations", t.Functions, geminiFunction.check) }),
		r.checkOffer(),
		each("contents", in.Contents, func(c geminiContent) error { return c.check(issued) }),
		checkGeminiPairs(in.Contents),
		checkGeminiSteps(in.Contents),
	)
}

func (in geminiRequest) conversation() Conversation {
	c := Conversation{MaxTokens: in.Generation.MaxOutputTokens}
	c.add(RoleSystem, value(in.System).blocks()...)
	for _, content := range in.Contents {
		c.add(words[Role]{{RoleAssistant, "model"}, {RoleUser, ""}}.read(content.Role), content.blocks()...)
	}
	for _, t := range in.Tools {
		for _, f := range t.Functions {
			c.Tools = append(c.Tools, Tool{Name: f.Name, Description: f.Description, Schema: string(f.JSONSchema) + string(f.Parameters)})
		}
	}
	calling := in.ToolConfig.Calling
	if c.Choice = geminiChoices().read(calling.Mode); c.Choice == ChoiceAny && len(calling.Allowed) == 1 {
		c.Choice = calling.Allowed[0]
	}
	return c
}

func (c geminiContent) blocks() []Block { return convert(c.Parts, geminiPart.block) }

func (f geminiFunction) check() error {
	return cmp.Or(
		rule(!legalName(f.Name, 128, ".:") || strings.ContainsAny(f.Name[:1], "0123456789.:-"),
			"Invalid function name %q. Must start with a letter or an underscore, and be up to 128 of a-z, A-Z, 0-9, _.:-", f.Name),
		rule(f.Parameters != nil && f.JSONSchema != nil, "parameters and parameters_json_schema are mutually exclusive."),
		checkGeminiSchema(f.Parameters),
	)
}

// checkGeminiSchema holds `parameters` to the subset of JSON Schema that it knows.
func checkGeminiSchema(raw json.RawMessage) error {
	if raw == nil {
		return nil
	}
	var schema struct {
		Type       string                     `json:"type"` // A list of types is refused.
		Items      json.RawMessage            `json:"items"`
		AnyOf      []json.RawMessage          `json:"anyOf"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if err := cmp.Or(json.Unmarshal(raw, &schema), knownFields(raw, geminiSchemaFields, geminiUnknown)); err != nil {
		return err
	}
	return each("parameters", slices.AppendSeq(append(schema.AnyOf, schema.Items), maps.Values(schema.Properties)), checkGeminiSchema)
}

func (c geminiContent) check(issued func(string) bool) error {
	return cmp.Or(
		rule(c.Role != "" && !oneOf(c.Role, "user model"), "Please use a valid role: user, model."),
		rule(len(c.Parts) == 0, "contents.parts must not be empty."),
		each("parts", c.Parts, func(p geminiPart) error { return p.check(issued) }),
	)
}

func (p geminiPart) check(issued func(string) bool) error {
	signature, wellFormed := p.signature()
	hasData := value(p.Text) != "" || p.Inline != nil || p.File != nil || p.Call != nil || p.Result != nil
	return cmp.Or(
		rule(!hasData && signature == "", "required oneof field 'data' must have one initialized field"),
		rule(!wellFormed, "Invalid value at 'thought_signature' (TYPE_BYTES), Base64 decoding failed"),
		rule(signature != "" && !oneOf(signature, geminiPlaceholders) && !issued(signature), "Corrupted thought signature."),
		rule(p.Inline != nil && p.Inline.MimeType == "", "inline_data must have a mime_type"),
		rule(p.Call != nil && (p.Call.Name == "" || p.Call.Args != nil && !isObject(p.Call.Args)), "function_call needs a name, and an object as args"),
		rule(p.Result != nil && (p.Result.Name == "" || !isObject(p.Result.Response)), "function_response needs a name, and an object as response"),
	)
}

func checkGeminiPairs(contents []geminiContent) error {
	names := func(c geminiContent, kind Kind) []string {
		return slices.Sorted(slices.Values(convert(ofKind(c.blocks(), kind), func(b Block) string { return b.Name })))
	}
	previous := geminiContent{Role: "model"}
	for _, c := range append(slices.Clip(contents), geminiContent{}) {
		if err := cmp.Or(
			rule(len(names(c, KindCall)) > 0 && (c.Role != "model" || previous.Role == "model"),
				"Please ensure that function call turn comes immediately after a user turn or after a function response turn."),
			rule(!slices.Equal(names(previous, KindCall), names(c, KindResult)),
				"Please ensure that the function response parts match the function call parts of the function call turn."),
		); err != nil {
			return err
		}
		previous = c
	}
	return nil
}

// checkGeminiSteps requires a signature on the first call of each step since the user's last prompt.
func checkGeminiSteps(contents []geminiContent) error {
	for _, c := range slices.Backward(contents) {
		blocks := c.blocks()
		if c.Role != "model" && len(ofKind(blocks, KindResult)) == 0 {
			break
		}
		if calls := ofKind(blocks, KindCall); len(calls) > 0 && calls[0].Signature == "" {
			return rule(true, "Function call `%s` is missing a thought_signature in functionCall parts.", calls[0].Name)
		}
	}
	return nil
}
