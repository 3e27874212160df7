package chat

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func parseMessages(r *llm.Request) error {
	messages := r.Root.Get("messages")
	if messages.Kind() != rawjson.Array {
		return llm.Invalid("messages is required, and must be an array")
	}
	for m := range r.Each(messages) {
		if m.Kind() != rawjson.Object {
			return llm.Invalid("messages[%d] must be an object", len(r.Messages))
		}
		// Some chat templates take tools from a message.
		if err := addTools(r, m.Get("tools")); err != nil {
			return err
		}
		r.Messages = append(r.Messages, parseMessage(r, m))
	}
	return nil
}

func parseMessage(r *llm.Request, m rawjson.Value) llm.Message {
	message, content := llm.Message{Role: llm.User, Src: m}, m.Get("content")
	switch string(m.Get("role").Word()) {
	case "system", "developer":
		message.Role = llm.System
		fallthrough
	case "user":
		message.Parts = appendContent(r, r.NewParts(max(content.Len(), 1)), content)
		noteExtras(r, m, "role", "content", "tools")
	case "assistant":
		message.Role, message.Parts = llm.Assistant, assistantParts(r, m, content)
		noteExtras(r, m, "role", "content", "tool_calls", "function_call", "refusal", "audio", "reasoning_content", "reasoning", "reasoning_details")
	case "tool", "function":
		message.Parts = append(r.NewParts(1), llm.Part{
			Kind: llm.Result, ID: m.Get("tool_call_id").Str(), Name: m.Get("name").Str(), Src: m,
			Content: appendContent(r, r.NewParts(max(content.Len(), 1)), content),
		})
		noteExtras(r, m, "role", "content", "tool_call_id", "name")
	default:
		message.Parts = append(r.NewParts(1), opaque("role", m))
	}
	return message
}

func assistantParts(r *llm.Request, m, content rawjson.Value) []llm.Part {
	calls, details := m.Get("tool_calls"), m.Get("reasoning_details")
	parts := r.NewParts(max(details.Len(), 1) + max(content.Len(), 1) + calls.Len())
	if !r.TakeParts(details.Len()) { // appendReasoning may hold each a second time, until its place comes
		return nil
	}
	parts, later := appendReasoning(parts, reasoningText(m), details, calls)
	parts = appendContent(r, parts, content)
	if refusal := m.Get("refusal"); len(refusal.Str()) > 0 {
		parts = append(parts, llm.Part{Kind: llm.Text, Text: refusal.Str(), Src: refusal})
	}
	if audio := m.Get("audio"); audio.IsSet() {
		parts, r.ByReference = append(parts, opaque("audio", audio)), true
	}
	if calls.IsSet() && calls.Kind() != rawjson.Array {
		parts = append(parts, opaque("tool_calls", calls))
	}
	for call := range r.Each(calls) {
		part := callPart(call)
		parts = append(append(parts, later.take(part.ID)...), part)
	}
	if old := m.Get("function_call"); old.IsSet() {
		parts = append(parts, functionCall(nil, old, old))
	}
	return append(parts, later.take(rawjson.Str(afterContent))...)
}

func callPart(call rawjson.Value) llm.Part {
	id, custom := call.Get("id").Str(), call.Get("custom")
	if name := custom.Get("name").Str(); len(name) > 0 {
		return llm.Part{Kind: llm.Call, Form: llm.Custom, ID: id, Name: name, Args: custom.Get("input").Raw(), Src: call}
	}
	return functionCall(id, call.Get("function"), call)
}

func functionCall(id rawjson.Str, function, src rawjson.Value) llm.Part {
	name := function.Get("name").Str()
	if len(name) == 0 {
		return opaque("tool_call", src)
	}
	return llm.Part{Kind: llm.Call, ID: id, Name: name, Args: function.Get("arguments").Raw(), Src: src}
}

func appendContent(r *llm.Request, parts []llm.Part, content rawjson.Value) []llm.Part {
	switch {
	case isEmpty(content):
		return parts
	case content.Kind() == rawjson.String:
		return append(parts, llm.Part{Kind: llm.Text, Text: content.Str(), Src: content})
	case content.Kind() != rawjson.Array:
		return append(parts, opaque("content", content))
	}
	for item := range r.Each(content) {
		parts = append(parts, contentPart(r, item))
	}
	if content.Len() == 1 && len(parts) > 0 {
		parts[len(parts)-1].Src = content // servers refuse an empty array
	}
	return parts
}

func contentPart(r *llm.Request, item rawjson.Value) llm.Part {
	kind := item.Get("type")
	var file *llm.File
	switch string(kind.Word()) {
	case "text", "refusal":
		if text := item.Get("text"); text.Kind() == rawjson.String {
			noteExtras(r, item, "type", "text")
			return llm.Part{Kind: llm.Text, Text: text.Str(), Src: item}
		}
		if text := item.Get("refusal"); text.Kind() == rawjson.String {
			return llm.Part{Kind: llm.Text, Text: text.Str(), Src: item}
		}
	case "thinking": // Mistral's
		return llm.Part{Kind: llm.Reasoning, Text: thinkingText(item.Get("thinking")), Signature: item.Get("signature").Str(), Src: item}
	case "image_url":
		file = linkedFile(r, llm.ImageURL, item.Get("image_url"))
	case "video_url":
		file = linkedFile(r, llm.Video, item.Get("video_url"))
	case "input_audio":
		file = audioFile(item.Get("input_audio"))
	case "file":
		file = attachedFile(item.Get("file"))
		r.ByReference = r.ByReference || file == nil
	case "":
		return opaque("content", item)
	}
	if file == nil {
		return llm.Part{Kind: llm.Opaque, Name: kind.Str(), Src: item}
	}
	noteExtras(r, item, "type", "image_url", "video_url", "input_audio", "file")
	part := r.Attach(file)
	part.Src = item
	return part
}

// thinkingText reads a string, or a list of text parts.
func thinkingText(thinking rawjson.Value) rawjson.Str {
	text := thinking.Str()
	for piece := range thinking.Items() {
		text = append(text, piece.Get("text").Str()...)
	}
	return text
}

func linkedFile(r *llm.Request, kind llm.MediaKind, link rawjson.Value) *llm.File {
	url := firstText(link.Get("url"), link).Str()
	if len(url) == 0 {
		return nil
	}
	noteExtras(r, link, "url")
	return llm.LinkedFile(kind, url)
}

func audioFile(audio rawjson.Value) *llm.File {
	data, format := audio.Get("data").Str(), audio.Get("format").Str()
	if len(data) == 0 || len(format) == 0 {
		return nil
	}
	if format.Is("mp3") {
		format = rawjson.Str("mpeg")
	}
	return llm.InlineFile(append(rawjson.Str("audio/"), format...), data)
}

// attachedFile returns nil for a file that only its vendor holds.
func attachedFile(v rawjson.Value) *llm.File {
	const longestScheme = 16
	data := v.Get("file_data").Str()
	if len(data) == 0 {
		return nil
	}
	file := llm.InlineFile(rawjson.Str("application/pdf"), data)
	if bytes.IndexByte(data[:min(len(data), longestScheme)], ':') >= 0 {
		file = llm.LinkedFile(llm.DocumentURL, data)
	}
	file.Name = v.Get("filename").Str()
	return file
}

func opaque(name string, src rawjson.Value) llm.Part {
	return llm.Part{Kind: llm.Opaque, Name: rawjson.Str(name), Src: src}
}
