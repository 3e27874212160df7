package schema

import (
	"bytes"
	"strings"

	"proxyd/internal/rawjson"
)

// Types says of which JSON types a schema wants a value and its parts. It needs no compiling, so it
// serves also for a schema that checks nothing.
type Types struct {
	root    rawjson.Value
	schemas []rawjson.Value // all that may apply to the value, alternatives included
	left    *int            // work that may still be done; with none left, nothing is known
}

// TypesOf reads a schema. Of one that is empty or not JSON, nothing is known.
func TypesOf(schema string) Types {
	root, _ := new(rawjson.Doc).Parse([]byte(schema))
	t := Types{root: root, left: new(maxWork / compareWork)}
	t.add(root, 0)
	return t
}

func (t *Types) add(s rawjson.Value, depth int) {
	if s.Kind() != rawjson.Object || !t.spend(s) {
		return
	}
	if depth > maxDepth {
		*t.left = 0
		return
	}
	t.schemas = append(t.schemas, s)
	if path, local := strings.CutPrefix(s.Get("$ref").Text(), "#"); local {
		target := t.root
		for _, key := range strings.Split(path, "/")[1:] {
			if !t.spend(target) {
				return
			}
			target = target.Get(strings.NewReplacer("~1", "/", "~0", "~").Replace(key))
		}
		*t.left -= len(path)
		t.add(target, depth+1)
	}
	for _, key := range [...]string{"allOf", "anyOf", "oneOf"} {
		for sub := range s.Get(key).Items() {
			*t.left--
			t.add(sub, depth+1)
		}
	}
}

// spend pays for looking through an object or a list.
func (t *Types) spend(v rawjson.Value) bool {
	if *t.left > 0 {
		*t.left -= 1 + v.Len()
	}
	return *t.left > 0
}

func (t Types) within(find func(s rawjson.Value) rawjson.Value) Types {
	inner := Types{root: t.root, left: t.left}
	for _, s := range t.schemas {
		if t.spend(s) {
			inner.add(find(s), 0)
		}
	}
	return inner
}

func (t Types) member(key string) Types {
	return t.within(func(s rawjson.Value) rawjson.Value {
		properties := s.Get("properties")
		if t.spend(properties) && properties.Get(key).IsSet() {
			return properties.Get(key)
		}
		return s.Get("additionalProperties")
	})
}

func (t Types) item() Types {
	return t.within(func(s rawjson.Value) rawjson.Value { return s.Get("items") })
}

// kinds is a set of rawjson.Kind.
type kinds uint8

func (k kinds) has(kind rawjson.Kind) bool { return k&(1<<kind) != 0 }

// wanted is empty if the schema does not say.
func (t Types) wanted() (set kinds) {
	for _, s := range t.schemas {
		declared := s.Get("type")
		if !t.spend(s) || !t.spend(declared) || !t.spend(s.Get("enum")) {
			return 0
		}
		set |= kindNamed(declared) | 1<<s.Get("const").Kind()
		for name := range declared.Items() {
			set |= kindNamed(name)
		}
		for value := range s.Get("enum").Items() {
			set |= 1 << value.Kind()
		}
	}
	return set &^ (1 << rawjson.Absent)
}

func kindNamed(name rawjson.Value) kinds {
	switch string(name.Word()) {
	case "null":
		return 1 << rawjson.Null
	case "boolean":
		return 1 << rawjson.Bool
	case "number", "integer":
		return 1 << rawjson.Number
	case "string":
		return 1 << rawjson.String
	case "array":
		return 1 << rawjson.Array
	case "object":
		return 1 << rawjson.Object
	}
	return 0
}

// Member returns as JSON a member whose value was written with no type. It is a string, unless the schema
// wants no string and wants what the text spells, in JSON or as Python's True, False and None.
func (t Types) Member(key string, text []byte) []byte {
	spelling := bytes.TrimSpace(text)
	switch string(spelling) {
	case "True", "False":
		spelling = bytes.ToLower(spelling)
	case "None":
		spelling = []byte("null")
	}
	if value := t.member(key).spelled(spelling); value.Kind() != rawjson.Absent {
		return value.Raw()
	}
	return new(rawjson.Writer).Escape(text).Buf
}

// spelled returns the value that a string's text spells, if that is wanted and a string is not.
func (t Types) spelled(text []byte) rawjson.Value {
	if wanted := t.wanted(); wanted != 0 && !wanted.has(rawjson.String) {
		if value, err := new(rawjson.Doc).ParseStrict(text); err == nil && wanted.has(value.Kind()) {
			return value
		}
	}
	return rawjson.Value{}
}
