package chat

import (
	"cmp"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

const maxStops = 4

// WriteRequest implements llm.SeatSide.
func (Dialect) WriteRequest(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	w.Lit(`{"model":`).String(t.Model)
	writeMessages(w, r, t)
	writeTools(w, r)
	if limit := t.OutputLimit(r); limit > 0 {
		w.Key(limitField(t.Quirks)).Int(limit)
	}
	for p := range llm.NumParams {
		if r.Params[p] != nil {
			w.Key(p.String()).Raw(r.Params[p])
		}
	}
	writeStop(w, r.Stop, t)
	writeReasoning(w, r, t)
	writeFormat(w, &r.Format)
	llm.WriteCacheHints(w, r, t)
	if r.Stream {
		w.Lit(`"stream":true`)
		if !t.Quirks.Refused(llm.RefusesUsageRequest) {
			w.Lit(`"stream_options":{"include_usage":true}`)
		}
	}
	w.Lit(`}`)
}

func limitField(q *llm.Quirks) string { return cmp.Or(q.MaxTokensField, "max_tokens") }

func writeTools(w *rawjson.Writer, r *llm.Request) {
	if len(r.Tools) == 0 {
		return
	}
	if r.OnlySearches() { // OpenRouter's, which searches for every request that names it
		search := r.Tools[0].Search
		llm.WriteList(w.Lit(`"plugins":[{"id":"web"`), "include_domains", search.Allowed)
		llm.WriteList(w, "exclude_domains", search.Blocked)
		w.Lit(`}]`)
		return
	}
	w.Lit(`"tools":[`)
	for i := range r.Tools {
		tool := &r.Tools[i]
		w.Lit(`{"type":"function","function":{"name":`).Str(tool.Name)
		if len(tool.Description) > 0 {
			w.Lit(`"description":`).Str(tool.Description)
		}
		w.Lit(`"parameters":`).Raw(tool.Schema)
		if tool.Strict {
			w.Lit(`"strict":true`)
		}
		w.Lit(`}}`)
	}
	w.Lit(`]`)
	switch r.Choice.Mode {
	case llm.ChoiceAuto:
		w.Lit(`"tool_choice":"auto"`)
	case llm.ChoiceNone:
		w.Lit(`"tool_choice":"none"`)
	case llm.ChoiceRequired:
		w.Lit(`"tool_choice":"required"`)
	case llm.ChoiceNamed:
		w.Lit(`"tool_choice":{"type":"function","function":{"name":`).Str(r.Choice.Name).Lit(`}}`)
	}
	if r.SerialCalls {
		w.Lit(`"parallel_tool_calls":false`)
	}
}

func writeStop(w *rawjson.Writer, stops []rawjson.Str, t *llm.Fit) {
	if len(stops) > maxStops {
		stops = stops[:maxStops]
		t.Dropped.Add("stop(over 4)")
	}
	llm.WriteList(w, "stop", stops)
}

func writeFormat(w *rawjson.Writer, f *llm.Format) {
	switch f.Kind {
	case llm.FormatJSON:
		w.Lit(`"response_format":{"type":"json_object"}`)
	case llm.FormatSchema:
		w.Lit(`"response_format":{"type":"json_schema","json_schema":{"name":`).Str(orElse(f.Name, "response"))
		w.Lit(`"schema":`).Raw(f.Schema)
		if f.Strict {
			w.Lit(`"strict":true`)
		}
		w.Lit(`}}`)
	}
}

func orElse(s rawjson.Str, fallback string) rawjson.Str {
	if len(s) == 0 {
		return rawjson.Str(fallback)
	}
	return s
}
