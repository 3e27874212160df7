package responses

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

func parseInput(r *llm.Request, input rawjson.Value) error {
	switch {
	case input.Kind() == rawjson.String:
		r.Messages = append(r.Messages, llm.Message{Role: llm.User, Parts: parseContent(r, input), Src: input})
		return nil
	case input.Kind() != rawjson.Array && (input.IsSet() || r.Stateful == ""):
		return llm.Invalid("input is required, and must be a string or an array of items")
	}
	declared, index := len(r.Tools), 0
	for item := range r.Each(input) {
		if tools := item.Get("tools"); tools.IsSet() && tools.Kind() != rawjson.Array {
			return llm.Invalid("input[%d].tools must be an array", index)
		}
		parseItem(r, item)
		index++
	}
	if len(r.Tools) > declared && r.SizeError() == nil {
		mergeTools(r)
	}
	return nil
}

func parseItem(r *llm.Request, item rawjson.Value) {
	kind := item.Get("type")
	found := len(r.Tools)
	// Whatever item lists tools may offer them to the model, but for a hosted server's list of its own.
	if !kind.Is("mcp_list_tools") {
		declareTools(r, item.Get("tools"))
	}
	message := llm.Message{Src: item}
	switch role, hasRole := parseRole(item.Get("role")); {
	case kind.Is("additional_tools"):
		return
	case kind.Is("configuration_update"):
		parseConfiguration(r, item)
		return
	case kind.Is("agent_message"):
		r.Extras.Add("agent_message.author")
		message.Role, message.Parts = llm.User, parseContent(r, item.Get("content"))
	case hasRole && (kind.Is("message") || !kind.IsSet()):
		if item.Get("phase").IsSet() {
			r.Extras.Add("phase")
		}
		message.Role, message.Parts = role, parseContent(r, item.Get("content"))
	default:
		part := parseAction(r, item, kind, r.Tools[found:])
		if part.Kind != llm.Result {
			message.Role = llm.Assistant
		}
		message.Parts = append(r.NewParts(1), part)
	}
	r.Messages = append(r.Messages, message)
}

func parseRole(role rawjson.Value) (_ llm.Role, known bool) {
	switch string(role.Word()) {
	case "user":
		return llm.User, true
	case "assistant":
		return llm.Assistant, true
	case "developer", "system":
		return llm.System, true
	}
	return 0, false
}

// parseAction reads an item that is not a message. Found is the tools that it declared.
func parseAction(r *llm.Request, item, kind rawjson.Value, found []llm.Tool) llm.Part {
	part := llm.Part{Src: item}
	switch part.Kind, part.Form = classify(item, kind); part.Kind {
	case llm.Reasoning:
		part.Text, part.Signature = reasoningText(item), item.Get("encrypted_content").Str()
	case llm.Call:
		r.TakeParts(1) // a translation may have to give it a result
		head := callHead(item, part.Form)
		part.ID, part.Name, part.Namespace, part.Args = head.ID, head.Name, head.Namespace, callArgs(item, part.Form).Raw()
	case llm.Result:
		part.ID, part.Name, part.Namespace = callID(item), item.Get("name").Str(), item.Get("namespace").Str()
		part.IsError = item.Get("status").Is("failed")
		if part.Form == llm.Search {
			part.Content = append(r.NewParts(1), llm.Part{Kind: llm.Text, Text: listFound(found)})
		} else {
			part.Content = parseOutput(r, item.Get("output"), part.Form)
		}
	case llm.Record:
		part.Name = kind.Str()
	default:
		return opaque(r, item)
	}
	if part.Form == llm.Search {
		for i := range found {
			found[i].Deferred = false
		}
	}
	return part
}

func listFound(tools []llm.Tool) rawjson.Str {
	if len(tools) == 0 {
		return rawjson.Str("No tools were found.")
	}
	text := rawjson.Str("These tools are now available:")
	for i := range tools {
		text = append(append(text, `\n- `...), tools[i].Label()...)
		if namespace := tools[i].Namespace; len(namespace) > 0 {
			text = append(append(append(text, " (in "...), namespace...), ')')
		}
	}
	return text
}

