package standin

import (
	"bytes"
	"cmp"
)

func (geminiCodec) encode(c Conversation) (string, any) {
	out := geminiRequest{Contents: geminiContents(c.Turns)}
	out.Generation.MaxOutputTokens = c.MaxTokens
	if c.System != "" {
		out.System = &geminiContent{Parts: []geminiPart{{Text: &c.System}}}
	}
	if len(c.Tools) > 0 {
		out.Tools = []geminiTool{{convert(c.Tools, func(t Tool) geminiFunction {
			return geminiFunction{Name: t.Name, Description: t.Description, JSONSchema: t.schema()}
		})}}
	}
	calling := &out.ToolConfig.Calling
	if calling.Mode = geminiChoices().write(c.Choice); c.Choice != "" && calling.Mode == c.Choice {
		calling.Mode, calling.Allowed = "ANY", []string{c.Choice}
	}
	if c.Stream {
		return "/v1beta/models/" + c.Model + ":streamGenerateContent?alt=sse", out
	}
	return "/v1beta/models/" + c.Model + ":generateContent", out
}

// geminiContents names each result after its call and, as Gemini CLI does,
// gives a first call that has no signature the placeholder.
func geminiContents(turns []Turn) []geminiContent {
	names := map[string]string{}
	return convert(turns, func(turn Turn) geminiContent {
		content := geminiContent{Role: words[Role]{{RoleAssistant, "model"}, {RoleSystem, "user"}}.write(turn.Role)}
		for i, b := range turn.Blocks {
			if b.Kind == KindCall {
				names[b.ID] = b.Name
				if b.Signature == "" && len(ofKind(turn.Blocks[:i], KindCall)) == 0 {
					b.Signature = "skip_thought_signature_validator"
				}
			}
			b.Name = cmp.Or(b.Name, names[b.ID])
			content.Parts = append(content.Parts, geminiPartOf(b))
		}
		return content
	})
}

func (geminiCodec) readWhole(body []byte, r *Reply) {
	var response geminiResponse
	if !r.decode(body, &response) {
		return
	}
	r.Model = cmp.Or(response.Model, r.Model)
	if u := response.Usage; u != nil {
		r.HasUsage = true
		r.Usage = Usage{Input: u.Prompt - u.Cached, CacheRead: u.Cached, Output: u.Candidates + u.Thoughts, Reasoning: u.Thoughts}
		r.expect(u.Total == u.Prompt+r.Usage.Output, "totalTokenCount is not the sum of the counts")
	}
	if response.Feedback.BlockReason != "" {
		r.Stop, r.Ended = StopRefusal, true
	}
	for _, candidate := range response.Candidates {
		r.expect(len(candidate.Content.Parts) == 0 || candidate.Content.Role == "model", "content that is not the model's")
		for _, p := range candidate.Content.Parts {
			r.addGeminiPart(p)
		}
		if candidate.FinishReason != "" {
			r.Stop, r.Ended = geminiStops().read(candidate.FinishReason), true
		}
		if r.Stop == StopEnd {
			r.Stop = naturalStop(r.Blocks)
		}
	}
}

// addGeminiPart joins text to the text before it, unless a signature has closed that.
func (r *Reply) addGeminiPart(p geminiPart) {
	_, wellFormed := p.signature()
	r.expect(wellFormed, "thoughtSignature %q is not standard base64: the Go SDK cannot read it", p.Signature)
	r.expect(!r.Ended, "content after the finish reason")
	b, last := p.block(), len(r.Blocks)-1
	switch {
	case p.Text == nil && b.Kind != KindText:
		r.Blocks = append(r.Blocks, b)
	case last >= 0 && r.Blocks[last].Kind == b.Kind && r.Blocks[last].Signature == "":
		r.Blocks[last].Text += b.Text
		r.Blocks[last].Signature = b.Signature
	case b.Text != "" || b.Signature != "":
		r.Blocks = append(r.Blocks, b)
	}
}

func (c geminiCodec) readStream(frames []frame, r *Reply) {
	for line := range bytes.Lines(r.Raw) {
		r.expect(bytes.HasPrefix(line, []byte("data:")) || len(bytes.TrimSpace(line)) == 0 || isObject(line),
			"the Go SDK fails on a line that is not data: %.40q", line)
	}
	for _, f := range frames {
		if !r.readError(Gemini, f.data) {
			c.readWhole(f.data, r)
		}
	}
}
