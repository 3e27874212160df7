package standin

import "net/http"

func (messagesCodec) whole(a Answer, r *Request) any {
	m := messagesOpening(a, r)
	m.Content = append(m.Content, convert(a.Blocks, messagesBlockOf)...)
	m.StopReason = new(messagesStops().write(a.Stop))
	if m.Usage != nil {
		m.Usage.Output = &a.Usage.Output
	}
	return m
}

func messagesOpening(a Answer, r *Request) *messagesMessage {
	m := &messagesMessage{ID: answerID("msg_", r), Type: "message", Role: RoleAssistant, Model: r.Model, Content: []messagesBlock{}}
	if !a.NoUsage {
		m.Usage = &messagesUsage{&a.Usage.Input, &a.Usage.CacheWrite, &a.Usage.CacheRead, new(1)}
	}
	return m
}

func (messagesCodec) stream(a Answer, r *Request) events {
	content := []messagesEvent{{Type: "message_start", Message: messagesOpening(a, r)}, {Type: "ping"}}
	for i, b := range a.Blocks {
		empty := messagesBlockOf(Block{Kind: b.Kind, ID: b.ID, Name: b.Name, Data: b.Data})
		content = append(content, messagesEvent{Type: "content_block_start", Index: &i, Block: &empty})
		for _, delta := range messagesDeltas(b) {
			content = append(content, messagesEvent{Type: "content_block_delta", Index: &i, Delta: delta})
		}
		content = append(content, messagesEvent{Type: "content_block_stop", Index: &i})
	}
	last := messagesEvent{Type: "message_delta", Delta: messagesDelta{StopReason: messagesStops().write(a.Stop)}}
	if !a.NoUsage {
		last.Usage = &messagesUsage{Output: &a.Usage.Output}
	}
	write := func(e messagesEvent) []byte { return event(e.Type, e) }
	return events{convert(content, write), convert([]messagesEvent{last, {Type: "message_stop"}}, write)}
}

func messagesDeltas(b Block) []messagesDelta {
	switch {
	case b.Kind == KindCall && b.Args != "":
		pieces := halves(b.Args)
		return convert(pieces[:], func(s string) messagesDelta { return messagesDelta{Type: "input_json_delta", PartialJSON: s} })
	case b.Kind == KindReasoning && b.Data == "":
		all := convert(deltas(b.Text), func(s string) messagesDelta { return messagesDelta{Type: "thinking_delta", Thinking: s} })
		if b.Signature != "" {
			all = append(all, messagesDelta{Type: "signature_delta", Signature: b.Signature})
		}
		return all
	}
	return convert(deltas(b.Text), func(s string) messagesDelta { return messagesDelta{Type: "text_delta", Text: s} })
}

func (messagesCodec) errorBody(f refusal) any {
	const overloaded = 529
	kind, ok := map[int]string{
		http.StatusUnauthorized:          "authentication_error",
		http.StatusPaymentRequired:       "billing_error",
		http.StatusForbidden:             "permission_error",
		http.StatusNotFound:              "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large",
		http.StatusTooManyRequests:       "rate_limit_error",
		http.StatusGatewayTimeout:        "timeout_error",
		overloaded:                       "overloaded_error",
	}[f.status]
	if !ok && f.status >= http.StatusInternalServerError {
		kind = "api_error"
	} else if !ok {
		kind = "invalid_request_error"
	}
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	return struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{kind, f.message}}
}

func (c messagesCodec) errorEvent(f refusal) []byte { return event("error", c.errorBody(f)) }
