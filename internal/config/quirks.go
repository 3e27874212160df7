package config

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"proxyd/internal/catalogue"
	"proxyd/internal/llm"
)

// quirksFile is a seat's quirks as written: a value of quirksType.
type quirksFile struct{ fields reflect.Value }

// quirksType is llm.Quirks with an opt in each field, after one field of its own.
var quirksType = sync.OnceValue(func() reflect.Type {
	opts := map[reflect.Kind]any{reflect.String: opt[string]{}, reflect.Bool: opt[bool]{}, reflect.Int64: opt[count]{}, reflect.Slice: opt[list[string]]{}}
	fields := []reflect.StructField{{Name: "Server", Type: reflect.TypeFor[opt[string]](), Tag: `yaml:"server" doc:"The known quirks of this server"`}}
	for field := range reflect.TypeFor[llm.Quirks]().Fields() {
		fields = append(fields, reflect.StructField{Name: field.Name, Type: reflect.TypeOf(opts[field.Type.Kind()]), Tag: field.Tag})
	}
	return reflect.StructOf(fields)
})

func (f *quirksFile) decode(l *loader, n *node, label string, line int) bool {
	f.fields = reflect.New(quirksType()).Elem()
	return l.decodeStruct(n, label, line, f.fields)
}

func (quirksFile) schema([]string) *schema { return structSchema(quirksType()) }

// quirks validates a seat's quirks, and returns them laid over those of the server that they name.
func (l *loader) quirks(f quirksFile) catalogue.Layer {
	layer := catalogue.Layer{}
	for field, value := range f.fields.Fields() {
		if value.IsZero() {
			continue
		}
		key, choices, text := field.Tag.Get("yaml"), choicesOf(field), ""
		switch o := value.Interface().(type) {
		case opt[bool]:
			text = fmt.Sprint(o.value)
		case opt[count]:
			text = fmt.Sprint(o.value)
		case opt[list[string]]:
			text = strings.Join(l.eachOf(o.value, "entry of "+key, choices...), " ")
		case opt[string]:
			switch text = l.oneOf(o, key, choices...); {
			case key == "server":
				layer = append(layer, catalogue.BuiltIn().Servers[text]...)
				continue
			case key == "key_header":
				if text = http.CanonicalHeaderKey(text); o.valid && !isHeaderName(text) {
					l.fail(o.line, "key_header takes the name of a header, such as authorization")
				}
			case text == "none":
				text = ""
			}
		}
		_ = layer.Set(key, text) // what it would refuse is already reported, with its line
	}
	return layer
}
