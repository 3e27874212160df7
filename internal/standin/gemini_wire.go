package standin

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
)

// geminiCodec is Google's generateContent API, with the rules of Gemini 3.
type geminiCodec struct{}

// geminiPlaceholders stand in for the signature of a call that another model made.
const geminiPlaceholders = "skip_thought_signature_validator context_engineering_is_the_way_to_go"

type geminiRequest struct {
	System     *geminiContent  `json:"systemInstruction,omitempty"`
	Contents   []geminiContent `json:"contents"`
	Tools      []geminiTool    `json:"tools,omitempty"`
	ToolConfig struct {
		Calling struct {
			Mode    string   `json:"mode"`
			Allowed []string `json:"allowedFunctionNames,omitempty"`
		} `json:"functionCallingConfig"`
	} `json:"toolConfig,omitzero"`
	Generation struct {
		MaxOutputTokens int `json:"maxOutputTokens"`
	} `json:"generationConfig,omitzero"`
	Counted *geminiRequest `json:"generateContentRequest,omitempty"`
}

type geminiTool struct {
	Functions []geminiFunction `json:"functionDeclarations,omitempty"`
}

type geminiFunction struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	JSONSchema  json.RawMessage `json:"parametersJsonSchema,omitempty"`
}

type geminiContent struct {
	Role  string       `json:"role,omitempty"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      *string       `json:"text,omitempty"`
	Thought   bool          `json:"thought,omitempty"`
	Inline    *geminiMedia  `json:"inlineData,omitempty"`
	File      *geminiMedia  `json:"fileData,omitempty"`
	Call      *geminiCall   `json:"functionCall,omitempty"`
	Result    *geminiResult `json:"functionResponse,omitempty"`
	Signature string        `json:"thoughtSignature,omitempty"`
}

type geminiMedia struct {
	MimeType string `json:"mimeType,omitempty"`
	Data     string `json:"data,omitempty"`
	URI      string `json:"fileUri,omitempty"`
}

type geminiCall struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`
}

type geminiResult struct {
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name"`
	Response json.RawMessage `json:"response"`
	Parts    []geminiPart    `json:"parts,omitempty"`
}

// geminiOutcome is the conventional form of a result's response.
type geminiOutcome struct {
	Output *string `json:"output,omitempty"`
	Error  *string `json:"error,omitempty"`
}

// geminiResponse is also a stream's chunk.
type geminiResponse struct {
	Candidates []geminiCandidate `json:"candidates,omitempty"`
	Feedback   struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback,omitzero"`
	Usage *geminiUsage `json:"usageMetadata,omitempty"`
	Model string       `json:"modelVersion"`
	ID    string       `json:"responseId"`
}

type geminiCandidate struct {
	Content      geminiContent `json:"content"`
	FinishReason string        `json:"finishReason,omitempty"`
	Index        int           `json:"index"`
}

type geminiUsage struct {
	Prompt     int `json:"promptTokenCount"`
	Cached     int `json:"cachedContentTokenCount,omitempty"`
	Candidates int `json:"candidatesTokenCount"`
	Thoughts   int `json:"thoughtsTokenCount,omitempty"`
	Total      int `json:"totalTokenCount"`
}

func geminiStops() words[Stop] {
	return words[Stop]{{StopEnd, "STOP"}, {StopCalls, "STOP"}, {StopLength, "MAX_TOKENS"}, {StopRefusal, "SAFETY"}}
}

func geminiChoices() words[string] {
	return words[string]{{ChoiceAuto, "AUTO"}, {ChoiceAuto, "VALIDATED"}, {ChoiceAny, "ANY"}, {ChoiceNone, "NONE"}}
}

// geminiSign moves the reasoning's signature to where Gemini puts it: on the
// first call, which is always signed, or else on the last block.
func geminiSign(blocks []Block, model string) []Block {
	var signature string
	var signed []Block
	for _, b := range blocks {
		if b.Kind == KindReasoning {
			signature, b.Signature = cmp.Or(b.Signature, signature), ""
		}
		signed = append(signed, b)
	}
	if i := slices.IndexFunc(signed, func(b Block) bool { return b.Kind == KindCall }); i >= 0 {
		signed[i].Signature = cmp.Or(signed[i].Signature, signature, "call-of-"+model)
	} else if signature != "" {
		signed[len(signed)-1].Signature = signature
	}
	return signed
}

func geminiPartOf(b Block) geminiPart {
	p := geminiPart{Signature: b.Signature}
	if !oneOf(b.Signature, geminiPlaceholders) {
		p.Signature = base64.StdEncoding.EncodeToString([]byte(b.Signature))
	}
	switch {
	case b.Kind == KindCall:
		p.Call = &geminiCall{b.ID, b.Name, json.RawMessage(cmp.Or(b.Args, "{}"))}
	case b.Kind == KindResult:
		outcome := geminiOutcome{Output: &b.Text}
		if b.IsError {
			outcome = geminiOutcome{Error: &b.Text}
		}
		p.Result = &geminiResult{b.ID, b.Name, marshal(outcome), convert(b.Media, geminiPartOf)}
	case b.URL != "":
		p.File = &geminiMedia{MimeType: b.MediaType, URI: b.URL}
	case b.Data != "":
		p.Inline = &geminiMedia{MimeType: b.MediaType, Data: b.Data}
	default:
		p.Text, p.Thought = &b.Text, b.Kind == KindReasoning
	}
	return p
}

func (p geminiPart) block() Block {
	b := Text(value(p.Text))
	switch media := cmp.Or(p.Inline, p.File); {
	case p.Call != nil:
		b = Call(p.Call.ID, p.Call.Name, cmp.Or(string(p.Call.Args), "{}"))
	case p.Result != nil:
		var outcome geminiOutcome
		_ = json.Unmarshal(p.Result.Response, &outcome) // Any other object is shown as JSON.
		text := cmp.Or(outcome.Error, outcome.Output, new(string(p.Result.Response)))
		b = Result(p.Result.ID, *text, convert(p.Result.Parts, geminiPart.block)...)
		b.Name, b.IsError = p.Result.Name, outcome.Error != nil
	case media != nil:
		b = Block{Kind: KindDocument, MediaType: media.MimeType, Data: media.Data, URL: media.URI}
		if strings.HasPrefix(media.MimeType, "image/") {
			b.Kind = KindImage
		}
	case p.Thought:
		b.Kind = KindReasoning
	}
	b.Signature, _ = p.signature()
	return b
}

// signature decodes the part's signature, and reports whether it was well formed.
func (p geminiPart) signature() (string, bool) {
	if oneOf(p.Signature, geminiPlaceholders) {
		return p.Signature, true
	}
	decoded, err := base64.StdEncoding.DecodeString(p.Signature)
	if err != nil {
		return p.Signature, false
	}
	return string(decoded), true
}
