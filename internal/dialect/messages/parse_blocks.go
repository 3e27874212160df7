package messages

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// parseContent reads a string or an array of blocks.
func parseContent(r *llm.Request, content rawjson.Value) []llm.Part {
	return appendContent(r, r.NewParts(countOf(content)), content)
}

// appendInner appends the content of a block to the parts that hold the block.
func appendInner(r *llm.Request, parts []llm.Part, content rawjson.Value) []llm.Part {
	if !r.TakeParts(2 * countOf(content)) { // the parts had no room for these, and grow
		return parts
	}
	return appendContent(r, parts, content)
}

func countOf(content rawjson.Value) int {
	if content.Kind() == rawjson.String {
		return 1
	}
	return content.Len()
}

func appendContent(r *llm.Request, parts []llm.Part, content rawjson.Value) []llm.Part {
	if content.Kind() == rawjson.String {
		return append(parts, llm.Part{Text: content.Str(), Src: content})
	}
	for block := range r.Each(content) {
		parts = appendBlock(r, parts, block)
	}
	return parts
}

func appendBlock(r *llm.Request, parts []llm.Part, block rawjson.Value) []llm.Part {
	if block.Get("cache_control").IsSet() {
		r.Extras.Add("cache_control")
	}
	kind := block.Get("type")
	part := llm.Part{Kind: llm.Opaque, Name: kind.Str()}
	switch word := kind.Word(); string(word) {
	case "text":
		part = llm.Part{Text: block.Get("text").Str()}
		if block.Get("citations").First().IsSet() {
			r.Extras.Add("citations")
		}
	case "tool_use":
		part = llm.Part{Kind: llm.Call, ID: block.Get("id").Str(), Name: block.Get("name").Str(), Args: block.Get("input").Raw()}
	case "tool_result":
		part = parseResult(r, block)
	case "thinking":
		part = llm.Part{Kind: llm.Reasoning, Text: block.Get("thinking").Str(), Signature: block.Get("signature").Str()}
	case "redacted_thinking":
		part = llm.Part{Kind: llm.Reasoning, Signature: block.Get("data").Str()}
	case "image":
		part = parseSource(r, block, llm.ImageURL)
	case "document":
		return appendDocument(r, parts, block)
	case "search_result":
		return appendInner(r, appendLabels(r, parts, block, "title", "source"), block.Get("content"))
	case "tool_reference":
		part = available(block.Get("tool_name").Str())
	case "tool_addition", "tool_removal":
		part = parseToolChange(r, block)
	case "compaction":
		for change := range r.Each(block.Get("tool_changes")) {
			parseToolChange(r, change)
		}
	case "server_tool_use", "mcp_tool_use", "mcp_tool_listing", "fallback":
		part.Kind = llm.Record
	default:
		if bytes.HasSuffix(word, []byte("_tool_result")) {
			part.Kind = llm.Record
		}
	}
	part.Src = block
	return append(parts, part)
}

func parseResult(r *llm.Request, block rawjson.Value) llm.Part {
	if block.Get("status").Is("running") {
		r.Native.Add("running tool_result")
	}
	content := block.Get("content")
	part := llm.Part{Kind: llm.Result, ID: block.Get("tool_use_id").Str(), IsError: block.Get("is_error").True(), Content: parseContent(r, content)}
	if content.IsSet() && !isContent(content) {
		r.Native.Add("tool_result")
	}
	return part
}

// parseSource reads an image or a PDF. One held by Anthropic's Files API is out of any other seat's reach.
func parseSource(r *llm.Request, block rawjson.Value, linked llm.MediaKind) llm.Part {
	var file *llm.File
	switch source := block.Get("source"); string(source.Get("type").Word()) {
	case "base64":
		file = llm.InlineFile(source.Get("media_type").Str(), source.Get("data").Str())
	case "url":
		file = llm.LinkedFile(linked, source.Get("url").Str())
	default:
		file = &llm.File{Kind: llm.OtherFile}
		if linked.IsImage() {
			file.Kind = llm.Image
		} else {
			r.ByReference = true
		}
		return llm.Part{Kind: llm.Opaque, Name: rawjson.Str("file_id"), File: file}
	}
	file.Name = block.Get("title").Str()
	return r.Attach(file)
}

func appendDocument(r *llm.Request, parts []llm.Part, block rawjson.Value) []llm.Part {
	if block.Get("citations").Get("enabled").True() {
		r.Extras.Add("citations")
	}
	switch source := block.Get("source"); string(source.Get("type").Word()) {
	case "text":
		return append(appendLabels(r, parts, block, "title", "context"), llm.Part{Text: source.Get("data").Str()})
	case "content":
		return appendInner(r, appendLabels(r, parts, block, "title", "context"), source.Get("content"))
	}
	return append(appendLabels(r, parts, block, "context"), parseSource(r, block, llm.DocumentURL))
}

// appendLabels turns the fields that describe a block into text, for seats that have no such block.
func appendLabels(r *llm.Request, parts []llm.Part, block rawjson.Value, keys ...string) []llm.Part {
	for _, key := range keys {
		if value := block.Get(key).Str(); len(value) > 0 && r.TakeParts(2) {
			parts = append(parts, llm.Part{Text: append(rawjson.Str(key+": "), value...)})
		}
	}
	return parts
}
