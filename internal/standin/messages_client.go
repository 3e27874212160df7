package standin

import "cmp"

func (messagesCodec) encode(c Conversation) (string, any) {
	out := messagesRequest{Model: c.Model, MaxTokens: new(cmp.Or(c.MaxTokens, 4096)), Stream: c.Stream}
	if c.System != "" {
		out.System.Text = &c.System
	}
	for _, turn := range c.Turns {
		out.Messages = append(out.Messages, messagesTurn{turn.Role, contentOf(turn.Blocks, messagesBlockOf)})
	}
	for _, t := range c.Tools {
		out.Tools = append(out.Tools, messagesTool{Type: t.Type, Name: t.Name, Description: t.Description, Schema: t.schema()})
	}
	if mode := messagesChoices().write(c.Choice); mode != c.Choice {
		out.ToolChoice = &messagesChoice{Type: mode}
	} else if c.Choice != "" {
		out.ToolChoice = &messagesChoice{Type: "tool", Name: c.Choice}
	}
	return "/v1/messages", out
}

func (messagesCodec) readWhole(body []byte, r *Reply) {
	var m messagesMessage
	if r.decode(body, &m) {
		m.read(r)
		r.Ended = m.StopReason != nil
	}
}

func (m messagesMessage) read(r *Reply) {
	r.expect(m.ID != "" && m.Type == "message" && m.Role == RoleAssistant && m.Content != nil,
		"the message lacks an id, type, role or content")
	r.Model, r.Stop = m.Model, messagesStops().read(value(m.StopReason))
	r.Blocks = convert(m.Content, messagesBlock.block)
	r.HasUsage = m.Usage != nil && m.Usage.Input != nil && m.Usage.Output != nil
	value(m.Usage).update(&r.Usage)
}

// update overwrites the counts that are present: later ones are cumulative.
func (u messagesUsage) update(to *Usage) {
	to.Input = *cmp.Or(u.Input, &to.Input)
	to.CacheRead = *cmp.Or(u.CacheRead, &to.CacheRead)
	to.CacheWrite = *cmp.Or(u.CacheWrite, &to.CacheWrite)
	to.Output = *cmp.Or(u.Output, &to.Output)
}

// messagesReader follows a stream, in which one block is open at a time.
type messagesReader struct {
	*Reply
	started bool
	open    bool
	args    string
}

func (messagesCodec) readStream(frames []frame, r *Reply) {
	reader := messagesReader{Reply: r}
	for _, f := range frames {
		var e messagesEvent
		r.expect(!r.Ended && r.Error == "", "%s after the end", f.name)
		if r.decode(f.data, &e) && r.expect(f.name == e.Type, "event %q holds type %q", f.name, e.Type) &&
			!r.readError(Messages, f.data) && e.Type != "ping" {
			reader.take(e)
		}
	}
}

func (r *messagesReader) take(e messagesEvent) {
	r.expect(r.started != (e.Type == "message_start"), "%s: message_start must come first, and once", e.Type)
	switch e.Type {
	case "message_start":
		r.started = true
		value(e.Message).read(r.Reply)
	case "content_block_start":
		r.expect(!r.open, "a block starts inside another")
		r.expect(r.Stop == "", "a block starts after the stop reason")
		r.expect(e.Index != nil && *e.Index == len(r.Blocks), "block %d starts with index %d", len(r.Blocks), value(e.Index))
		b := value(e.Block)
		r.expect(b.Text != nil || b.Thinking != nil || b.Input != nil || !oneOf(b.Type, "text thinking tool_use"),
			"a %s block starts without its empty value", b.Type)
		r.Blocks, r.open, r.args = append(r.Blocks, b.block()), true, ""
	case "content_block_delta":
		if r.isOpen(e) {
			r.extend(&r.Blocks[*e.Index], e.Delta)
		}
	case "content_block_stop":
		if r.isOpen(e) {
			r.open = false
		}
	case "message_delta":
		r.expect(!r.open, "message_delta inside a block")
		r.expect(value(e.Usage).Output != nil, "message_delta has no usage")
		r.Stop = messagesStops().read(e.Delta.StopReason)
		value(e.Usage).update(&r.Usage)
	case "message_stop":
		r.expect(!r.open, "message_stop inside a block")
		r.Ended = true
	}
}

func (r *messagesReader) isOpen(e messagesEvent) bool {
	return r.expect(r.open && e.Index != nil && *e.Index == len(r.Blocks)-1, "%s for block %d, which is not open", e.Type, value(e.Index))
}

func (r *messagesReader) extend(b *Block, d messagesDelta) {
	kind, known := map[string]Kind{
		"text_delta": KindText, "thinking_delta": KindReasoning, "signature_delta": KindReasoning, "input_json_delta": KindCall,
	}[d.Type]
	r.expect(!known || kind == b.Kind || kind == KindCall && b.Name != "", "%s in a %s block", d.Type, b.Kind)
	r.args += d.PartialJSON
	b.Text += d.Text + d.Thinking
	b.Args = cmp.Or(r.args, b.Args)
	b.Signature = cmp.Or(d.Signature, b.Signature) // The SDKs keep only the last.
}
