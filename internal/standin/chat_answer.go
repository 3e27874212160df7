package standin

func (chatCodec) whole(a Answer, r *Request) any {
	choice := chatChoice{Message: new(chatAssistant(a.Blocks)), FinishReason: new(chatStops().write(a.Stop))}
	return chatCompletion{answerID("chatcmpl-", r), "chat.completion", created, r.Model, []chatChoice{choice}, chatUsageOf(a)}
}

func chatUsageOf(a Answer) *chatUsage {
	if a.NoUsage {
		return nil
	}
	u := a.Usage
	return &chatUsage{u.prompt(), u.Output, new(u.prompt() + u.Output), inputDetails{u.CacheRead, u.CacheWrite}, outputDetails{u.Reasoning}}
}

func (chatCodec) stream(a Answer, r *Request) events {
	chunk := func(usage *chatUsage, choices ...chatChoice) []byte {
		choices = append([]chatChoice{}, choices...)
		return event("", chatCompletion{answerID("chatcmpl-", r), "chat.completion.chunk", created, r.Model, choices, usage})
	}
	var e events
	for _, delta := range chatDeltas(a.Blocks) {
		e.content = append(e.content, chunk(nil, chatChoice{Delta: &delta}))
	}
	e.ending = append(e.ending, chunk(nil, chatChoice{Delta: &chatMessage{}, FinishReason: new(chatStops().write(a.Stop))}))
	if r.wantsUsage && !a.NoUsage {
		e.ending = append(e.ending, chunk(chatUsageOf(a)))
	}
	e.ending = append(e.ending, []byte("data: [DONE]\n\n"))
	return e
}

// chatDeltas interleaves neighbouring calls: each is opened with half of its
// arguments before any gets the rest.
func chatDeltas(blocks []Block) []chatMessage {
	all := []chatMessage{{Role: "assistant", Content: textOr[[]chatPart]{Text: new("")}}}
	var rests []chatMessage
	for i, b := range blocks {
		index := len(ofKind(blocks[:i], b.Kind))
		if b.Kind == KindCall {
			args := halves(b.Args)
			opening := chatCall{Index: &index, ID: b.ID, Type: "function", Function: chatFunction{Name: b.Name, Arguments: new("")}}
			all = append(all, chatMessage{ToolCalls: []chatCall{opening}}, chatArguments(index, args[0]))
			rests = append(rests, chatArguments(index, args[1]))
			continue
		}
		all, rests = append(all, rests...), nil
		for _, word := range deltas(b.Text) {
			all = append(all, chatWord(b, word, index))
		}
		if b.Signature != "" {
			b.Text = ""
			all = append(all, chatMessage{ReasoningDetails: []chatDetail{chatDetailOf(b, index)}})
		}
	}
	return append(all, rests...)
}

func chatWord(b Block, word string, index int) chatMessage {
	switch {
	case b.Kind != KindReasoning:
		return chatMessage{Content: textOr[[]chatPart]{Text: &word}}
	case b.Signature == "":
		return chatMessage{ReasoningContent: word}
	}
	return chatMessage{ReasoningContent: word, ReasoningDetails: []chatDetail{chatDetailOf(Text(word), index)}}
}

func chatArguments(index int, piece string) chatMessage {
	return chatMessage{ToolCalls: []chatCall{{Index: &index, Function: chatFunction{Arguments: &piece}}}}
}

func (chatCodec) errorBody(f refusal) any { return openAIErrorBody(f) }

func (chatCodec) errorEvent(f refusal) []byte { return event("", openAIErrorBody(f)) }
