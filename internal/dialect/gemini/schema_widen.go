package gemini

import (
	"bytes"

	"proxyd/internal/rawjson"
)

// widen writes a schema in Google's subset of OpenAPI as JSON Schema.
func (p *parser) widen(w *rawjson.Writer, schema rawjson.Value) {
	if schema.Kind() != rawjson.Object {
		w.Raw(schema.Raw())
		return
	}
	kind := enum(schema.Lookup("type"), "type_unspecified", "string", "number", "integer", "boolean", "array", "object", "null")
	nullable := schema.Lookup("nullable").True() && kind != "null"
	w.Lit(`{`)
	for key, value := range schema.Members() {
		name := keyword(key.String())
		if !key.Is(name) && schema.Lookup(name).Kind() != rawjson.Absent {
			p.refuse("a schema gives %s twice, in two spellings", name)
		}
		if key.Is("example") {
			w.Lit(`"examples":[`).Raw(value.Raw()).Lit(`]`)
		} else if value.IsSet() || name == "default" {
			p.widenMember(w, name, value, kind, nullable)
		}
	}
	w.Lit(`}`)
}

// keyword gives JSON Schema's name for one of Google's.
func keyword(name string) string {
	for _, pair := range [...][2]string{
		{"any_of", "anyOf"}, {"min_items", "minItems"}, {"max_items", "maxItems"}, {"min_length", "minLength"}, {"max_length", "maxLength"},
		{"min_properties", "minProperties"}, {"max_properties", "maxProperties"}, {"property_ordering", "propertyOrdering"},
		{"additional_properties", "additionalProperties"}, {"example", "examples"}, {"ref", "$ref"}, {"defs", "$defs"},
	} {
		if pair[0] == name {
			return pair[1]
		}
	}
	return name
}

func (p *parser) widenMember(w *rawjson.Writer, name string, value rawjson.Value, kind string, nullable bool) {
	switch name {
	case "nullable":
	case "propertyOrdering":
		p.r.Extras.Add(name)
	case "type":
		widenType(w, value, kind, nullable)
	case "format":
		if !value.Is("enum") {
			w.Key(name).Raw(value.Raw())
		}
	case "items", "additionalProperties":
		p.widen(w.Key(name), value)
	case "properties", "$defs":
		w.Key(name).Lit(`{`)
		for property, schema := range value.Members() {
			p.widen(writeKey(w, property), schema)
		}
		w.Lit(`}`)
	case "anyOf":
		w.Key(name).Lit(`[`)
		for option := range list(value) {
			p.widen(w, option)
		}
		if nullable {
			w.Lit(`{"type":"null"}`)
		}
		w.Lit(`]`)
	case "enum", "required":
		widenList(w.Key(name), value, name == "enum" && (kind == "integer" || kind == "number"), name == "enum" && nullable)
	case "minItems", "maxItems", "minLength", "maxLength", "minProperties", "maxProperties", "minimum", "maximum":
		writeUnquoted(w.Key(name), value)
	default:
		if rest, local := value.Str().CutPrefix("#/defs/"); local && name == "$ref" {
			w.Key(name).Str(rawjson.Str("#/$defs/"), rest)
		} else {
			w.Key(name).Raw(value.Raw())
		}
	}
}

func widenType(w *rawjson.Writer, given rawjson.Value, kind string, nullable bool) {
	switch {
	case kind == "type_unspecified":
	case kind == "":
		w.Lit(`"type":`).Raw(given.Raw())
	case nullable:
		w.Lit(`"type":[`).String(kind).Lit(`"null"]`)
	default:
		w.Lit(`"type":`).String(kind)
	}
}

func widenList(w *rawjson.Writer, items rawjson.Value, numeric, nullable bool) {
	if items.Kind() == rawjson.Array && !nullable && (!numeric || items.First().Kind() != rawjson.String) {
		w.Raw(items.Raw())
		return
	}
	w.Lit(`[`)
	if items.First().Kind() == rawjson.Number { // Items would skip all but the first
		w.Raw(bytes.TrimSpace(items.Raw()[1 : len(items.Raw())-1]))
		items = rawjson.Value{}
	}
	for item := range list(items) {
		if numeric {
			writeUnquoted(w, item)
		} else {
			w.Raw(item.Raw())
		}
	}
	if nullable {
		w.Lit(`null`)
	}
	w.Lit(`]`)
}

func writeUnquoted(w *rawjson.Writer, v rawjson.Value) {
	if n := number(v); n.IsSet() {
		v = n
	}
	w.Raw(v.Raw())
}

func writeKey(w *rawjson.Writer, key rawjson.Str) *rawjson.Writer {
	w.Str(key)
	w.Buf = append(w.Buf, ':')
	return w
}
