package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// closedSchema forbids unlisted properties, and moves bounds into descriptions, as Anthropic requires of an answer's schema.
func closedSchema(schema []byte, dropped *llm.Notes) []byte {
	const mostValues = 20_000 // far past what Anthropic compiles, and each edit takes memory
	var doc rawjson.Doc
	root, err := doc.Parse(schema)
	if err != nil || doc.Values() > mostValues {
		return schema
	}
	edit := rawjson.NewSplice(root)
	closeObjects(&edit, root, dropped, true)
	return edit.AppendTo(nil)
}

// closeObjects leaves open an object whose properties are spread over several schemas, since nothing would fit them all once closed.
func closeObjects(edit *rawjson.Splice, schema rawjson.Value, dropped *llm.Notes, closes bool) {
	listed, open := schema.Lookup("properties").Kind() == rawjson.Object, true
	describeBounds(edit, schema, dropped)
	for key, value := range schema.Members() {
		switch string(key.Bytes()) {
		case "properties", "$defs", "definitions":
			for _, inner := range value.Members() {
				closeObjects(edit, inner, dropped, closes)
			}
		case "items":
			closeObjects(edit, value, dropped, closes)
		case "anyOf", "oneOf":
			if key.Is("oneOf") && !schema.Lookup("anyOf").IsSet() {
				edit.ReplaceStr(key, rawjson.Str("anyOf"))
				dropped.Add("schema(oneOf->anyOf)")
			}
			for option := range value.Items() {
				open = false
				closeObjects(edit, option, dropped, closes && !listed)
			}
		case "allOf":
			for option := range value.Items() {
				closeObjects(edit, option, dropped, false)
			}
			open = false
		case "additionalProperties", "$ref":
			open = false
		}
	}
	if closes && listed && open {
		edit.Append(schema, []byte(`"additionalProperties":false`))
		dropped.Add("schema(objects closed)")
	}
}

// describeBounds moves the keywords that Anthropic's structured output lacks into the description, where the model still reads them.
func describeBounds(edit *rawjson.Splice, schema rawjson.Value, dropped *llm.Notes) {
	var bounds rawjson.Writer
	for key, value := range schema.Members() {
		switch string(key.Bytes()) {
		case "minItems":
			if value.Int() <= 1 {
				continue
			}
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength", "maxItems", "uniqueItems", "minProperties", "maxProperties":
		default:
			continue
		}
		bounds.Key(key.String()).Raw(value.Raw())
		edit.Remove(value)
	}
	if len(bounds.Buf) > 0 {
		edit.Set(schema, "description", describe(schema, bounds.Buf))
		dropped.Add("schema(bounds described)")
	}
}

// describe returns a schema's description as JSON, with a sentence about members that had to leave the schema.
func describe(schema rawjson.Value, members []byte) []byte {
	var w rawjson.Writer
	if w.BeginStr().Piece(schema.Lookup("description").Str()); len(w.Buf) > len(`"`) {
		w.Piece(rawjson.Str(`\n\n`))
	}
	w.Buf = rawjson.AppendEscaped(w.Piece(rawjson.Str("It must also fit {")).Buf, members)
	return w.Piece(rawjson.Str("}")).EndStr().Buf
}
