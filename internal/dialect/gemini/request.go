package gemini

import (
	"strconv"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteRequest writes a translated request.
func (Dialect) WriteRequest(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	w.Lit(`{`)
	if len(r.System) > 0 {
		w.Lit(`"systemInstruction":{"parts":[`)
		for i := range r.System {
			writeContentPart(w, &r.System[i], nil)
		}
		w.Lit(`]}`)
	}
	w.Lit(`"contents":[`)
	h := history{w: w, t: t}
	for i := range r.Messages {
		h.message(&r.Messages[i])
	}
	w.Lit(`]`)
	n := newNarrower(&t.Dropped)
	writeTools(w, r, t, n)
	writeGenerationConfig(w, r, t, n)
	w.Lit(`}`)
}

func writeTools(w *rawjson.Writer, r *llm.Request, t *llm.Fit, n *narrower) {
	if len(r.Tools) == 0 {
		return
	}
	if r.OnlySearches() {
		w.Lit(`"tools":[{"googleSearch":{}}]`)
		return
	}
	var doc rawjson.Doc
	w.Lit(`"tools":[{"functionDeclarations":[`)
	for i := range r.Tools {
		tool := &r.Tools[i]
		w.Lit(`{"name":`).Str(tool.Name)
		if len(tool.Description) > 0 {
			w.Lit(`"description":`).Str(tool.Description)
		}
		if wantsSubset(t) {
			schema, _ := doc.Parse(tool.Schema) // it was parsed once already
			writeParameters(w, schema, n)
		} else {
			w.Lit(`"parametersJsonSchema":`).Raw(tool.Schema)
		}
		w.Lit(`}`)
		if tool.Strict {
			t.Dropped.Add("strict")
		}
	}
	w.Lit(`]}]`)
	if r.SerialCalls {
		t.Dropped.Add(llm.RefusesSerialCalls)
	}
	if r.Choice.Mode == llm.ChoiceUnset {
		return
	}
	mode := [...]string{llm.ChoiceAuto: "AUTO", llm.ChoiceNone: "NONE", llm.ChoiceRequired: "ANY", llm.ChoiceNamed: "ANY"}[r.Choice.Mode]
	w.Lit(`"toolConfig":{"functionCallingConfig":{"mode":`).String(mode)
	if r.Choice.Mode == llm.ChoiceNamed {
		w.Lit(`"allowedFunctionNames":[`).Str(r.Choice.Name).Lit(`]`)
	}
	w.Lit(`}}`)
}

func wantsSubset(t *llm.Fit) bool { return t.Quirks.SchemaField == "parameters" }

// writeParameters writes nothing for a tool without arguments, since Google refuses an object with no properties.
func writeParameters(w *rawjson.Writer, schema rawjson.Value, n *narrower) {
	start := len(w.Buf)
	w.Lit(`"parameters":`)
	value := len(w.Buf)
	n.narrow(w, schema)
	switch string(w.Buf[value:]) {
	case `{}`, `{"type":"OBJECT"}`, `{"type":"OBJECT","properties":{}}`, `{"properties":{},"type":"OBJECT"}`,
		`{"type":"OBJECT","properties":{},"required":[]}`:
		w.Buf = w.Buf[:start]
	}
}

func writeGenerationConfig(w *rawjson.Writer, r *llm.Request, t *llm.Fit, n *narrower) {
	w.Lit(`"generationConfig":{`)
	if limit := t.OutputLimit(r); limit > 0 {
		w.Lit(`"maxOutputTokens":`).Int(limit)
	}
	for param := range llm.NumParams {
		if key, _ := paramKeys(param); r.Params[param] != nil && fits(param, r.Params[param], t) {
			w.Key(key).Raw(r.Params[param])
		}
	}
	writeStops(w, r.Stop, t)
	if r.Format.Kind != llm.FormatText {
		w.Lit(`"responseMimeType":"application/json"`)
	}
	if schema := r.Format.Schema; r.Format.Kind == llm.FormatSchema && len(schema) > 0 {
		if wantsSubset(t) {
			root, _ := new(rawjson.Doc).Parse(schema) // it was parsed once already
			n.narrow(w.Key("responseSchema"), root)
		} else {
			w.Key("responseJsonSchema").Raw(schema)
		}
	}
	if config := thinkingConfig(r.Reasoning, t); config != nil {
		w.Key("thinkingConfig").Raw(config)
	}
	w.Lit(`}`)
}

// fits reports whether Google takes the value, and notes it if not: its seeds have only 32 bits.
func fits(param llm.Param, value []byte, t *llm.Fit) bool {
	if param != llm.Seed {
		return true
	}
	_, err := strconv.ParseInt(string(value), 10, 32)
	if err != nil {
		t.Dropped.Add(param.String())
	}
	return err == nil
}

func writeStops(w *rawjson.Writer, stops []rawjson.Str, t *llm.Fit) {
	const most = 5
	if len(stops) > most {
		t.Dropped.Add("stop(" + strconv.Itoa(len(stops)) + "->5)")
		stops = stops[:most]
	}
	llm.WriteList(w, "stopSequences", stops)
}
