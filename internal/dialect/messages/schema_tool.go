package messages

import (
	"strings"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// toolSchema gives a tool's schema the root that Anthropic requires: an object, and no union.
func toolSchema(doc *rawjson.Doc, schema []byte, dropped *llm.Notes) []byte {
	root, err := doc.Parse(schema)
	switch {
	case err == nil && hasUnion(root):
		return flatSchema(root, dropped)
	case err != nil || root.Get("type").IsSet():
		return schema
	}
	edit := rawjson.NewSplice(root)
	edit.Set(root, "type", []byte(`"object"`))
	return edit.AppendTo(nil)
}

func isUnion(key rawjson.Str) bool { return key.Is("anyOf") || key.Is("oneOf") || key.Is("allOf") }

func hasUnion(schema rawjson.Value) bool {
	for key := range schema.Members() {
		if isUnion(key) {
			return true
		}
	}
	return false
}

// flatSchema lists the properties of a root's options as its own, and tells of the union in the description.
// A property that they give in several forms may take any of them.
func flatSchema(root rawjson.Value, dropped *llm.Notes) []byte {
	dropped.Add("schema(root union flattened)")
	f := flattener{root: root, forms: map[string][]rawjson.Value{}, seen: map[fact]bool{}}
	f.gather(root, true)
	var w, unions rawjson.Writer
	w.Lit(`{"type":"object"`)
	for key, value := range root.Members() {
		switch name := key.String(); {
		case isUnion(key):
			unions.Key(name).Raw(value.Raw())
		case name != "type" && name != "properties" && name != "required" && name != "description":
			w.Key(name).Raw(value.Raw())
		}
	}
	w.Lit(`"description":`).Raw(describe(root, unions.Buf))
	f.writeProperties(&w)
	llm.WriteList(&w, "required", f.required)
	return w.Lit(`}`).Buf
}

// flattener gathers the properties of a schema and of its options.
type flattener struct {
	root     rawjson.Value
	names    []string
	forms    map[string][]rawjson.Value // each property's distinct schemas
	required []rawjson.Str
	seen     map[fact]bool
	followed int // references
}

// fact is something that is taken in only once.
type fact struct{ keyword, name, form string }

func (f *flattener) isNew(key fact) bool {
	known := f.seen[key]
	f.seen[key] = true
	return !known
}

// gather takes in one schema. It is binding if every input must fit it.
func (f *flattener) gather(schema rawjson.Value, binding bool) {
	const mostRefs = 64
	if ref := schema.Lookup("$ref").Text(); strings.HasPrefix(ref, "#/") && f.followed < mostRefs && f.isNew(fact{"$ref", ref, ""}) {
		f.followed++
		f.gather(llm.Resolve(f.root, ref), binding)
	}
	for key, form := range schema.Lookup("properties").Members() {
		name := key.String()
		if f.forms[name] == nil {
			f.names = append(f.names, name)
		}
		if f.isNew(fact{"properties", name, string(form.Raw())}) {
			f.forms[name] = append(f.forms[name], form)
		}
	}
	for name := range schema.Lookup("required").Items() {
		if binding && name.Kind() == rawjson.String && f.isNew(fact{"required", name.Text(), ""}) {
			f.required = append(f.required, name.Str())
		}
	}
	for key, options := range schema.Members() {
		if isUnion(key) {
			for option := range options.Items() {
				f.gather(option, binding && key.Is("allOf"))
			}
		}
	}
}

func (f *flattener) writeProperties(w *rawjson.Writer) {
	w.Lit(`"properties":{`)
	for _, name := range f.names {
		forms := f.forms[name]
		if w.Key(name); len(forms) == 1 {
			w.Raw(forms[0].Raw())
			continue
		}
		w.Lit(`{"anyOf":[`)
		for _, form := range forms {
			w.Raw(form.Raw())
		}
		w.Lit(`]}`)
	}
	w.Lit(`}`)
}
