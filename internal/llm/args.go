package llm

import (
	"bytes"

	"proxyd/internal/rawjson"
)

// WriteArgsString writes a Function call's Args as a string that holds JSON.
func WriteArgsString(w *rawjson.Writer, args []byte) *rawjson.Writer {
	switch {
	case len(args) == 0 || string(args) == `""` || string(args) == "null":
		return w.Lit(`"{}"`)
	case args[0] == '"':
		return w.Raw(args)
	}
	return w.Escape(args)
}

// WriteArgsObject writes a Function call's Args as an object. Arguments that are not one, such as
// those of a call that was cut short, are kept under the key "_raw".
func WriteArgsObject(w *rawjson.Writer, args []byte) *rawjson.Writer {
	switch {
	case len(args) == 0 || string(args) == `""` || string(args) == "null":
		return w.Lit(`{}`)
	case args[0] == '{':
		return w.Raw(args)
	case args[0] == '"':
		var doc rawjson.Doc
		if root, err := doc.Parse(rawjson.Str(args[1 : len(args)-1]).Bytes()); err == nil && root.Kind() == rawjson.Object {
			return w.Raw(root.Raw())
		}
	}
	return w.Lit(`{"_raw":`).Raw(args).Lit(`}`)
}

// BrokenArguments is the problem of a finished call for whose arguments IsObject is false.
const BrokenArguments = "a tool call's arguments are not a whole JSON object"

// IsObject reports whether a call's text is a JSON object. The doc is scratch space.
func IsObject(doc *rawjson.Doc, text rawjson.Str) bool {
	defer doc.Reset()
	root, err := doc.Parse(bytes.TrimSpace(text.Bytes()))
	return err == nil && root.Kind() == rawjson.Object
}
