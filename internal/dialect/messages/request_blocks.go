package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// writeBlocks writes an array of blocks, with a cache marker on the last if marked.
func writeBlocks(w *rawjson.Writer, parts []llm.Part, t *llm.Fit, marked bool) {
	w.Lit(`[`)
	for i := range parts {
		switch part := &parts[i]; part.Kind {
		case llm.Reasoning:
			writeReasoning(w, part)
			continue
		case llm.Media:
			beginFile(w, part.File)
		case llm.Call:
			beginCall(w, part.ID, part.Name)
			t.WriteArgsObject(w, part.Args)
		case llm.Result:
			beginResult(w, part, t)
		default:
			w.Lit(`{"type":"text","text":`).Str(part.Text)
		}
		if marked && i == len(parts)-1 {
			w.Lit(cacheMarker)
		}
		w.Lit(`}`)
	}
	w.Lit(`]`)
}

// beginCall writes a tool_use block up to the value of its input.
func beginCall(w *rawjson.Writer, id, name rawjson.Str) *rawjson.Writer {
	return w.Lit(`{"type":"tool_use","id":`).Str(id).Lit(`"name":`).Str(name).Lit(`"input":`)
}

func beginResult(w *rawjson.Writer, result *llm.Part, t *llm.Fit) {
	w.Lit(`{"type":"tool_result","tool_use_id":`).Str(result.ID)
	if len(result.Content) > 0 {
		writeBlocks(w.Lit(`"content":`), result.Content, t, false)
	}
	if result.IsError && len(result.Content) == 0 {
		w.Lit(`"content":"Error"`) // an error result may not be empty
	}
	if result.IsError {
		w.Lit(`"is_error":true`)
	}
}

func beginFile(w *rawjson.Writer, file *llm.File) {
	if file.Kind.IsImage() {
		w.Lit(`{"type":"image"`)
	} else if w.Lit(`{"type":"document"`); len(file.Name) > 0 {
		w.Lit(`"title":`).Str(file.Name)
	}
	if len(file.URL) > 0 {
		w.Lit(`"source":{"type":"url","url":`).Str(file.URL).Lit(`}`)
	} else {
		w.Lit(`"source":{"type":"base64","media_type":`).Str(file.MIME).Lit(`"data":`).Str(file.Data).Lit(`}`)
	}
}
