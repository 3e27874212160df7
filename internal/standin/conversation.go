package standin

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Kind tells what a [Block] holds.
type Kind string

// The kinds of block. A block that has no neutral form keeps its wire type as its kind.
const (
	KindText      Kind = "text"
	KindImage     Kind = "image"
	KindDocument  Kind = "document"
	KindReasoning Kind = "reasoning"
	KindCall      Kind = "call"
	KindResult    Kind = "result"
)

// Block is one piece of a turn or an answer.
type Block struct {
	Kind Kind
	Text string // of text, reasoning, a result or a plain-text document

	// Signature is on reasoning, except in Gemini, which signs the call or the
	// text that follows and writes the signature in base64.
	Signature string

	ID        string // of a call, of the call that a result answers, or of a Responses reasoning item
	Name      string // of the tool
	Namespace string
	Args      string // a JSON object, or raw text if Custom
	Custom    bool   // a call of a free-form tool (Responses), or its result

	IsError bool    // the tool failed
	Media   []Block // the images and documents inside a result

	MediaType string
	Data      string // base64; of redacted reasoning, the same as Signature
	URL       string // in place of Data
}

// Text returns a text block.
func Text(text string) Block { return Block{Kind: KindText, Text: text} }

// Reasoning returns a reasoning block. The signature may be empty.
func Reasoning(text, signature string) Block {
	return Block{Kind: KindReasoning, Text: text, Signature: signature}
}

// Call returns a tool call whose arguments are the JSON object args.
func Call(id, name, args string) Block { return Block{Kind: KindCall, ID: id, Name: name, Args: args} }

// Result returns what the call with that id gave.
func Result(id, text string, media ...Block) Block {
	return Block{Kind: KindResult, ID: id, Text: text, Media: media}
}

// Image returns an image of base64 data.
func Image(mediaType, data string) Block {
	return Block{Kind: KindImage, MediaType: mediaType, Data: data}
}

// Document returns a file of base64 data.
func Document(mediaType, data string) Block {
	return Block{Kind: KindDocument, MediaType: mediaType, Data: data}
}

// Role is who speaks in a [Turn].
type Role string

// The roles. Tool results are the user's.
const (
	RoleSystem    Role = "system"
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// Turn is what one role says before another speaks.
type Turn struct {
	Role   Role
	Blocks []Block
}

// User returns a turn of the user's.
func User(blocks ...Block) Turn { return Turn{RoleUser, blocks} }

// Assistant returns a turn of the model's.
func Assistant(blocks ...Block) Turn { return Turn{RoleAssistant, blocks} }

// Tool is a tool on offer.
type Tool struct {
	Name        string
	Type        string // the wire type of anything but a plain function: "custom", "web_search_20250305"
	Namespace   string // Responses only
	Description string
	Schema      string // JSON Schema; a client sends an object of no properties by default
}

// Tools returns plain functions with these names.
func Tools(names ...string) []Tool {
	tools := make([]Tool, len(names))
	for i, name := range names {
		tools[i].Name = name
	}
	return tools
}

func (t Tool) schema() json.RawMessage {
	if t.Type != "" {
		return nil
	}
	return json.RawMessage(cmp.Or(t.Schema, `{"type":"object","properties":{}}`))
}

// The values of [Conversation.Choice] that are not a tool's name.
const (
	ChoiceAuto = "(auto)"
	ChoiceAny  = "(any)"
	ChoiceNone = "(none)"
)

// Conversation is a request in no dialect: what a client sends, and what a seat understood.
type Conversation struct {
	Model     string
	System    string // a seat joins the leading system texts with blank lines
	Turns     []Turn // a seat merges neighbours of one role
	Tools     []Tool
	Choice    string // empty, a Choice constant, or the name of the forced tool
	MaxTokens int    // Messages requires one, so its client sends 4096 by default
	Stream    bool

	// Extra, if set, marshals to top-level fields that a client adds to the body, over its own.
	Extra any
}

// Prompt returns a conversation of one user turn.
func Prompt(model, text string) Conversation {
	return Conversation{Model: model, Turns: []Turn{User(Text(text))}}
}

// Then returns the next request: c, the reply as a real client replays it
// (signatures included), and a user turn of the given blocks.
func (c Conversation) Then(r *Reply, next ...Block) Conversation {
	c.Turns = append(slices.Clip(c.Turns), Assistant(r.Blocks...), User(next...))
	return c
}

// Blocks returns the blocks of one kind from every turn, those inside results too.
func (c Conversation) Blocks(kind Kind) []Block {
	var found []Block
	for _, turn := range c.Turns {
		for _, b := range turn.Blocks {
			if b.Kind == kind {
				found = append(found, b)
			}
			found = append(found, ofKind(b.Media, kind)...)
		}
	}
	return found
}

// Text returns the text blocks of every turn, a line each.
func (c Conversation) Text() string { return joinText(c.Blocks(KindText), "\n") }

// Signatures returns every signature in the history, wherever its dialect keeps it.
func (c Conversation) Signatures() []string {
	var found []string
	for _, turn := range c.Turns {
		found = append(found, signatures(turn.Blocks)...)
	}
	return found
}

// ToolNames returns the names of the tools on offer.
func (c Conversation) ToolNames() []string {
	var names []string
	for _, t := range c.Tools {
		names = append(names, t.Name)
	}
	return names
}

// add appends what a seat has read to its view of the conversation.
func (c *Conversation) add(role Role, blocks ...Block) {
	last := len(c.Turns) - 1
	switch {
	case len(blocks) == 0:
	case role == RoleSystem && last < 0:
		if c.System != "" {
			c.System += "\n\n"
		}
		c.System += joinText(blocks, "\n\n")
	case last >= 0 && c.Turns[last].Role == role:
		c.Turns[last].Blocks = append(c.Turns[last].Blocks, blocks...)
	default:
		c.Turns = append(c.Turns, Turn{role, blocks})
	}
}

// resultOf folds a result's content into its text and its media.
func resultOf(id string, content []Block) Block {
	result := Result(id, joinText(ofKind(content, KindText), "\n"))
	for _, b := range content {
		if b.Kind != KindText {
			result.Media = append(result.Media, b)
		}
	}
	return result
}

// content is the reverse of resultOf.
func (b Block) content() []Block {
	if b.Text == "" {
		return b.Media
	}
	return append([]Block{Text(b.Text)}, b.Media...)
}

func (b Block) dataURL() string { return cmp.Or(b.URL, "data:"+b.MediaType+";base64,"+b.Data) }

func mediaAt(kind Kind, url string) Block {
	rest, inline := strings.CutPrefix(url, "data:")
	if !inline {
		return Block{Kind: kind, URL: url}
	}
	mediaType, data, _ := strings.Cut(rest, ";base64,")
	return Block{Kind: kind, MediaType: mediaType, Data: data}
}

func ofKind(blocks []Block, kind Kind) []Block {
	var found []Block
	for _, b := range blocks {
		if b.Kind == kind {
			found = append(found, b)
		}
	}
	return found
}

func joinText(blocks []Block, separator string) string {
	return strings.Join(convert(blocks, func(b Block) string { return b.Text }), separator)
}

func signatures(blocks []Block) []string {
	var found []string
	for _, b := range blocks {
		if b.Signature != "" {
			found = append(found, b.Signature)
		}
	}
	return found
}