func parseOutput(r *llm.Request, output rawjson.Value, form llm.ToolKind) []llm.Part {
	switch {
	case output.Get("type").Is("computer_screenshot"):
		return append(r.NewParts(1), parsePart(r, output))
	case !output.IsSet(), output.Kind() == rawjson.Array && form != llm.Typed:
		return parseContent(r, output)
	}
	return append(r.NewParts(1), llm.Part{Kind: llm.Text, Text: asText(output)})
}

func parseContent(r *llm.Request, content rawjson.Value) []llm.Part {
	switch content.Kind() {
	case rawjson.Absent, rawjson.Null:
		return nil
	case rawjson.String:
		return append(r.NewParts(1), llm.Part{Kind: llm.Text, Text: content.Str()})
	case rawjson.Array:
		parts := r.NewParts(content.Len())
		for v := range r.Each(content) {
			parts = append(parts, parsePart(r, v))
		}
		return parts
	}
	return append(r.NewParts(1), opaque(r, content))
}

func parsePart(r *llm.Request, v rawjson.Value) llm.Part {
	var file *llm.File
	switch string(v.Get("type").Word()) {
	case "input_text", "output_text", "text":
		if v.Get("annotations").Len() > 0 {
			r.Extras.Add("annotations")
		}
		if text := v.Get("text"); text.Kind() == rawjson.String {
			return llm.Part{Kind: llm.Text, Text: text.Str(), Src: v}
		}
	case "refusal":
		return llm.Part{Kind: llm.Text, Text: v.Get("refusal").Str(), Src: v}
	case "input_image", "computer_screenshot":
		file = linked(llm.ImageURL, v.Get("image_url"))
	case "input_file":
		file = parseFile(v)
	case "input_audio":
		file = parseAudio(v)
	}
	if file == nil {
		return opaque(r, v)
	}
	if detail := v.Get("detail"); detail.IsSet() && !detail.Is("auto") {
		r.Extras.Add("detail")
	}
	file.Name = v.Get("filename").Str()
	part := r.Attach(file)
	part.Src = v
	return part
}

func linked(kind llm.MediaKind, url rawjson.Value) *llm.File {
	if len(url.Str()) == 0 {
		return nil
	}
	return llm.LinkedFile(kind, url.Str())
}

func parseFile(v rawjson.Value) *llm.File {
	const encodedPDFMagic = "JVBERi"
	data := v.Get("file_data").Str()
	if len(data) == 0 {
		return linked(llm.DocumentURL, v.Get("file_url"))
	}
	if file := llm.LinkedFile(llm.OtherFile, data); len(file.URL) == 0 {
		return file
	}
	if _, pdf := data.CutPrefix(encodedPDFMagic); pdf {
		return llm.InlineFile(rawjson.Str("application/pdf"), data)
	}
	return nil // bare base64 of a type that only the vendor can work out
}

func parseAudio(v rawjson.Value) *llm.File {
	audio := v.Get("input_audio")
	if data := audio.Get("data").Str(); len(data) > 0 {
		return llm.InlineFile(slices.Concat(rawjson.Str("audio/"), audio.Get("format").Str()), data)
	}
	return linked(llm.OtherFile, v.Get("audio_url"))
}

// opaque names what only a Responses seat can read.
func opaque(r *llm.Request, v rawjson.Value) llm.Part {
	name := v.Get("type").Str()
	switch {
	case v.Get("file_id").IsSet():
		name = rawjson.Str("file_id")
	case len(name) == 0 && v.Get("id").IsSet() && v.Len() <= 2:
		name = rawjson.Str("item_reference") // its type is optional
	}
	r.ByReference = r.ByReference || name.Is("item_reference") || name.Is("file_id") && !v.Get("type").Is("input_image")
	return llm.Part{Kind: llm.Opaque, Name: rawjson.Str(cmp.Or(string(name), "untyped")), Src: v}
}
