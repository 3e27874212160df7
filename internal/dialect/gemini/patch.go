package gemini

import (
	"cmp"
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
		edit.Replace(model, rawjson.Quoted("models/"+t.Model))
	}
	config := field(body, "generationConfig", "generation_config")
	var added rawjson.Writer // members for generationConfig, which may not be there
	if limit := field(config, "maxOutputTokens", "max_output_tokens"); t.MaxTokens > 0 && t.MaxTokens != r.MaxTokens {
		if edit.ReplaceInt(limit, t.MaxTokens); limit.Kind() == rawjson.Absent {
			added.Key("maxOutputTokens").Int(t.MaxTokens)
		}
	}
	if thinking := field(config, "thinkingConfig", "thinking_config"); r.Reasoning.Imposed {
		edit.Remove(thinking)
		if text := thinkingConfig(r.Reasoning, t); text != nil {
			added.Key("thinkingConfig").Raw(text)
		}
	} else if !t.Verbatim {
		patchThinking(edit, thinking, r.Reasoning, t)
	}
	addToConfig(edit, body, config, added.Buf)
	patchHistory(edit, r.Messages, t)
	if t.Quirks.Refused(llm.RefusesTextAfterResult) {
		putResultsLast(edit, r.Messages)
	}
	if t.Verbatim {
		return
	}
	patchSampling(edit, config, t)
	if wantsSubset(t) {
		patchSchemas(edit, body, config, newNarrower(&t.Dropped))
	}
	if contents := body.Get("contents"); contents.Kind() == rawjson.Array && t.Quirks.Refused(llm.RefusesPrefill) && llm.EndsInPrefill(r.Messages) {
		edit.Append(contents, []byte(`{"role":"user","parts":[{"text":"`+llm.Continuation+`"}]}`))
		t.Dropped.Add(llm.ContinuationNote)
	}
}

func addToConfig(edit *rawjson.Splice, body, config rawjson.Value, members []byte) {
	switch {
	case len(members) == 0:
	case config.IsSet():
		edit.Append(config, members)
	default:
		edit.Remove(config)
		edit.Append(body, new(rawjson.Writer).Lit(`"generationConfig":{`).Raw(members).Lit(`}`).Buf)
	}
}

// putResultsLast moves whatever follows a turn's first result, and is no result, to the front of the turn.
func putResultsLast(edit *rawjson.Splice, messages []llm.Message) {
	for i := range messages {
		if !llm.Has(messages[i].Parts, llm.Result) {
			continue
		}
		var first rawjson.Value
		var moved rawjson.Writer
		for part := range messages[i].Src.Get("parts").Items() {
			if field(part, "functionResponse", "function_response").IsSet() {
				first = cmp.Or(first, part)
			} else if first.IsSet() {
				edit.Remove(part)
				moved.Raw(part.Raw())
			}
		}
		if len(moved.Buf) > 0 {
			llm.InsertBefore(edit, first, string(moved.Buf))
		}
	}
}

func patchSampling(edit *rawjson.Splice, config rawjson.Value, t *llm.Fit) {
	drop := func(name, camel, snake string) { t.RemoveRefused(edit, name, field(config, camel, snake)) }
	for param := range llm.NumParams {
		camel, snake := paramKeys(param)
		drop(param.String(), camel, snake)
	}
	drop(llm.RefusesStop, "stopSequences", "stop_sequences")
}

// patchThinking rewrites thinkingConfig only if it asks in a way that the target lacks.
func patchThinking(edit *rawjson.Splice, config rawjson.Value, want llm.ReasoningRequest, t *llm.Fit) {
	q := t.Quirks
	badBudget := field(config, "thinkingBudget", "thinking_budget").IsSet() &&
		(!q.Thinks(llm.ThinkingBudget) || want.Mode == llm.ReasoningOff && !q.AllowsEffort("none"))
	badLevel := want.Effort != "" && (!q.Thinks(llm.ThinkingLevel) || !q.AllowsEffort(want.Effort))
	if !badBudget && !badLevel && (len(q.Thinking) > 0 || !config.IsSet()) {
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

func patchSchemas(edit *rawjson.Splice, body, config rawjson.Value, n *narrower) {
	for group := range list(body.Get("tools")) {
		for tool := range list(field(group, "functionDeclarations", "function_declarations")) {
			if schema := field(tool, "parametersJsonSchema", "parameters_json_schema"); schema.IsSet() {
				var w rawjson.Writer
				writeParameters(&w, schema, n)
				edit.Remove(schema)
				edit.Remove(tool.Get("parameters"))
				edit.Append(tool, w.Buf)
			}
		}
	}
	if schema := field(config, "responseJsonSchema", "response_json_schema"); schema.IsSet() {
		var w rawjson.Writer
		n.narrow(w.Key("responseSchema"), schema)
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
