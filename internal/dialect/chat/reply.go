package chat

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// WriteReply implements llm.ClientSide.
func (Dialect) WriteReply(w *rawjson.Writer, head llm.Head, reply *llm.Reply) {
	first := func(kind llm.PartKind) int {
		return slices.IndexFunc(reply.Blocks, func(b llm.Event) bool { return b.Block == kind })
	}
	has := func(kind llm.PartKind) bool { return first(kind) >= 0 }
	writeHead(w, head, nil, "chat.completion")
	w.Lit(`{"index":0,"message":{"role":"assistant","content":`)
	if has(llm.Call) && !has(llm.Text) {
		w.Lit(`null`)
	} else {
		writeJoined(w, reply.Blocks, llm.Text)
	}
	w.Lit(`"refusal":null`)
	if has(llm.Reasoning) {
		writeJoined(w.Lit(`"reasoning_content":`), reply.Blocks, llm.Reasoning)
		writeSignatures(w, reply.Blocks)
	}
	field := ""
	if at := first(llm.Call); at >= 0 {
		field = callsField(reply.Blocks[at].Call)
		writeCalls(w, reply.Blocks[at:])
	}
	w.Lit(`},"logprobs":null,"finish_reason":`).String(finishReason(reply.Stop, field)).Lit(`}]`)
	writeUsage(w, reply.Usage)
	w.Lit(`}`)
}

// writeHead writes a reply or chunk up to its first choice. The id is the seat's, or empty.
func writeHead(w *rawjson.Writer, head llm.Head, id rawjson.Str, object string) {
	if len(id) == 0 {
		id = rawjson.Str("chatcmpl-" + head.ID)
	}
	w.Lit(`{"id":`).Str(id).Lit(`"object":`).String(object)
	w.Lit(`"created":`).Int(head.Created).Lit(`"model":`).String(head.Model).Lit(`"choices":[`)
}

// writeJoined writes the blocks of one kind as the string that their deltas would add up to.
func writeJoined(w *rawjson.Writer, blocks []llm.Event, kind llm.PartKind) {
	w.BeginStr()
	for i := range blocks {
		if blocks[i].Block == kind {
			w.Piece(blocks[i].Text)
		}
	}
	w.EndStr()
}

func writeSignatures(w *rawjson.Writer, blocks []llm.Event) {
	var s signatures
	hasContent := false
	w.Lit(`"reasoning_details":[`)
	for i := range blocks {
		switch b := &blocks[i]; {
		case b.Block == llm.Call:
			s.write(w, b.Call.ID)
			hasContent = true
		case b.Block == llm.Text:
			s.write(w, nil)
			hasContent = true
		case len(b.Signature) > 0:
			s.waiting = append(s.waiting, b.Signature)
		}
	}
	s.write(w, lastPlace(hasContent))
	w.Lit(`]`)
}

// callsField names where a message holds its calls, which is also its finish_reason. A client that
// declared the old functions reads only the old field.
func callsField(call *llm.CallHead) string {
	if call.Sole {
		return "function_call"
	}
	return "tool_calls"
}

// writeCalls writes the calls among the blocks, the first of which is one.
func writeCalls(w *rawjson.Writer, blocks []llm.Event) {
	if first := &blocks[0]; first.Call.Sole {
		writeSoleCall(w, first.Call, first.Text)
		return
	}
	w.Lit(`"tool_calls":[`)
	for i := range blocks {
		if b := &blocks[i]; b.Block == llm.Call {
			writeCall(w.Lit(`{`), b, b.Text)
			w.Lit(`}`)
		}
	}
	w.Lit(`]`)
}

func writeSoleCall(w *rawjson.Writer, call *llm.CallHead, args rawjson.Str) {
	w.Lit(`"function_call":{"name":`).Str(call.Name).Lit(`"arguments":`).Str(args).Lit(`}`)
}

// writeCall writes the members of a tool call.
func writeCall(w *rawjson.Writer, e *llm.Event, args rawjson.Str) {
	w.Lit(`"id":`).Str(e.Call.ID)
	if e.Form == llm.Custom {
		w.Lit(`"type":"custom","custom":{"name":`).Str(e.Call.Name).Lit(`"input":`)
	} else {
		w.Lit(`"type":"function","function":{"name":`).Str(e.Call.Name).Lit(`"arguments":`)
	}
	if w.Str(args).Lit(`}`); len(e.Call.Native) > 0 {
		w.Raw(sse.OneLine(e.Call.Native))
	}
}

// finishReason takes the callsField of a reply that made calls, or "".
func finishReason(stop llm.Stop, field string) string {
	switch {
	case stop == llm.StopLength || stop == llm.StopPaused: // Chat has no other word for unfinished
		return "length"
	case stop == llm.StopRefusal:
		return "content_filter"
	case field != "":
		return field
	}
	return "stop"
}
