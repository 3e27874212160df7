package llm

import "proxyd/internal/rawjson"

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
