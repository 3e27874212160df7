package responses

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteRequest writes a translated request. The seat is asked to store nothing, so reasoning travels encrypted.
func (Dialect) WriteRequest(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	w.Lit(`{"model":`).String(t.Model)
	if len(r.System) > 0 {
		llm.WriteText(w.Lit(`"instructions":`), r.System)
	}
	w.Lit(`"input":[`)
	for i := range r.Messages {
		writeMessage(w, &r.Messages[i], t)
	}
	w.Lit(`]`)
	writeTools(w, r)
	writeSampling(w, r, t)
	want := r.Reasoning
	if level := want.Level(); r.OnlySearches() && (level == "none" || level == "minimal") && slices.Contains(t.Quirks.Efforts, "minimal") {
		want = llm.ReasoningRequest{Mode: llm.ReasoningOn, Effort: "low"} // OpenAI does not search at minimal effort
		t.Dropped.Add("effort(" + level + "->low)")
	}
	writeEffort(w, want, t)
	writeFormat(w, &r.Format)
	llm.WriteCacheHints(w, r, t)
	w.Lit(`"store":false,"stream":`).Bool(r.Stream).Lit(`}`)
}

// writeMessage writes one message as items: one for each run of text and files, and one for every other part.
func writeMessage(w *rawjson.Writer, m *llm.Message, t *llm.Fit) {
	parts := m.Parts
	for len(parts) > 0 && parts[len(parts)-1].Kind == llm.Reasoning {
		t.Dropped.Add("reasoning") // OpenAI refuses reasoning that leads to nothing
		parts = parts[:len(parts)-1]
	}
	for len(parts) > 0 {
		n := 1
		switch p := &parts[0]; p.Kind {
		case llm.Reasoning:
			writeReasoning(w, p, t)
		case llm.Call:
			w.Lit(`{"type":"function_call","call_id":`).Str(p.ID).Lit(`"name":`).Str(p.Name)
			t.WriteArgsString(w.Lit(`"arguments":`), p.Args).Lit(`}`)
		case llm.Result:
			writeResult(w, p, t)
		case llm.Media:
			// Only the user's messages may hold files.
			if m.Role != llm.User {
				t.Dropped.Add("file_role(->user)")
				writeMessageItem(w, llm.User, parts[:1])
				break
			}
			fallthrough
		default:
			for n < len(parts) && (parts[n].Kind == llm.Text || parts[n].Kind == llm.Media && m.Role == llm.User) {
				n++
			}
			writeMessageItem(w, m.Role, parts[:n])
		}
		parts = parts[n:]
	}
}

func writeMessageItem(w *rawjson.Writer, role llm.Role, parts []llm.Part) {
	textType := `{"type":"input_text","text":`
	switch role {
	case llm.User:
		w.Lit(`{"type":"message","role":"user","content":`)
	case llm.System:
		w.Lit(`{"type":"message","role":"system","content":`)
	case llm.Assistant:
		w.Lit(`{"type":"message","role":"assistant","content":`)
		textType = `{"type":"output_text","text":`
	}
	writeContent(w, textType, parts)
	w.Lit(`}`)
}

func writeContent(w *rawjson.Writer, textType string, parts []llm.Part) {
	w.Lit(`[`)
	for i := range parts {
		if p := &parts[i]; p.Kind == llm.Media {
			writeFile(w, p.File)
		} else {
			w.Lit(textType).Str(p.Text).Lit(`}`)
		}
	}
	w.Lit(`]`)
}

func writeFile(w *rawjson.Writer, file *llm.File) {
	switch {
	case file.Kind.IsImage():
		w.Lit(`{"type":"input_image","detail":"auto","image_url":`)
	case len(file.URL) > 0:
		w.Lit(`{"type":"input_file","file_url":`)
	default:
		unnamed := "file" // inline data must have a name
		if file.Kind == llm.Document {
			unnamed = "document.pdf"
		}
		w.Lit(`{"type":"input_file","filename":`).Str(rawjson.Str(cmp.Or(string(file.Name), unnamed))).Lit(`"file_data":`)
	}
	file.WriteURL(w).Lit(`}`)
}

func writeResult(w *rawjson.Writer, p *llm.Part, t *llm.Fit) {
	if p.IsError {
		t.Dropped.Add("is_error")
	}
	w.Lit(`{"type":"function_call_output","call_id":`).Str(p.ID).Lit(`"output":`)
	if llm.Has(p.Content, llm.Media) {
		writeContent(w, `{"type":"input_text","text":`, p.Content)
	} else {
		llm.WriteText(w, p.Content)
	}
	w.Lit(`}`)
}
