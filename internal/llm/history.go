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

// What proxyd adds to a history that a seat would refuse, and its name among the changes.
const (
	Acknowledgement     = "I have the results." // the assistant's, between a tool's result and the user's next words
	AcknowledgementNote = "assistant_turn(added)"
	Continuation        = "Continue from where you stopped." // the user's, after a last turn of the assistant's
	ContinuationNote    = "prefill(as a request to continue)"
	SystemMark          = `[System message]\n` // escaped; it heads a system message that goes as the user's
	SystemMarkNote      = "system_message(as user text)"
)

// InsertBefore puts JSON text in front of an array's item that is an object, which other edits may still change or remove.
func InsertBefore(edit *rawjson.Splice, item rawjson.Value, text string) {
	if item.Kind() == rawjson.Object {
		edit.ReplaceStr(item.Raw()[:1], rawjson.Str(text+",{"))
	}
}

// FollowsResult reports whether the message at i, which is neither the assistant's nor a result, comes straight after a result.
func FollowsResult(history []Message, i int) bool {
	return i > 0 && history[i].Role != Assistant && !Has(history[i].Parts, Result) && Has(history[i-1].Parts, Result)
}

// EndsInPrefill reports whether a history ends in words of the assistant's.
func EndsInPrefill(history []Message) bool {
	if len(history) == 0 {
		return false
	}
	last := history[len(history)-1]
	return last.Role == Assistant && Has(last.Parts, Text) && !Has(last.Parts, Call) && !Has(last.Parts, Record)
}

// HoldsSystemInPlace reports whether removing the message at i would leave a system message between
// two of the user's, which Anthropic refuses.
func HoldsSystemInPlace(history []Message, i int) bool {
	return i > 1 && i+1 < len(history) && history[i-1].Role == System && history[i-2].Role == User && history[i+1].Role != Assistant
}
