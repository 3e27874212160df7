package standin

import (
	"cmp"
	"encoding/json"
)

// chatCodec is OpenAI's Chat Completions, with the reasoning fields of compatible servers.
type chatCodec struct{}

type chatRequest struct {
	Model               string            `json:"model"`
	Messages            []chatMessage     `json:"messages"`
	Tools               []chatTool        `json:"tools,omitempty"`
	ToolChoice          *textOr[chatTool] `json:"tool_choice,omitempty"`
	ParallelToolCalls   *bool             `json:"parallel_tool_calls,omitempty"`
	MaxTokens           int               `json:"max_tokens,omitempty"`
	MaxCompletionTokens int               `json:"max_completion_tokens,omitempty"`
	Stop                textOr[[]string]  `json:"stop,omitzero"`
	Stream              bool              `json:"stream,omitempty"`
	StreamOptions       *chatOptions      `json:"stream_options,omitempty"`
}

type chatOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

// chatMessage is also a stream's delta.
type chatMessage struct {
	Role             string             `json:"role,omitempty"`
	Content          textOr[[]chatPart] `json:"content,omitzero"`
	Refusal          string             `json:"refusal,omitempty"`
	ReasoningContent string             `json:"reasoning_content,omitempty"`
	Reasoning        string             `json:"reasoning,omitempty"`
	ReasoningDetails []chatDetail       `json:"reasoning_details,omitempty"`
	ToolCalls        []chatCall         `json:"tool_calls,omitempty"`
	ToolCallID       string             `json:"tool_call_id,omitempty"`
}

// chatDetail is OpenRouter's form of signed reasoning.
type chatDetail struct {
	Type      string `json:"type"`
	Text      string `json:"text,omitempty"`
	Signature string `json:"signature,omitempty"`
	Data      string `json:"data,omitempty"`
	ID        string `json:"id,omitempty"`
	Index     int    `json:"index"`
}

type chatPart struct {
	Type  string  `json:"type"`
	Text  *string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data string `json:"file_data"`
	} `json:"file,omitzero"`
}

type chatTool struct {
	Type     string       `json:"type"`
	Function chatFunction `json:"function,omitzero"`
	Custom   chatFunction `json:"custom,omitzero"`
}

type chatFunction struct {
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   *string         `json:"arguments,omitempty"`
}

type chatCall struct {
	Index    *int         `json:"index,omitempty"`
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type,omitempty"`
	Function chatFunction `json:"function"`
}

// chatCompletion is also a stream's chunk.
type chatCompletion struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int64        `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatMessage `json:"message,omitempty"`
	Delta        *chatMessage `json:"delta,omitempty"`
	FinishReason *string      `json:"finish_reason"`
}

type chatUsage struct {
	Prompt            int           `json:"prompt_tokens"`
	Completion        int           `json:"completion_tokens"`
	Total             *int          `json:"total_tokens"`
	PromptDetails     inputDetails  `json:"prompt_tokens_details"`
	CompletionDetails outputDetails `json:"completion_tokens_details"`
}

func chatStops() words[Stop] {
	return words[Stop]{{StopEnd, "stop"}, {StopCalls, "tool_calls"}, {StopRefusal, "content_filter"}}
}

func chatPartOf(b Block) chatPart {
	var p chatPart
	switch {
	case b.Kind == KindImage:
		p.Type, p.Image.URL = "image_url", b.dataURL()
	case b.Kind == KindDocument && b.Text == "":
		p.Type, p.File.Name, p.File.Data = "file", "document", b.dataURL()
	default:
		p.Type, p.Text = "text", &b.Text
	}
	return p
}

func (p chatPart) block() Block {
	switch p.Type {
	case "image_url":
		return mediaAt(KindImage, p.Image.URL)
	case "file":
		return mediaAt(KindDocument, p.File.Data)
	}
	return Block{Kind: Kind(p.Type), Text: value(p.Text)}
}

func chatAssistant(blocks []Block) chatMessage {
	m := chatMessage{Role: "assistant"}
	for i, b := range ofKind(blocks, KindReasoning) {
		m.ReasoningContent += b.Text
		if b.Signature != "" {
			m.ReasoningDetails = append(m.ReasoningDetails, chatDetailOf(b, i))
		}
	}
	for _, b := range ofKind(blocks, KindCall) {
		m.ToolCalls = append(m.ToolCalls, chatCall{ID: b.ID, Type: "function", Function: chatFunction{Name: b.Name, Arguments: &b.Args}})
	}
	if text := joinText(ofKind(blocks, KindText), ""); text != "" || m.ToolCalls == nil {
		m.Content.Text = &text
	}
	return m
}

func chatDetailOf(b Block, index int) chatDetail {
	if b.Data != "" {
		return chatDetail{Type: "reasoning.encrypted", Data: b.Data, ID: b.ID, Index: index}
	}
	return chatDetail{Type: "reasoning.text", Text: b.Text, Signature: b.Signature, ID: b.ID, Index: index}
}

func (m chatMessage) blocks() []Block {
	content := blocksOf(m.Content, chatPart.block)
	if m.Role == "tool" {
		return []Block{resultOf(m.ToolCallID, content)}
	}
	blocks := convert(m.ReasoningDetails, func(d chatDetail) Block {
		return Block{Kind: KindReasoning, ID: d.ID, Text: d.Text, Signature: cmp.Or(d.Signature, d.Data), Data: d.Data}
	})
	// Details that hold the text repeat what the plain field says.
	if plain := cmp.Or(m.ReasoningContent, m.Reasoning); plain != "" && joinText(blocks, "") == "" {
		if len(blocks) == 0 {
			blocks = []Block{{Kind: KindReasoning}}
		}
		blocks[0].Text = plain
	}
	blocks = append(blocks, content...)
	if m.Refusal != "" {
		blocks = append(blocks, Text(m.Refusal))
	}
	for _, call := range m.ToolCalls {
		blocks = append(blocks, Call(call.ID, call.Function.Name, value(call.Function.Arguments)))
	}
	return blocks
}
