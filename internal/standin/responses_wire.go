package standin

import (
	"cmp"
	"encoding/json"
	"strings"
)

// responsesCodec is OpenAI's Responses API, with no state held between requests.
type responsesCodec struct{}

type responsesRequest struct {
	Model              string                  `json:"model"`
	Instructions       string                  `json:"instructions,omitempty"`
	Input              textOr[[]responsesItem] `json:"input"`
	Tools              []responsesTool         `json:"tools,omitempty"`
	ToolChoice         *textOr[responsesTool]  `json:"tool_choice,omitempty"`
	MaxOutputTokens    int                     `json:"max_output_tokens,omitempty"`
	Include            []string                `json:"include,omitempty"`
	PreviousResponseID string                  `json:"previous_response_id,omitempty"`
	Store              bool                    `json:"store"`
	Stream             bool                    `json:"stream,omitempty"`
}

type responsesTool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Tools       []responsesTool `json:"tools,omitempty"`
}

type responsesItem struct {
	Type      string                  `json:"type"`
	ID        string                  `json:"id,omitempty"`
	Status    string                  `json:"status,omitempty"`
	Role      string                  `json:"role,omitempty"`
	Content   textOr[[]responsesPart] `json:"content,omitzero"`
	Summary   []responsesPart         `json:"summary,omitzero"`
	Encrypted string                  `json:"encrypted_content,omitempty"`
	CallID    string                  `json:"call_id,omitempty"`
	Name      string                  `json:"name,omitempty"`
	Namespace string                  `json:"namespace,omitempty"`
	Arguments textOr[json.RawMessage] `json:"arguments,omitzero"` // an object only in tool_search_call
	Input     *string                 `json:"input,omitempty"`
	Output    textOr[[]responsesPart] `json:"output,omitzero"`
	Tools     []responsesTool         `json:"tools,omitempty"`
}

type responsesPart struct {
	Type        string     `json:"type"`
	Text        *string    `json:"text,omitempty"`
	Refusal     string     `json:"refusal,omitempty"`
	Annotations []struct{} `json:"annotations,omitzero"`
	ImageURL    string     `json:"image_url,omitempty"`
	Filename    string     `json:"filename,omitempty"`
	FileData    string     `json:"file_data,omitempty"`
	FileURL     string     `json:"file_url,omitempty"`
}

type responsesResponse struct {
	ID         string          `json:"id"`
	Object     string          `json:"object"`
	CreatedAt  int64           `json:"created_at"`
	Model      string          `json:"model"`
	Status     string          `json:"status"`
	Output     []responsesItem `json:"output"`
	Error      *openAIError    `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details,omitzero"`
	Usage *responsesUsage `json:"usage"`
}

type responsesUsage struct {
	Input         int           `json:"input_tokens"`
	Output        int           `json:"output_tokens"`
	Total         *int          `json:"total_tokens"`
	InputDetails  inputDetails  `json:"input_tokens_details"`
	OutputDetails outputDetails `json:"output_tokens_details"`
}

type responsesEvent struct {
	Type         string             `json:"type"`
	Sequence     *int               `json:"sequence_number,omitempty"`
	Response     *responsesResponse `json:"response,omitempty"`
	OutputIndex  *int               `json:"output_index,omitempty"`
	ItemID       string             `json:"item_id,omitempty"`
	ContentIndex *int               `json:"content_index,omitempty"`
	SummaryIndex *int               `json:"summary_index,omitempty"`
	Item         *responsesItem     `json:"item,omitempty"`
	Part         *responsesPart     `json:"part,omitempty"`
	Delta        string             `json:"delta,omitempty"`
	Text         *string            `json:"text,omitempty"`
	Arguments    *string            `json:"arguments,omitempty"`
	Input        *string            `json:"input,omitempty"`
	Message      string             `json:"message,omitempty"`
}

func responsesStops() words[Stop] {
	return words[Stop]{{StopLength, "max_output_tokens"}, {StopRefusal, "content_filter"}}
}

func responsesPartOf(b Block) responsesPart {
	switch {
	case b.Kind == KindImage:
		return responsesPart{Type: "input_image", ImageURL: b.dataURL()}
	case b.Kind == KindDocument && b.Text == "":
		return responsesPart{Type: "input_file", Filename: "document", FileData: b.dataURL()}
	}
	return responsesPart{Type: "input_text", Text: &b.Text}
}

func (p responsesPart) block() Block {
	switch p.Type {
	case "input_image":
		return mediaAt(KindImage, p.ImageURL)
	case "input_file":
		return mediaAt(KindDocument, cmp.Or(p.FileData, p.FileURL))
	}
	return Text(value(p.Text) + p.Refusal)
}

// responsesItemOf writes a block of the assistant's, or a result.
func responsesItemOf(b Block) responsesItem {
	kind := "function_call"
	if b.Custom {
		kind = "custom_tool_call"
	}
	switch b.Kind {
	case KindReasoning:
		item := responsesItem{Type: "reasoning", ID: b.ID, Summary: []responsesPart{}, Encrypted: b.Signature}
		if b.Text != "" {
			item.Summary = append(item.Summary, responsesPart{Type: "summary_text", Text: &b.Text})
		}
		return item
	case KindCall:
		item := responsesItem{Type: kind, CallID: b.ID, Name: b.Name, Namespace: b.Namespace}
		if b.Custom {
			item.Input = &b.Args
		} else {
			item.Arguments.Text = &b.Args
		}
		return item
	case KindResult:
		return responsesItem{Type: kind + "_output", CallID: b.ID, Output: contentOf(b.content(), responsesPartOf)}
	default:
		parts := []responsesPart{{Type: "output_text", Text: &b.Text, Annotations: []struct{}{}}}
		return responsesItem{Type: "message", Role: "assistant", Content: textOr[[]responsesPart]{Value: parts}}
	}
}

func (it responsesItem) read() (Role, []Block) {
	content := blocksOf(it.Content, responsesPart.block)
	custom := strings.HasPrefix(it.Type, "custom_")
	switch it.Type {
	case "", "message":
		return words[Role]{{RoleSystem, "developer"}}.read(it.Role), content
	case "reasoning":
		text := joinText(append(convert(it.Summary, responsesPart.block), content...), "")
		return RoleAssistant, []Block{{Kind: KindReasoning, ID: it.ID, Text: text, Signature: it.Encrypted}}
	case "function_call", "custom_tool_call":
		args := value(it.Arguments.Text) + value(it.Input)
		return RoleAssistant, []Block{{Kind: KindCall, ID: it.CallID, Name: it.Name, Namespace: it.Namespace, Args: args, Custom: custom}}
	case "function_call_output", "custom_tool_call_output":
		result := resultOf(it.CallID, blocksOf(it.Output, responsesPart.block))
		result.Custom = custom
		return RoleUser, []Block{result}
	case "additional_tools":
		return RoleSystem, nil
	}
	return RoleAssistant, []Block{{Kind: Kind(it.Type)}}
}
