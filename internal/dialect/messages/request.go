package messages

import (
	"cmp"
	"strconv"
	"time"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

const cacheMarker = `"cache_control":{"type":"ephemeral"}`

// WriteRequest implements llm.SeatSide.
func (Dialect) WriteRequest(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	const lastResortLimit = 8192 // the API requires one
	limit := cmp.Or(t.OutputLimit(r), lastResortLimit)
	if t.Quirks.BodyVersion != "" {
		w.Lit(`{"anthropic_version":`).String(bodyVersion(t))
	} else {
		w.Lit(`{"model":`).String(t.Model)
	}
	writeTools(w, r, t)
	writeSystem(w, r, t)
	writeHistory(w, r, t)
	w.Lit(`"max_tokens":`).Int(limit)
	thinking, thinks := thinkingFor(r, t, limit)
	if thinking != nil {
		w.Lit(`"thinking":`).Raw(thinking)
	}
	writeSampling(w, r, t, thinks)
	writeOutputConfig(w, r, t)
	if r.Stream {
		w.Lit(`"stream":true`)
	}
	w.Lit(`}`)
}

func writeTools(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	if len(r.Tools) == 0 {
		return
	}
	if r.OnlySearches() {
		writeSearch(w, r.Tools[0].Search)
		return
	}
	var doc rawjson.Doc
	w.Lit(`"tools":[`)
	for i := range r.Tools {
		tool := &r.Tools[i]
		w.Lit(`{"name":`).Str(tool.Name)
		if len(tool.Description) > 0 {
			w.Lit(`"description":`).Str(tool.Description)
		}
		w.Lit(`"input_schema":`).Raw(toolSchema(&doc, tool.Schema, &t.Dropped))
		if tool.Strict {
			t.Dropped.Add("strict") // Anthropic's strict mode takes fewer keywords and tools than other vendors'
		}
		if t.Quirks.Caches() && i == len(r.Tools)-1 {
			w.Lit(cacheMarker)
		}
		w.Lit(`}`)
	}
	w.Lit(`]`)
	writeChoice(w, r)
}

// writeSearch forces no call, which the newest models refuse.
func writeSearch(w *rawjson.Writer, search *llm.WebSearch) {
	w.Lit(`"tools":[{"type":"web_search_20250305","name":"web_search"`)
	if llm.WriteList(w, "allowed_domains", search.Allowed); len(search.Allowed) == 0 { // it takes only one of the lists
		llm.WriteList(w, "blocked_domains", search.Blocked)
	}
	w.Lit(`}]`)
}

// bodyVersion is the cloud's own name for the first version of the API, or a later one that the caller asked for.
func bodyVersion(t *llm.Fit) string {
	if _, err := time.Parse(time.DateOnly, t.Version); err == nil && t.Version > "2023-06-01" {
		return t.Version
	}
	return t.Quirks.BodyVersion
}

func writeChoice(w *rawjson.Writer, r *llm.Request) {
	switch r.Choice.Mode {
	case llm.ChoiceNone:
		w.Lit(`"tool_choice":{"type":"none"}`)
		return
	case llm.ChoiceRequired:
		w.Lit(`"tool_choice":{"type":"any"`)
	case llm.ChoiceNamed:
		w.Lit(`"tool_choice":{"type":"tool","name":`).Str(r.Choice.Name)
	default:
		if r.Choice.Mode == llm.ChoiceUnset && !r.SerialCalls {
			return
		}
		w.Lit(`"tool_choice":{"type":"auto"`)
	}
	if r.SerialCalls {
		w.Lit(`"disable_parallel_tool_use":true`)
	}
	w.Lit(`}`)
}

func writeSystem(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	system := r.System
	if r.Format.Kind == llm.FormatJSON {
		t.Dropped.Add("json_mode(as an instruction)")
		system = append(system[:len(system):len(system)], llm.Part{Text: rawjson.Str("Answer with one JSON object and nothing else.")})
	}
	if len(system) > 0 {
		writeBlocks(w.Lit(`"system":`), system, t, t.Quirks.Caches())
	}
}

// writeHistory marks the last two user turns for the cache: the last writes this request's prefix, and
// the one before is where the previous request wrote. With the tools and the system prompt that makes four, the most allowed.
func writeHistory(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	markFrom := len(r.Messages)
	for i, marks := len(r.Messages)-1, 0; i >= 0 && marks < 2 && t.Quirks.Caches(); i-- {
		if r.Messages[i].Role == llm.User {
			markFrom, marks = i, marks+1
		}
	}
	w.Lit(`"messages":[`)
	for i, message := range r.Messages {
		switch {
		case message.Role == llm.Assistant:
			w.Lit(`{"role":"assistant","content":`)
		case message.Role == llm.System && systemFitsAt(r.Messages, i):
			w.Lit(`{"role":"system","content":`)
		default:
			w.Lit(`{"role":"user","content":`)
		}
		writeBlocks(w, message.Parts, t, message.Role == llm.User && i >= markFrom)
		w.Lit(`}`)
	}
	w.Lit(`]`)
}

// systemFitsAt applies Anthropic's rule: a system message follows a user turn, and is last or precedes an assistant turn.
func systemFitsAt(history []llm.Message, i int) bool {
	return i > 0 && history[i-1].Role == llm.User && (i == len(history)-1 || history[i+1].Role == llm.Assistant)
}

func writeSampling(w *rawjson.Writer, r *llm.Request, t *llm.Fit, thinks bool) {
	for param := range llm.NumParams {
		value := r.Params[param]
		if value == nil {
			continue
		}
		if thinks || param > llm.TopK {
			t.Dropped.Add(param.String()) // thinking fixes the sampling
			continue
		}
		if f, _ := strconv.ParseFloat(string(value), 64); param == llm.Temperature && f > 1 {
			t.Dropped.Add("temperature(->1)")
			value = []byte("1")
		}
		w.Key(param.String()).Raw(value)
	}
	writeStop(w, r, t)
}

func writeStop(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	if len(r.Stop) == 0 {
		return
	}
	w.Lit(`"stop_sequences":[`)
	for _, sequence := range r.Stop {
		if sequence.IsBlank() {
			t.Dropped.Add("stop(blank)") // refused by the API
			continue
		}
		w.Str(sequence)
	}
	w.Lit(`]`)
}

func writeOutputConfig(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	effort := effortFor(r, t)
	if effort == "" && r.Format.Kind != llm.FormatSchema {
		return
	}
	w.Lit(`"output_config":{`)
	if effort != "" {
		w.Lit(`"effort":`).String(effort)
	}
	if r.Format.Kind == llm.FormatSchema {
		w.Lit(`"format":{"type":"json_schema","schema":`).Raw(closedSchema(r.Format.Schema, &t.Dropped)).Lit(`}`)
	}
	w.Lit(`}`)
}
