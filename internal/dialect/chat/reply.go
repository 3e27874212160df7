package chat

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// WriteReply implements llm.ClientSide.
func (Dialect) WriteReply(w *rawjson.Writer, head llm.Head, reply *llm.Reply) {
	has := func(kind llm.PartKind) bool {
		return slices.ContainsFunc(reply.Blocks, func(b llm.Event) bool { return b.Block == kind })
	}
	writeHead(w, head, "chat.completion")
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
	if has(llm.Call) {
		w.Lit(`"tool_calls":[`)
		for i := range reply.Blocks {
			if b := &reply.Blocks[i]; b.Block == llm.Call {
				writeCall(w.Lit(`{`), b, b.Text)
				w.Lit(`}`)
			}
		}
		w.Lit(`]`)
	}
	w.Lit(`},"logprobs":null,"finish_reason":`).String(finishReason(reply.Stop, has(llm.Call))).Lit(`}]`)
	writeUsage(w, reply.Usage)
	w.Lit(`}`)
}

// writeHead writes a reply or chunk up to its first choice.
func writeHead(w *rawjson.Writer, head llm.Head, object string) {
	w.Lit(`{"id":`).String("chatcmpl-" + head.ID).Lit(`"object":`).String(object)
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

// writeCall writes the members of a tool call.
func writeCall(w *rawjson.Writer, e *llm.Event, args rawjson.Str) {
	w.Lit(`"id":`).Str(e.Call.ID)
	if e.Form == llm.Custom {
		w.Lit(`"type":"custom","custom":{"name":`).Str(e.Call.Name).Lit(`"input":`)
	} else {
		w.Lit(`"type":"function","function":{"name":`).Str(e.Call.Name).Lit(`"arguments":`)
	}
	w.Str(args).Lit(`}`)
}

func finishReason(stop llm.Stop, hasCalls bool) string {
	switch {
	case stop == llm.StopLength || stop == llm.StopPaused: // Chat has no other word for unfinished
		return "length"
	case stop == llm.StopRefusal:
		return "content_filter"
	case hasCalls:
		return "tool_calls"
	}
	return "stop"
}

// AddBanner implements llm.ClientSide.
func (Dialect) AddBanner(edit *rawjson.Splice, reply rawjson.Value, banner rawjson.Str) {
	prependText(edit, reply.Get("choices").First().Get("message"), banner)
}

// prependText opens the content of a message or delta with text.
func prependText(edit *rawjson.Splice, message rawjson.Value, text rawjson.Str) {
	var w rawjson.Writer
	if content := message.Get("content"); content.Kind() == rawjson.Array {
		edit.Prepend(content, w.Lit(`{"type":"text","text":`).Str(text).Lit(`}`).Buf)
	} else if message.Kind() == rawjson.Object {
		edit.Set(message, "content", w.Str(text, content.Str()).Buf)
	}
}
