package standin

import (
	"cmp"
	"encoding/json"
)

// messagesCodec is Anthropic's Messages API.
type messagesCodec struct{}

type messagesRequest struct {
	Model      string                  `json:"model"`
	MaxTokens  *int                    `json:"max_tokens"`
	System     textOr[[]messagesBlock] `json:"system,omitzero"`
	Messages   []messagesTurn          `json:"messages"`
	Tools      []messagesTool          `json:"tools,omitempty"`
	ToolChoice *messagesChoice         `json:"tool_choice,omitempty"`
	Stream     bool                    `json:"stream,omitempty"`
	Thinking   struct {
		Type   string `json:"type"`
		Budget int    `json:"budget_tokens"`
	} `json:"thinking,omitzero"`
}

type messagesTurn struct {
	Role    Role                    `json:"role"`
	Content textOr[[]messagesBlock] `json:"content"`
}

type messagesTool struct {
	Type         string          `json:"type,omitempty"`
	Name         string          `json:"name,omitempty"`
	Description  string          `json:"description,omitempty"`
	Schema       json.RawMessage `json:"input_schema,omitempty"`
	CacheControl *struct{}       `json:"cache_control,omitempty"`
}

type messagesChoice struct {
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
}

type messagesBlock struct {
	Type         string                 `json:"type"`
	Text         *string                `json:"text,omitempty"`
	Thinking     *string                `json:"thinking,omitempty"`
	Signature    *string                `json:"signature,omitempty"`
	Data         string                 `json:"data,omitempty"`
	ID           string                 `json:"id,omitempty"`
	Name         string                 `json:"name,omitempty"`
	Input        json.RawMessage        `json:"input,omitempty"`
	ToolUseID    string                 `json:"tool_use_id,omitempty"`
	ToolName     string                 `json:"tool_name,omitempty"`
	Content      json.RawMessage        `json:"content,omitempty"` // its shape depends on Type
	IsError      bool                   `json:"is_error,omitempty"`
	Source       textOr[messagesSource] `json:"source,omitzero"`
	CacheControl *struct{}              `json:"cache_control,omitempty"`
}

type messagesSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type,omitempty"`
	Data      string `json:"data,omitempty"`
	URL       string `json:"url,omitempty"`
}

type messagesMessage struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Role         Role            `json:"role"`
	Model        string          `json:"model"`
	Content      []messagesBlock `json:"content"`
	StopReason   *string         `json:"stop_reason"`
	StopSequence *string         `json:"stop_sequence"`
	Usage        *messagesUsage  `json:"usage,omitempty"`
}

type messagesUsage struct {
	Input      *int `json:"input_tokens,omitempty"`
	CacheWrite *int `json:"cache_creation_input_tokens,omitempty"`
	CacheRead  *int `json:"cache_read_input_tokens,omitempty"`
	Output     *int `json:"output_tokens,omitempty"`
}

type messagesEvent struct {
	Type    string           `json:"type"`
	Message *messagesMessage `json:"message,omitempty"`
	Index   *int             `json:"index,omitempty"`
	Block   *messagesBlock   `json:"content_block,omitempty"`
	Delta   messagesDelta    `json:"delta,omitzero"`
	Usage   *messagesUsage   `json:"usage,omitempty"`
}

type messagesDelta struct {
	Type        string `json:"type,omitempty"`
	Text        string `json:"text,omitempty"`
	Thinking    string `json:"thinking,omitempty"`
	Signature   string `json:"signature,omitempty"`
	PartialJSON string `json:"partial_json,omitempty"`
	StopReason  string `json:"stop_reason,omitempty"`
}

func messagesStops() words[Stop] {
	return words[Stop]{{StopEnd, "end_turn"}, {StopEnd, "stop_sequence"}, {StopCalls, "tool_use"}, {StopLength, "max_tokens"}}
}

func messagesChoices() words[string] {
	return words[string]{{ChoiceAuto, "auto"}, {ChoiceAny, "any"}, {ChoiceNone, "none"}}
}

func messagesBlockOf(b Block) messagesBlock {
	switch b.Kind {
	case KindText:
		return messagesBlock{Type: "text", Text: &b.Text}
	case KindReasoning:
		if b.Data != "" {
			return messagesBlock{Type: "redacted_thinking", Data: b.Data}
		}
		return messagesBlock{Type: "thinking", Thinking: &b.Text, Signature: &b.Signature}
	case KindCall:
		return messagesBlock{Type: "tool_use", ID: b.ID, Name: b.Name, Input: json.RawMessage(cmp.Or(b.Args, "{}"))}
	case KindResult:
		content := marshal(contentOf(b.content(), messagesBlockOf))
		return messagesBlock{Type: "tool_result", ToolUseID: b.ID, IsError: b.IsError, Content: content}
	case KindImage, KindDocument:
		source := messagesSource{Type: "base64", MediaType: b.MediaType, Data: b.Data}
		if b.URL != "" {
			source = messagesSource{Type: "url", URL: b.URL}
		} else if b.Text != "" {
			source = messagesSource{Type: "text", MediaType: "text/plain", Data: b.Text}
		}
		return messagesBlock{Type: string(b.Kind), Source: textOr[messagesSource]{Value: source}}
	}
	return messagesBlock{Type: string(b.Kind), ToolName: b.Name}
}

func (m messagesBlock) block() Block {
	switch m.Type {
	case "text":
		return Text(value(m.Text))
	case "thinking":
		return Reasoning(value(m.Thinking), value(m.Signature))
	case "redacted_thinking":
		return Block{Kind: KindReasoning, Signature: m.Data, Data: m.Data}
	case "tool_use":
		return Call(m.ID, m.Name, string(m.Input))
	case "tool_result":
		content, _ := m.resultContent() // check reports a wrong shape.
		result := resultOf(m.ToolUseID, blocksOf(content, messagesBlock.block))
		result.IsError = m.IsError
		return result
	case "image", "document":
		source := m.Source.Value
		if source.Type == "text" {
			return Block{Kind: KindDocument, Text: source.Data}
		}
		return Block{Kind: Kind(m.Type), MediaType: source.MediaType, Data: source.Data, URL: source.URL}
	}
	return Block{Kind: Kind(m.Type), Name: cmp.Or(m.Name, m.ToolName)}
}

func (m messagesBlock) resultContent() (content textOr[[]messagesBlock], err error) {
	if m.Type == "tool_result" && m.Content != nil {
		err = json.Unmarshal(m.Content, &content)
	}
	return content, err
}
