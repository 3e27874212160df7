package gemini

import (
	"bytes"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Bounds on inlining, which a few references could otherwise make exponential.
const (
	maxSchemaDepth  = 48
	maxRefs         = 256 // distinct ones
	maxGrowth       = 2   // inlined bytes for each byte of a schema
	growthAllowance = 1 << 20
)

// narrower writes a JSON Schema in Google's subset of OpenAPI, and notes each keyword that is lost.
type narrower struct {
	w       *rawjson.Writer
	dropped *llm.Notes
	root    rawjson.Value
	refs    map[string]rawjson.Value
	path    []rawjson.Value // the schemas being written, to find cycles
	budget  int
}

// newNarrower starts on one request, whose schemas share what they may grow by.
func newNarrower(dropped *llm.Notes) *narrower {
	return &narrower{dropped: dropped, budget: growthAllowance}
}

func (n *narrower) narrow(w *rawjson.Writer, schema rawjson.Value) {
	n.w, n.root, n.refs = w, schema, nil
	n.budget += maxGrowth * len(schema.Raw())
	n.schema(schema, 0)
}

func (n *narrower) lose(keyword string) { n.dropped.Add("schema(" + keyword + ")") }

// schema writes the union of a schema and those that it includes. The first to give a keyword wins.
func (n *narrower) schema(v rawjson.Value, depth int) {
	if depth > maxSchemaDepth {
		n.lose("depth")
		n.w.Lit(`{}`)
		return
	}
	outer := len(n.path)
	n.include(v)
	layers := n.path[outer:]
	var seen []string
	n.w.Lit(`{`)
	for _, layer := range layers {
		for key, value := range layer.Members() {
			name := key.String()
			if slices.Contains(seen, name) {
				continue
			}
			if n.keyword(name, value, layers, depth) {
				seen = append(seen, name)
			}
		}
	}
	if !slices.Contains(seen, "items") && hasType(first(layers, "type"), "array") {
		n.w.Lit(`"items":{}`) // Google demands it
	}
	n.w.Lit(`}`)
	n.path = n.path[:outer]
}

// include adds to the path a schema, what it refers to, and the members of its allOf.
func (n *narrower) include(v rawjson.Value) {
	if len(n.path) >= 4*maxSchemaDepth {
		n.lose("depth")
		return
	}
	n.path = append(n.path, v)
	if ref := v.Lookup("$ref"); ref.IsSet() {
		target := n.resolve(ref.Text())
		if size := len(target.Raw()); size == 0 || size > n.budget || slices.Contains(n.path, target) {
			n.lose("$ref")
		} else {
			n.budget -= size
			n.include(target)
		}
	}
	for member := range v.Lookup("allOf").Items() {
		n.include(member)
	}
}

func (n *narrower) resolve(ref string) rawjson.Value {
	target, known := n.refs[ref]
	if known || len(n.refs) == maxRefs {
		return target
	}
	target = llm.Resolve(n.root, ref)
	if n.refs == nil {
		n.refs = map[string]rawjson.Value{}
	}
	n.refs[ref] = target
	return target
}

// keyword writes one keyword if Google knows it, and reports whether it has been dealt with for all layers.
func (n *narrower) keyword(name string, value rawjson.Value, layers []rawjson.Value, depth int) bool {
	switch {
	case slices.Contains([]string{"$schema", "$defs", "definitions", "$ref", "nullable"}, name):
		if name == "nullable" && value.True() && !hasType(first(layers, "type"), "null") {
			n.w.Lit(`"nullable":true`)
		}
	case slices.Contains([]string{"title", "description", "default", "example", "pattern", "minimum", "maximum", "minItems", "maxItems",
		"minLength", "maxLength", "minProperties", "maxProperties", "propertyOrdering"}, name),
		name == "format" && slices.Contains([]string{"date-time", "int32", "int64", "float", "double"}, value.Text()),
		name == "enum" && allStrings(value):
		n.w.Key(name).Raw(value.Raw())
	case name == "const" && value.Kind() == rawjson.String && !first(layers, "enum").IsSet():
		if n.w.Lit(`"enum":[`).Raw(value.Raw()).Lit(`]`); !first(layers, "type").IsSet() {
			n.w.Lit(`"type":"STRING"`)
		}
	case name == "type":
		n.types(value, first(layers, "anyOf").IsSet() || first(layers, "oneOf").IsSet())
	case name == "items" && value.Kind() == rawjson.Object:
		n.w.Key(name)
		n.schema(value, depth+1)
	case name == "properties":
		n.properties(layers, depth)
	case name == "required" && first(layers, "properties").IsSet(): // written with them
	case name == "anyOf", name == "oneOf" && !first(layers, "anyOf").IsSet():
		if name == "oneOf" {
			n.lose("oneOf->anyOf")
		}
		n.w.Lit(`"anyOf":[`)
		for option := range value.Items() {
			n.schema(option, depth+1)
		}
		n.w.Lit(`]`)
	case name == "allOf" && value.Len() == 1:
	default:
		n.lose(name)
		return false
	}
	return true
}

// types writes one type, or several as alternatives unless the schema has its own.
func (n *narrower) types(given rawjson.Value, hasOptions bool) {
	const mostTypes = 6 // JSON Schema has no more
	var names [][]byte
	for name := range list(given) {
		if !name.Is("null") && len(names) < mostTypes {
			names = append(names, bytes.ToUpper(name.Word()))
		}
	}
	switch {
	case len(names) == 0:
		n.w.Lit(`"type":"NULL"`)
		return
	case len(names) == 1:
		n.w.Lit(`"type":`).Escape(names[0])
	case hasOptions:
		n.lose("type")
	default:
		n.w.Lit(`"anyOf":[`)
		for _, name := range names {
			n.w.Lit(`{"type":`).Escape(name).Lit(`}`)
		}
		n.w.Lit(`]`)
	}
	if hasType(given, "null") {
		n.w.Lit(`"nullable":true`)
	}
}

// properties also writes required, since Google refuses a name there that has no property.
func (n *narrower) properties(layers []rawjson.Value, depth int) {
	optional := map[string]bool{}
	n.w.Lit(`"properties":{`)
	for _, layer := range layers {
		for key, schema := range layer.Lookup("properties").Members() {
			if name := key.String(); !optional[name] {
				optional[name] = true
				writeKey(n.w, key)
				n.schema(schema, depth+1)
			}
		}
	}
	n.w.Lit(`}`)
	if !first(layers, "required").IsSet() {
		return
	}
	n.w.Lit(`"required":[`)
	for _, layer := range layers {
		for name := range layer.Lookup("required").Items() {
			if still, defined := optional[name.Text()]; still {
				optional[name.Text()] = false
				n.w.Str(name.Str())
			} else if !defined {
				n.lose("required")
			}
		}
	}
	n.w.Lit(`]`)
}

func first(layers []rawjson.Value, keyword string) rawjson.Value {
	for _, layer := range layers {
		if v := layer.Lookup(keyword); v.Kind() != rawjson.Absent {
			return v
		}
	}
	return rawjson.Value{}
}

func hasType(types rawjson.Value, name string) bool {
	for t := range list(types) {
		if t.Is(name) {
			return true
		}
	}
	return false
}

func allStrings(items rawjson.Value) bool {
	for item := range items.Items() {
		if item.Kind() != rawjson.String {
			return false
		}
	}
	return items.Kind() == rawjson.Array
}
