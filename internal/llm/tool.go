package llm

import "proxyd/internal/rawjson"

// ToolKind says how a tool is called and who runs it.
type ToolKind uint8

// The kinds of tool. The caller runs all but the last.
const (
	Function ToolKind = iota // takes JSON that fits Schema
	Custom                   // takes free text, perhaps under Grammar
	Search                   // finds further tools; takes JSON that fits Schema
	Typed                    // defined by its Type, with a schema that only its vendor knows
	Vendor                   // run by the vendor
)

// Tool is one declared tool.
type Tool struct {
	Kind     ToolKind
	Strict   bool
	Deferred bool // hidden from the model until a search finds it

	Type        rawjson.Str // for Search, Typed and Vendor
	Name        rawjson.Str // may be empty for those
	Namespace   rawjson.Str
	Description rawjson.Str
	Schema      []byte // JSON Schema; never empty in the plain form
	Grammar     rawjson.Str
	Search      *WebSearch // set for a Vendor tool that searches the web
}

// Label is the tool's name or, failing that, its type.
func (t *Tool) Label() rawjson.Str {
	if len(t.Name) > 0 {
		return t.Name
	}
	return t.Type
}
