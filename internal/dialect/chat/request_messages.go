package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

const (
	acknowledgement = `{"role":"assistant","content":"` + llm.Acknowledgement + `"}`
	// What Google documents for a turn's first call when its own signature is not at hand.
	placeholderSignature = `"extra_content":{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

func writeMessages(w *rawjson.Writer, r *llm.Request, t *llm.Fit) {
	w.Lit(`"messages":[`)
	// Only a user message can hold files, so the others' wait for the next one.
	waiting := writeSystem(w, r.System, nil)
	for i := range r.Messages {
		switch m := &r.Messages[i]; m.Role {
		case llm.System:
			waiting = writeSystem(w, m.Parts, waiting)
		case llm.Assistant:
			writeAssistant(w, m.Parts, t)
			waiting = appendFiles(waiting, m.Parts, rawjson.Str("the assistant"))
		case llm.User:
			writeUser(w, m.Parts, waiting, t)
			waiting = nil
		}
	}
	writeUser(w, nil, waiting, t)
	w.Lit(`]`)
}

// appendFiles appends each file among parts, after a label that says where it came from.
func appendFiles(files, parts []llm.Part, source ...rawjson.Str) []llm.Part {
	for i := range parts {
		if parts[i].Kind != llm.Media {
			continue
		}
		label := rawjson.Str("Attachment from ")
		for _, piece := range source {
			label = append(label, piece...)
		}
		files = append(files, llm.Part{Kind: llm.Text, Text: append(label, ':')}, parts[i])
	}
	return files
}

func writeSystem(w *rawjson.Writer, parts, waiting []llm.Part) []llm.Part {
	if llm.Has(parts, llm.Text) {
		llm.WriteText(w.Lit(`{"role":"system","content":`), parts).Lit(`}`)
	}
	return appendFiles(waiting, parts, rawjson.Str("the system prompt"))
}

// writeUser writes a turn's tool messages, and then one user message with the waiting files, theirs, and the rest of the turn.
func writeUser(w *rawjson.Writer, parts, files []llm.Part, t *llm.Fit) {
	answered := llm.Has(parts, llm.Result)
	for ; len(parts) > 0 && parts[0].Kind == llm.Result; parts = parts[1:] {
		result := &parts[0]
		writeResult(w, result)
		files = appendFiles(files, result.Content, rawjson.Str("tool call "), result.ID, rawjson.Str(" ("), result.Name, rawjson.Str(")"))
	}
	if answered && len(files) > 0 && t.Quirks.Refused(llm.RefusesUserAfterTool) {
		w.Lit(acknowledgement)
		t.Dropped.Add(llm.AcknowledgementNote)
	}
	switch {
	case len(files) > 0 || llm.Has(parts, llm.Media):
		w.Lit(`{"role":"user","content":[`)
		writeParts(w, files)
		writeParts(w, parts)
		w.Lit(`]}`)
	case llm.Has(parts, llm.Text):
		llm.WriteText(w.Lit(`{"role":"user","content":`), parts).Lit(`}`)
	}
}

func writeResult(w *rawjson.Writer, result *llm.Part) {
	w.Lit(`{"role":"tool","tool_call_id":`).Str(result.ID).Lit(`"content":`).BeginStr()
	if result.IsError {
		w.Piece(rawjson.Str("Error: "))
	}
	writePieces(w, result.Content, llm.Text)
	if !llm.Has(result.Content, llm.Text) && llm.Has(result.Content, llm.Media) {
		w.Piece(rawjson.Str("The result is attached to the next user message."))
	}
	w.EndStr().Lit(`}`)
}

// writePieces adds the text of the parts of one kind to the open string, with a blank line between them.
func writePieces(w *rawjson.Writer, parts []llm.Part, kind llm.PartKind) {
	gap := ""
	for i := range parts {
		if p := &parts[i]; p.Kind == kind && len(p.Text) > 0 {
			w.Piece(rawjson.Str(gap)).Piece(p.Text)
			gap = `\n\n`
		}
	}
}

func writeParts(w *rawjson.Writer, parts []llm.Part) {
	for i := range parts {
		switch p := &parts[i]; p.Kind {
		case llm.Text:
			w.Lit(`{"type":"text","text":`).Str(p.Text).Lit(`}`)
		case llm.Media:
			writeFile(w, p.File)
		}
	}
}

func writeFile(w *rawjson.Writer, f *llm.File) {
	switch {
	case f.Kind.IsImage():
		f.WriteURL(w.Lit(`{"type":"image_url","image_url":{"url":`))
	case f.Kind == llm.Video:
		f.WriteURL(w.Lit(`{"type":"video_url","video_url":{"url":`))
	case f.Kind == llm.Audio && len(f.URL) == 0:
		w.Lit(`{"type":"input_audio","input_audio":{"data":`).Str(f.Data).Lit(`"format":`).Str(audioFormat(f.MIME))
	case f.Kind == llm.Document || f.Kind == llm.DocumentURL:
		f.WriteURL(w.Lit(`{"type":"file","file":{"filename":`).Str(orElse(f.Name, "document.pdf")).Lit(`"file_data":`))
	default:
		f.WriteURL(w.Lit(`{"type":"file","file":{"filename":`).Str(orElse(f.Name, "file")).Lit(`"file_data":`))
	}
	w.Lit(`}}`)
}

func audioFormat(mime rawjson.Str) rawjson.Str {
	format, _ := mime.CutPrefix("audio/")
	switch string(format) {
	case "mpeg":
		return rawjson.Str("mp3")
	case "x-wav", "wave":
		return rawjson.Str("wav")
	}
	return format
}

func writeAssistant(w *rawjson.Writer, parts []llm.Part, t *llm.Fit) {
	q, hasCalls := t.Quirks, llm.Has(parts, llm.Call)
	w.Lit(`{"role":"assistant","content":`)
	if hasCalls && !llm.Has(parts, llm.Text) {
		w.Lit(`null`)
	} else {
		llm.WriteText(w, parts)
	}
	if q.ReasoningReplay != "" {
		writePieces(w.Key(q.ReasoningReplay).BeginStr(), parts, llm.Reasoning)
		w.EndStr()
	}
	var signed details
	for i := range parts {
		signed.addProof(parts[i].Proof)
	}
	if len(signed.items) > 0 {
		signed.write(w)
	}
	if hasCalls {
		w.Lit(`"tool_calls":[`)
		unsigned := q.Refused(llm.RefusesUnsignedCall)
		for i := range parts {
			if p := &parts[i]; p.Kind == llm.Call {
				w.Lit(`{"id":`).Str(p.ID).Lit(`"type":"function","function":{"name":`).Str(p.Name)
				t.WriteArgsString(w.Lit(`"arguments":`), p.Args).Lit(`}`)
				if unsigned {
					w.Lit(placeholderSignature)
					unsigned = false
				}
				w.Lit(`}`)
			}
		}
		w.Lit(`]`)
	}
	w.Lit(`}`)
}
