package standin

import (
	"cmp"
	"slices"
)

func (chatCodec) encode(c Conversation) (string, any) {
	out := chatRequest{Model: c.Model, MaxTokens: c.MaxTokens, Stream: c.Stream}
	if c.Stream {
		out.StreamOptions = &chatOptions{IncludeUsage: true}
	}
	if c.System != "" {
		out.Messages = chatMessages(Turn{RoleSystem, []Block{Text(c.System)}})
	}
	for _, turn := range c.Turns {
		out.Messages = append(out.Messages, chatMessages(turn)...)
	}
	for _, t := range c.Tools {
		function := chatFunction{Name: t.Name, Description: t.Description, Parameters: t.schema()}
		if t.Type == "custom" {
			out.Tools = append(out.Tools, chatTool{Type: t.Type, Custom: function})
		} else {
			out.Tools = append(out.Tools, chatTool{Type: cmp.Or(t.Type, "function"), Function: function})
		}
	}
	out.ToolChoice = openAIChoice(c.Choice, chatTool{Type: "function", Function: chatFunction{Name: c.Choice}})
	return "/v1/chat/completions", out
}

// chatMessages moves a result's media to a user message, since tool messages hold only text.
func chatMessages(turn Turn) []chatMessage {
	if turn.Role == RoleAssistant {
		return []chatMessage{chatAssistant(turn.Blocks)}
	}
	var messages []chatMessage
	var rest []Block
	for _, b := range turn.Blocks {
		if b.Kind == KindResult {
			messages = append(messages, chatMessage{Role: "tool", ToolCallID: b.ID, Content: textOr[[]chatPart]{Text: &b.Text}})
			rest = append(rest, b.Media...)
		} else {
			rest = append(rest, b)
		}
	}
	if rest != nil {
		messages = append(messages, chatMessage{Role: string(turn.Role), Content: contentOf(rest, chatPartOf)})
	}
	return messages
}

func (chatCodec) readWhole(body []byte, r *Reply) {
	var c chatCompletion
	if !r.decode(body, &c) || !r.expect(len(c.Choices) == 1 && c.Choices[0].Message != nil, "no single choice with a message") {
		return
	}
	c.readEnvelope("chat.completion", r)
	m := c.Choices[0].Message
	r.expect(m.Role == "assistant" && m.Content.Value == nil, "the message is not the assistant's, with a string for content")
	r.Blocks, r.Stop, r.Ended = m.blocks(), chatStops().read(value(c.Choices[0].FinishReason)), true
}

func (c chatCompletion) readEnvelope(object string, r *Reply) {
	r.expect(c.ID != "" && c.Object == object && c.Choices != nil, "a %s lacks its id, object or choices", object)
	r.Model = cmp.Or(c.Model, r.Model)
	if u := c.Usage; u != nil {
		r.setOpenAIUsage(u.Prompt, u.Completion, u.Total, u.PromptDetails, u.CompletionDetails)
	}
}

func (chatCodec) readStream(frames []frame, r *Reply) {
	var message chatMessage
	var id string
	for _, f := range frames {
		var c chatCompletion
		r.expect(!r.Ended, "a chunk after [DONE]")
		if string(f.data) == "[DONE]" {
			r.Ended = r.Error == ""
			continue
		}
		if r.readError(Chat, f.data) {
			r.expect(r.Stop == "", "an error after the finish reason")
			continue
		}
		if !r.decode(f.data, &c) {
			continue
		}
		c.readEnvelope("chat.completion.chunk", r)
		id = cmp.Or(id, c.ID)
		r.expect(c.ID == id, "the id changes from %q to %q: the SDK drops such chunks", id, c.ID)
		for _, choice := range c.Choices {
			r.expect(choice.Delta != nil, "a choice has no delta")
			r.expect(r.Stop == "" || len(value(choice.Delta).blocks()) == 0, "content after the finish reason")
			message.extend(value(choice.Delta), r)
			r.Stop = cmp.Or(chatStops().read(value(choice.FinishReason)), r.Stop)
		}
	}
	r.expect(!r.Ended || message.Role == "assistant", "no delta gives the role")
	r.Blocks = message.blocks()
}

func (m *chatMessage) extend(delta chatMessage, r *Reply) {
	m.Role = cmp.Or(m.Role, delta.Role)
	m.Content.Text = new(value(m.Content.Text) + value(delta.Content.Text))
	m.Refusal += delta.Refusal
	m.ReasoningContent += cmp.Or(delta.ReasoningContent, delta.Reasoning)
	for _, d := range delta.ReasoningDetails {
		// A signature closes its detail, and encrypted ones come whole.
		i := slices.IndexFunc(m.ReasoningDetails, func(open chatDetail) bool {
			return open.Index == d.Index && open.Type == d.Type && open.Signature == "" && open.Data == ""
		})
		if i < 0 {
			m.ReasoningDetails = append(m.ReasoningDetails, d)
			continue
		}
		m.ReasoningDetails[i].Text += d.Text
		m.ReasoningDetails[i].Signature = d.Signature
	}
	for _, call := range delta.ToolCalls {
		m.extendCall(call, r)
	}
}

func (m *chatMessage) extendCall(delta chatCall, r *Reply) {
	switch i := *cmp.Or(delta.Index, new(-1)); {
	case i == len(m.ToolCalls):
		r.expect(delta.Type == "function", "call %d opens without its type", i)
		m.ToolCalls = append(m.ToolCalls, delta)
	case r.expect(0 <= i && i < len(m.ToolCalls), "call index %d is missing or leaves a gap", i):
		call := &m.ToolCalls[i]
		r.expect(delta.ID == "" || delta.ID == call.ID, "two calls share index %d", i)
		call.Function.Name += delta.Function.Name
		call.Function.Arguments = new(value(call.Function.Arguments) + value(delta.Function.Arguments))
	}
}
