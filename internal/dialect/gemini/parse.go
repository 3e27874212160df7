package gemini

import (
	"bytes"
	"iter"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// parser fills a request, and keeps the first reason to refuse it.
type parser struct {
	r   *llm.Request
	err *llm.Error
}

// ParseRequest reads the body of generateContent or streamGenerateContent.
func (Dialect) ParseRequest(r *llm.Request) error {
	if wrapped(r.Root).IsSet() {
		return llm.Invalid("generateContentRequest belongs to countTokens only")
	}
	p := parser{r: r}
	return p.request(r.Root)
}

// ParseCount reads the body of countTokens: bare contents, or a whole generateContentRequest.
func (Dialect) ParseCount(r *llm.Request) error {
	p := parser{r: r}
	if inner := p.field(r.Root, "generateContentRequest", "generate_content_request"); inner.IsSet() {
		return p.request(inner)
	}
	return p.request(r.Root)
}

func wrapped(root rawjson.Value) rawjson.Value {
	return field(root, "generateContentRequest", "generate_content_request")
}

func (p *parser) request(body rawjson.Value) error {
	if body.Kind() != rawjson.Object {
		return llm.Invalid("the request must be a JSON object")
	}
	contents := body.Get("contents")
	if contents.Kind() < rawjson.Array {
		return llm.Invalid("contents must be a list of turns")
	}
	for content := range p.list(contents) {
		p.content(content)
	}
	if system := p.field(body, "systemInstruction", "system_instruction"); system.Kind() == rawjson.String {
		p.r.System = append(p.r.NewParts(1), llm.Part{Kind: llm.Text, Text: system.Str(), Src: system})
	} else {
		p.r.System = p.parts(p.object(system, "systemInstruction").Get("parts"))
	}
	p.tools(body.Get("tools"))
	p.toolConfig(p.object(p.field(body, "toolConfig", "tool_config"), "toolConfig"))
	p.generationConfig(p.object(p.field(body, "generationConfig", "generation_config"), "generationConfig"))
	if cache := p.field(body, "cachedContent", "cached_content"); cache.IsSet() && !cache.Is("") {
		p.r.Stateful = "cachedContent"
	}
	if token := p.field(body, "continuationToken", "continuation_token"); token.IsSet() && !token.Is("") {
		p.r.Stateful = "continuationToken" // another seat would start the answer again
	}
	p.extras(body, "model", "contents", "systemInstruction", "system_instruction", "tools", "toolConfig", "tool_config",
		"generationConfig", "generation_config", "cachedContent", "cached_content", "continuationToken", "continuation_token")
	if p.err != nil {
		return p.err
	}
	return p.r.SizeError()
}

// list is list for items that the request keeps something of.
func (p *parser) list(v rawjson.Value) iter.Seq[rawjson.Value] {
	return func(yield func(rawjson.Value) bool) {
		if v.IsSet() && v.Kind() != rawjson.Array {
			yield(v)
			return
		}
		p.r.Each(v)(yield)
	}
}

func (p *parser) refuse(format string, args ...any) {
	if p.err == nil {
		p.err = llm.Invalid(format, args...)
	}
}

// field refuses a key given in both spellings, since a seat might read the other one.
func (p *parser) field(object rawjson.Value, camel, snake string) rawjson.Value {
	v, other := object.Get(camel), object.Get(snake)
	if v.Kind() == rawjson.Absent {
		return other
	}
	if other.Kind() != rawjson.Absent && camel != snake {
		p.refuse("%s is given twice, also as %s", camel, snake)
	}
	return v
}

func (p *parser) object(v rawjson.Value, name string) rawjson.Value {
	if v.IsSet() && v.Kind() != rawjson.Object {
		p.refuse("%s must be an object", name)
	}
	return v
}

// extras notes the members that are neither known nor empty.
func (p *parser) extras(object rawjson.Value, known ...string) {
members:
	for key, value := range object.Members() {
		word := key.Bytes()
		for _, k := range known {
			if k == string(word) {
				continue members
			}
		}
		if value.IsSet() && !value.False() && (value.Kind() < rawjson.Array || value.Len() > 0) {
			p.r.Extras.Add(string(word))
		}
	}
}

func (p *parser) content(content rawjson.Value) {
	if content.Kind() != rawjson.Object {
		p.refuse("contents[%d] must be an object", len(p.r.Messages))
	}
	message := llm.Message{Parts: p.parts(content.Get("parts")), Src: content}
	if isModel(content) {
		message.Role = llm.Assistant
	} else if content.Get("role").Is("system") {
		message.Role = llm.System
	}
	p.extras(content, "role", "parts")
	p.r.Messages = append(p.r.Messages, message)
}

func (p *parser) parts(items rawjson.Value) []llm.Part {
	parts := p.r.NewParts(count(items) + signatures(items))
	for item := range p.list(items) {
		if item.Kind() != rawjson.Object {
			p.refuse("parts must be a list of objects")
			break
		}
		part := p.part(item)
		if signature := p.field(item, "thoughtSignature", "thought_signature"); isSigned(signature.Str()) {
			parts = appendSigned(p.r, parts, signature)
		} else {
			part.Src = item
		}
		if len(part.Text) > 0 || part.Kind != llm.Text && part.Kind != llm.Reasoning {
			if part.Kind == llm.Record {
				part.Src = item // others read a record from its source
			}
			parts = append(parts, part)
		}
	}
	return parts
}

// signatures counts the items that have one, which is a part of its own.
func signatures(items rawjson.Value) (n int) {
	for item := range list(items) {
		if field(item, "thoughtSignature", "thought_signature").IsSet() {
			n++
		}
	}
	return n
}

func (p *parser) part(item rawjson.Value) llm.Part {
	text, key := item.Get("text"), dataKey(item)
	if text.IsSet() && text.Kind() != rawjson.String {
		p.refuse("a part's text must be a string")
	}
	if key == nil {
		p.extras(item, "text", "thought", "thoughtSignature", "thought_signature")
		if item.Get("thought").True() {
			return llm.Part{Kind: llm.Reasoning, Text: text.Str()}
		}
		return llm.Part{Kind: llm.Text, Text: text.Str()}
	}
	part, known := p.data(item)
	if !known || len(text.Str()) > 0 {
		return llm.Part{Kind: llm.Opaque, Name: key}
	}
	p.extras(item, "text", "thought", "thoughtSignature", "thought_signature", "functionCall", "function_call", "functionResponse",
		"function_response", "inlineData", "inline_data", "fileData", "file_data", string(part.Name))
	return part
}

// data reads a part that is not text.
func (p *parser) data(item rawjson.Value) (part llm.Part, known bool) {
	if call := p.field(item, "functionCall", "function_call"); call.IsSet() {
		part = llm.Part{Kind: llm.Call, ID: call.Get("id").Str(), Name: call.Get("name").Str(), Args: call.Get("args").Raw()}
		return part, len(part.Name) > 0
	}
	if response := p.field(item, "functionResponse", "function_response"); response.IsSet() {
		return p.result(response), response.Kind() == rawjson.Object
	}
	if blob := p.field(item, "inlineData", "inline_data"); blob.IsSet() {
		file := llm.InlineFile(p.field(blob, "mimeType", "mime_type").Str(), standardBase64(blob.Get("data").Str()))
		file.Name = p.field(blob, "displayName", "display_name").Str()
		return llm.Part{Kind: llm.Media, File: file}, true
	}
	if link := p.field(item, "fileData", "file_data"); link.IsSet() {
		file := linkedFile(p.field(link, "mimeType", "mime_type").Str(), p.field(link, "fileUri", "file_uri").Str())
		if file == nil {
			p.r.ByReference = true
			return part, false
		}
		return p.r.Attach(file), true
	}
	switch key := dataKey(item); string(key.Bytes()) {
	case "executableCode", "executable_code", "codeExecutionResult", "code_execution_result", "toolCall", "tool_call", "toolResponse", "tool_response":
		return llm.Part{Kind: llm.Record, Name: key}, true
	}
	return part, false
}

// linkedFile returns nil for a file that only Google can fetch.
func linkedFile(mime, uri rawjson.Str) *llm.File {
	rest, public := uri.CutPrefix("https://")
	if !public {
		rest, public = uri.CutPrefix("http://")
	}
	if !public || bytes.HasPrefix(rest.Bytes(), []byte("generativelanguage.googleapis.com")) {
		return nil
	}
	if _, image := mime.CutPrefix("image/"); image {
		return &llm.File{Kind: llm.ImageURL, MIME: mime, URL: uri}
	}
	if mime.Is("application/pdf") {
		return &llm.File{Kind: llm.DocumentURL, MIME: mime, URL: uri}
	}
	return nil
}

func (p *parser) result(v rawjson.Value) llm.Part {
	part := llm.Part{Kind: llm.Result, ID: v.Get("id").Str(), Name: v.Get("name").Str()}
	response, media := v.Get("response"), v.Get("parts")
	var only rawjson.Value
	if response.Len() == 1 {
		if only = response.Lookup("error"); only.IsSet() {
			part.IsError = true
		} else {
			only = response.Lookup("output")
		}
	}
	part.Content = p.r.NewParts(1 + count(media))
	if only.Kind() == rawjson.String {
		part.Content = append(part.Content, llm.Part{Kind: llm.Text, Text: only.Str()})
	} else if raw := response.Raw(); response.IsSet() {
		part.Content = append(part.Content, llm.Part{Kind: llm.Text, Text: rawjson.AppendEscaped(make([]byte, 0, len(raw)+len(raw)/4), raw)})
		p.r.Take(cap(part.Content[0].Text))
	}
	for item := range p.list(media) {
		inner := p.part(item)
		if inner.Kind != llm.Media && inner.Kind != llm.Text {
			inner = llm.Part{Kind: llm.Opaque, Name: dataKey(item)}
		}
		inner.Src = item
		part.Content = append(part.Content, inner)
	}
	p.extras(v, "id", "name", "response", "parts")
	return part
}
