package responses

import (
	"cmp"
	"fmt"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func writeTools(w *rawjson.Writer, r *llm.Request) {
	if len(r.Tools) == 0 {
		return
	}
	w.Lit(`"tools":[`)
	for i := range r.Tools {
		tool := &r.Tools[i]
		if tool.Search != nil {
			writeSearch(w, tool.Search)
			continue
		}
		w.Lit(`{"type":"function","name":`).Str(tool.Name)
		if len(tool.Description) > 0 {
			w.Lit(`"description":`).Str(tool.Description)
		}
		// Left unsaid, strict is on, and the model fills in every optional argument.
		w.Lit(`"parameters":`).Raw(tool.Schema).Lit(`"strict":`).Bool(tool.Strict).Lit(`}`)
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
		w.Lit(`"tool_choice":{"type":"function","name":`).Str(r.Choice.Name).Lit(`}`)
	}
	if r.SerialCalls {
		w.Lit(`"parallel_tool_calls":false`)
	}
}

func writeSearch(w *rawjson.Writer, search *llm.WebSearch) {
	if w.Lit(`{"type":`).String(webSearchTool); len(search.Allowed) > 0 {
		llm.WriteList(w.Lit(`"filters":{`), "allowed_domains", search.Allowed)
		w.Lit(`}`)
	}
	w.Lit(`}`)
}

func writeSampling(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	if limit := t.OutputLimit(r); limit > 0 {
		w.Lit(`"max_output_tokens":`).Int(legalLimit(limit, t))
	}
	for param := range llm.NumParams {
		switch value := r.Params[param]; {
		case value == nil:
		case param == llm.Temperature, param == llm.TopP:
			w.Key(param.String()).Raw(value)
		default:
			t.Dropped.Add(param.String())
		}
	}
	if len(r.Stop) > 0 {
		t.Dropped.Add("stop")
	}
}

// legalLimit raises an output limit to the least that OpenAI takes.
func legalLimit(limit int64, t *llm.Fit) int64 {
	const least = 16
	if limit < least {
		t.Dropped.Add(fmt.Sprintf("max_tokens(%d->%d)", limit, least))
	}
	return max(limit, least)
}

func writeEffort(w *rawjson.Writer, want llm.ReasoningRequest, t *llm.Fit) {
	if !t.Quirks.Thinks(llm.ThinkingEffort) {
		if want.Wanted() {
			t.Dropped.Add("effort")
		}
		return
	}
	effort := t.Effort(want.Level())
	if want.Budget > 0 && want.Mode != llm.ReasoningOff {
		t.Dropped.Add("thinking_budget")
	}
	summary := want.Visible && effort != "none"
	if effort != "" || summary {
		w.Lit(`"reasoning":{`)
		if effort != "" {
			w.Lit(`"effort":`).String(effort)
		}
		if summary {
			w.Lit(`"summary":"auto"`)
		}
		w.Lit(`}`)
	}
	if effort != "none" {
		w.Lit(`"include":["reasoning.encrypted_content"]`)
	}
}

func writeFormat(w *rawjson.Writer, format *llm.Format) {
	switch format.Kind {
	case llm.FormatJSON:
		w.Lit(`"text":{"format":{"type":"json_object"}}`)
	case llm.FormatSchema:
		w.Lit(`"text":{"format":{"type":"json_schema","name":`).Str(rawjson.Str(cmp.Or(string(format.Name), "response")))
		w.Lit(`"schema":`).Raw(format.Schema).Lit(`"strict":`).Bool(format.Strict).Lit(`}}`)
	}
}
