package catalogue

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"proxyd/internal/llm"
)

// Layer is the quirks that a dialect, a provider, a model, a server or a seat sets. Its keys are the yaml
// tags of llm.Quirks. A key replaces what lies under it; with also_ before it, a list's key adds to that.
type Layer []setting

type setting struct {
	field int // of llm.Quirks
	value reflect.Value
	adds  bool
}

// Apply lays the layer over q, which then shares its lists.
func (l Layer) Apply(q *llm.Quirks) {
	fields := reflect.ValueOf(q).Elem()
	for _, s := range l {
		if field := fields.Field(s.field); s.adds {
			had := field.Len()
			field.Grow(s.value.Len())
			field.SetLen(had + s.value.Len())
			for i := range s.value.Len() {
				field.Index(had + i).Set(s.value.Index(i))
			}
		} else {
			field.Set(s.value)
		}
	}
}

// Set gives a quirk its value, as text. The entries of a list have spaces between them.
func (l *Layer) Set(key, text string) error {
	name, adds := strings.CutPrefix(key, "also_")
	field, ok := quirkFields()[name]
	if !ok || adds && field.Type.Kind() != reflect.Slice {
		return fmt.Errorf("no quirk is named %s", key)
	}
	value, words, choices := reflect.New(field.Type).Elem(), strings.Fields(text), strings.Fields(field.Tag.Get("choices"))
	if len(choices) > 0 && slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(choices, word) }) {
		return fmt.Errorf("%s takes only %s", key, strings.Join(choices, ", "))
	}
	*l = append(*l, setting{field.Index[0], value, adds})
	switch value.Kind() {
	case reflect.Slice:
		value.Set(reflect.MakeSlice(field.Type, len(words), len(words))) // with no room to spare, so adding to it copies it
		for i, word := range words {
			value.Index(i).SetString(word)
		}
	case reflect.String:
		value.SetString(text)
	default:
		return json.Unmarshal([]byte(text), value.Addr().Interface())
	}
	return nil
}

// UnmarshalYAML reads a mapping of quirks.
func (l *Layer) UnmarshalYAML(n *yaml.Node) error {
	var texts map[string]string
	err := n.Decode(&texts)
	for key, text := range texts {
		err = errors.Join(err, l.Set(key, text))
	}
	return err
}

var quirkFields = sync.OnceValue(func() map[string]reflect.StructField {
	byKey := map[string]reflect.StructField{}
	for field := range reflect.TypeFor[llm.Quirks]().Fields() {
		byKey[field.Tag.Get("yaml")] = field
	}
	return byKey
})
