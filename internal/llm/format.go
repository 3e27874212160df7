package llm

import (
	"strings"

	"proxyd/internal/rawjson"
)

// FormatKind is the form that the answer's text must take.
type FormatKind uint8

// The forms.
const (
	FormatText FormatKind = iota
	FormatJSON
	FormatSchema
)

// Format is a request for structured output.
type Format struct {
	Kind   FormatKind
	Strict bool
	Name   rawjson.Str // may be empty
	Schema []byte      // JSON Schema
}

// SchemaInstructionNote names, among the changes, a schema that went as an Instruction.
const SchemaInstructionNote = "json_schema(as an instruction)"

// Instruction asks in words for an answer that fits the schema.
func (f *Format) Instruction() rawjson.Str {
	return rawjson.AppendEscaped([]byte("Answer with one JSON object that fits this JSON Schema, and nothing else: "), f.Schema)
}

// Resolve returns the part of a JSON Schema that a reference such as #/$defs/a names, or the absent Value.
func Resolve(schema rawjson.Value, ref string) rawjson.Value {
	path, local := strings.CutPrefix(ref, "#/")
	if !local {
		return rawjson.Value{}
	}
	for step := range strings.SplitSeq(path, "/") {
		schema = schema.Lookup(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	return schema
}
