package llm

import "proxyd/internal/rawjson"

// WriteText writes the Text parts among parts as one string, with a blank line between them.
func WriteText(w *rawjson.Writer, parts []Part) *rawjson.Writer {
	w.BeginStr()
	first := true
	for i := range parts {
		if parts[i].Kind != Text {
			continue
		}
		if !first {
			w.Piece(rawjson.Str(`\n\n`))
		}
		w.Piece(parts[i].Text)
		first = false
	}
	return w.EndStr()
}

// Has reports whether any of the parts is of the kind.
func Has(parts []Part, kind PartKind) bool {
	for i := range parts {
		if parts[i].Kind == kind {
			return true
		}
	}
	return false
}

// NoAnswer stands in for an assistant's message that has nothing left in it and cannot be removed.
const NoAnswer = "(no answer)"

// HoldsSystemInPlace reports whether removing the message at i would leave a system message between
// two of the user's, which Anthropic refuses.
func HoldsSystemInPlace(history []Message, i int) bool {
	return i > 1 && i+1 < len(history) && history[i-1].Role == System && history[i-2].Role == User && history[i+1].Role != Assistant
}
