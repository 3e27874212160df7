package llm

import "proxyd/internal/rawjson"

// Role says whose turn a message is. Tool results are the User's.
type Role uint8

// The roles.
const (
	User Role = iota
	Assistant
	System
)

// Message is one element of the request's history, as the client divided it.
type Message struct {
	Role  Role
	Parts []Part
	Src   rawjson.Value // the element: removing it removes the message
}

// PartKind is the type of a Part, or of a block in a reply.
type PartKind uint8

// The kinds of part, and the fields that each uses.
const (
	Text      PartKind = iota // Text
	Media                     // File
	Reasoning                 // Text, Signature, Proof
	Call                      // ID, Name, Namespace, Form, Args
	Result                    // ID, Content, IsError; Name if the dialect gives it
	Record                    // work that a vendor's own tool did: Name is its type, and others read Src as text
	Opaque                    // what only a seat of the same dialect can read: Name is its type
	Reference                 // a change in the tools on offer: Name is the tool's, and Text ends a sentence about it
)

// Part is one piece of a message.
type Part struct {
	Kind    PartKind
	Form    ToolKind
	IsError bool

	Text      rawjson.Str
	ID        rawjson.Str // may be empty in a dialect that pairs calls and results by name and order
	Name      rawjson.Str
	Namespace rawjson.Str
	// Args is a JSON object, or a JSON string that holds one. For a Custom call it is a string of free text.
	Args    []byte
	Content []Part
	File    *File

	// Signature is the opaque value that the client replayed with the reasoning, sealed or not.
	Signature rawjson.Str
	// Proof is what the seat's Reader gave to Sequencer.Close, back from under its seal. It is valid
	// JSON, but it has been through the client's hands: take only the expected fields from it.
	Proof []byte

	// Src is the item or member whose removal takes this part, and no other, out of the body.
	// It is absent if there is none.
	Src rawjson.Value
}

// File is an image, document or recording, inline or by URL.
type File struct {
	Kind MediaKind
	MIME rawjson.Str // may be empty with a URL
	Data rawjson.Str // base64
	URL  rawjson.Str
	Name rawjson.Str // a document's title or file name, if it has one
}
