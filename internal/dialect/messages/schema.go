package messages

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// typedSchema adds the "type" that Anthropic requires of a tool's schema and other vendors assume.
func typedSchema(doc *rawjson.Doc, schema []byte) []byte {
	root, err := doc.Parse(schema)
	if err != nil || root.Get("type").IsSet() {
		return schema
	}
	edit := rawjson.NewSplice(root)
	edit.Set(root, "type", []byte(`"object"`))
	return edit.AppendTo(nil)
}

// closedSchema forbids unlisted properties, as Anthropic requires of an answer's schema. Whatever
// fits the result also fits the original.
func closedSchema(schema []byte, dropped *llm.Notes) []byte {
	root, err := new(rawjson.Doc).Parse(schema)
	if err != nil {
		return schema
	}
	edit := rawjson.NewSplice(root)
	closeObjects(&edit, root, dropped)
	return edit.AppendTo(nil)
}

// closeObjects leaves open an object whose properties are spread over several schemas, since nothing would fit them all once closed.
func closeObjects(edit *rawjson.Splice, schema rawjson.Value, dropped *llm.Notes) {
	listed, open := schema.Lookup("properties").Kind() == rawjson.Object, true
	for key, value := range schema.Members() {
		switch string(key.Bytes()) {
		case "properties", "$defs", "definitions":
			for _, inner := range value.Members() {
				closeObjects(edit, inner, dropped)
			}
		case "items":
			closeObjects(edit, value, dropped)
		case "anyOf", "oneOf":
			for option := range value.Items() {
				if open = false; !listed {
					closeObjects(edit, option, dropped)
				}
			}
		case "additionalProperties", "allOf", "$ref":
			open = false
		}
	}
	if listed && open {
		edit.Append(schema, []byte(`"additionalProperties":false`))
		dropped.Add("schema(objects closed)")
	}
}
