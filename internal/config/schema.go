package config

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

// SchemaName is the file beside a config in which editors are told to look for the schema.
const SchemaName = "proxyd.schema.json"

// SchemaLine starts a config, and leads editors to that file.
const SchemaLine = "# yaml-language-server: $schema=" + SchemaName + "\n"

// schema is the part of JSON Schema that the config needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     float64            `json:"maximum,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Patterns    map[string]*schema `json:"patternProperties,omitempty"`
	Others      any                `json:"additionalProperties,omitempty"` // false, or a *schema
}

// described is a type that gives its own schema. Choices are the values that its key takes, or nil for any.
type described interface {
	schema(choices []string) *schema
}

// Schema returns the JSON Schema of the file, for editors. It is made from the types that the file
// is read into, so the two cannot drift. It describes the usual spelling: the loader also takes yes, or a quoted number.
func Schema() string {
	root := schemaOf(reflect.TypeFor[configFile](), nil)
	root.Dialect, root.Description = "http://json-schema.org/draft-07/schema#", "The config of proxyd"
	root.Patterns = map[string]*schema{"^x-": {Description: "Ignored: a place for anchors"}}
	text, _ := json.MarshalIndent(root, "", "  ") // it holds nothing that cannot be marshalled
	return string(text) + "\n"
}

func (opt[T]) schema(choices []string) *schema { return schemaOf(reflect.TypeFor[T](), choices) }

func (list[T]) schema(choices []string) *schema {
	item := schemaOf(reflect.TypeFor[T](), choices)
	whole := &schema{Type: []string{"array", "null"}, Items: item}
	if item.Properties != nil {
		return whole
	}
	return &schema{AnyOf: []*schema{whole, item}}
}

func (table[T]) schema([]string) *schema {
	return &schema{Type: []string{"object", "null"}, Others: schemaOf(reflect.TypeFor[T](), nil)}
}

func schemaOf(t reflect.Type, choices []string) *schema {
	number := func(kind string, least, most float64) *schema {
		return &schema{Type: []string{kind}, Minimum: &least, Maximum: most}
	}
	switch zero := reflect.Zero(t).Interface().(type) {
	case described:
		return zero.schema(choices)
	case string:
		return &schema{Type: []string{"string", "number"}, Enum: choices}
	case bool:
		return &schema{Type: []string{"boolean"}}
	case count:
		return number("integer", 1, mostCount)
	case port:
		return number("integer", 0, math.MaxUint16)
	case dollars:
		return number("number", 0, mostDollars)
	case percent:
		return number("number", 1, 100)
	case wait:
		return number("number", 0, mostSeconds)
	case Mend:
		return &schema{AnyOf: []*schema{{Type: []string{"boolean"}}, {Enum: []string{"full"}}}}
	case seconds:
		return number("number", leastSeconds, mostSeconds)
	}
	return structSchema(t)
}

// choicesOf lists the values that a key takes, or none if it takes any.
func choicesOf(field reflect.StructField) []string {
	return append(strings.Fields(field.Tag.Get("choices")), map[string][]string{
		"provider": catalogue.BuiltIn().ProviderNames(), "server": slices.Sorted(maps.Keys(catalogue.BuiltIn().Servers)),
		"dialect": Dialects(), "tool_owner": {clientOwner}, "commit": {commitEnd}, "sticky": {stickyTask},
		"auth": {AuthAWS, AuthGoogle}, "effort": llm.Efforts(), "kind": Kinds(), "format": alertFormats(), "on": AlertEvents(),
	}[field.Tag.Get("yaml")]...)
}

func structSchema(t reflect.Type) *schema {
	s := &schema{Type: []string{"object", "null"}, Properties: map[string]*schema{}, Others: false}
	for field := range t.Fields() {
		key := field.Tag.Get("yaml")
		s.Properties[key] = schemaOf(field.Type, choicesOf(field))
		s.Properties[key].Description = field.Tag.Get("doc")
		if field.Tag.Get("required") != "" {
			s.Required = append(s.Required, key)
		}
	}
	return s
}
