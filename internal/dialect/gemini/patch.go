package gemini

import (
	"slices"
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Patch edits a Gemini request, or a request to count one, for the target.
func (Dialect) Patch(edit *rawjson.Splice, r *llm.Request, t *llm.Fit) {
	body := r.Root
	if inner := wrapped(body); inner.IsSet() {
		body = inner
	}
	if model := body.Get("model"); model.IsSet() && strings.TrimPrefix(model.Text(), "models/") != t.Model {
		edit.Replace(model, new(rawjson.Writer).String("models/"+t.Model).Buf)
	}
	config := field(body, "generationConfig", "generation_config")
	patchLimit(edit, body, config, r, t)
	patchHistory(edit, r.Messages, t)
	if t.Verbatim {
		return
	}
	patchSampling(edit, config, t)
	patchThinking(edit, field(config, "thinkingConfig", "thinking_config"), r.Reasoning, t)
	if wantsSubset(t) {
		patchSchemas(edit, body, config, t)
	}
}

func patchLimit(edit *rawjson.Splice, body, config rawjson.Value, r *llm.Request, t *llm.Fit) {
	if t.MaxTokens == 0 || t.MaxTokens == r.MaxTokens {
		return
	}
	var w rawjson.Writer
	switch limit := field(config, "maxOutputTokens", "max_output_tokens"); {
	case limit.Kind() != rawjson.Absent:
		edit.ReplaceInt(limit, t.MaxTokens)
	case config.IsSet():
		edit.Append(config, w.Key("maxOutputTokens").Int(t.MaxTokens).Buf)
	default:
		edit.Remove(config)
		edit.Append(body, w.Lit(`"generationConfig":{"maxOutputTokens":`).Int(t.MaxTokens).Lit(`}`).Buf)
	}
}

func patchSampling(edit *rawjson.Splice, config rawjson.Value, t *llm.Fit) {
	drop := func(name, camel, snake string) {
		if v := field(config, camel, snake); v.IsSet() && t.Quirks.Refused(name) {
			edit.Remove(v)
			t.Dropped.Add(name)
		}
	}
	for param := range llm.NumParams {
		camel, snake := paramKeys(param)
		drop(param.String(), camel, snake)
	}
	drop(llm.RefusesStop, "stopSequences", "stop_sequences")
}

// patchThinking rewrites thinkingConfig only if it asks in a way that the target lacks.
func patchThinking(edit *rawjson.Splice, config rawjson.Value, want llm.ReasoningRequest, t *llm.Fit) {
	q := t.Quirks
	takes := func(effort string) bool { return len(q.Efforts) == 0 || slices.Contains(q.Efforts, effort) }
	badBudget := field(config, "thinkingBudget", "thinking_budget").IsSet() &&
		(!q.Thinks(llm.ThinkingBudget) || want.Mode == llm.ReasoningOff && !takes("none"))
	badLevel := want.Effort != "" && (!q.Thinks(llm.ThinkingLevel) || !takes(want.Effort))
	if !badBudget && !badLevel {
		return
	}
	if badLevel && !q.Thinks(llm.ThinkingLevel) && q.Thinks(llm.ThinkingBudget) {
		t.Dropped.Add("effort(" + want.Effort + "->budget)")
	}
	if text := thinkingConfig(want, t); text != nil {
		edit.Replace(config, text)
	} else {
		edit.Remove(config)
	}
}

func patchSchemas(edit *rawjson.Splice, body, config rawjson.Value, t *llm.Fit) {
	for group := range list(body.Get("tools")) {
		for tool := range list(field(group, "functionDeclarations", "function_declarations")) {
			if schema := field(tool, "parametersJsonSchema", "parameters_json_schema"); schema.IsSet() {
				var w rawjson.Writer
				writeParameters(&w, schema, t)
				edit.Remove(schema)
				edit.Remove(tool.Get("parameters"))
				edit.Append(tool, w.Buf)
			}
		}
	}
	if schema := field(config, "responseJsonSchema", "response_json_schema"); schema.IsSet() {
		var w rawjson.Writer
		narrow(w.Key("responseSchema"), schema, &t.Dropped)
		edit.Remove(schema)
		edit.Remove(field(config, "responseSchema", "response_schema"))
		edit.Append(config, w.Buf)
	}
}

// patchHistory takes out other seats' reasoning, and leaves no call that Google would refuse as unsigned.
//
// It walks backwards, because thoughts carry no mark of their own: they belong to the next signature
// in the model's turn, which chat helpers store as one element for each chunk.
func patchHistory(edit *rawjson.Splice, messages []llm.Message, t *llm.Fit) {
	unsigned := t.Withholds(&llm.Part{Kind: llm.Reasoning})
	foreign, current := unsigned, true // Google checks calls only since the user last spoke
	var buffer [8]rawjson.Value
	for i := len(messages) - 1; i >= 0; i-- {
		m := &messages[i]
		if m.Role != llm.Assistant {
			foreign = unsigned
			current = current && (llm.Has(m.Parts, llm.Result) || !llm.Has(m.Parts, llm.Text))
			continue
		}
		if !llm.Has(m.Parts, llm.Reasoning) && (!current || !llm.Has(m.Parts, llm.Call)) {
			continue
		}
		parts := buffer[:0]
		for part := range list(m.Src.Get("parts")) {
			parts = append(parts, part)
		}
		foreign = patchTurn(edit, m.Src, parts, foreign, current, t)
	}
}

// patchTurn edits one element of contents. Foreign says whether the next signature after it is
// disowned, and the result says the same for the element before.
func patchTurn(edit *rawjson.Splice, content rawjson.Value, parts []rawjson.Value, foreign, current bool, t *llm.Fit) bool {
	firstCall := slices.IndexFunc(parts, func(part rawjson.Value) bool { return field(part, "functionCall", "function_call").IsSet() })
	left := len(parts)
	for i, part := range slices.Backward(parts) {
		signature := field(part, "thoughtSignature", "thought_signature")
		signed := isSigned(signature.Str())
		if signed {
			_, bundled := signature.Str().CutPrefix(encodedBundlePrefix)
			foreign = bundled || t.Disowns(&llm.Part{Kind: llm.Reasoning, Signature: signature.Str()})
		}
		switch {
		case foreign && dataKey(part) == nil && (part.Get("thought").True() || signed && len(part.Get("text").Str()) == 0):
			edit.Remove(part)
			left--
		case foreign && signed && i == firstCall:
			edit.Replace(signature, []byte(placeholder))
		case foreign && signed:
			edit.Remove(signature)
		default:
			if i == firstCall && current && len(signature.Str()) == 0 {
				edit.Remove(signature)
				edit.Append(part, []byte(`"thoughtSignature":`+placeholder))
			}
			continue
		}
		t.Dropped.Add("reasoning")
	}
	if left == 0 {
		edit.Remove(content)
	}
	return foreign
}
