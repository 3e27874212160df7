package llm

import (
	"bytes"
	"slices"
	"sync"

	"proxyd/internal/rawjson"
)

func isNoArgs(args []byte) bool {
	return len(args) == 0 || string(args) == `""` || string(args) == "null"
}

// WriteArgsString writes a Function call's Args as a string that holds JSON.
func WriteArgsString(w *rawjson.Writer, args []byte) *rawjson.Writer {
	switch {
	case isNoArgs(args):
		return w.Lit(`"{}"`)
	case args[0] == '"':
		return w.Raw(args)
	}
	return w.Escape(args)
}

// LegalArgs returns Args as they are if they hold an object, and otherwise the object that WriteArgsObject makes of them.
func LegalArgs(args []byte) (legal []byte, changed bool) {
	if isNoArgs(args) || args[0] == '{' || args[0] == '"' && holdsObject(args[1:len(args)-1]) {
		return args, false
	}
	return WriteArgsObject(new(rawjson.Writer), args).Buf, true
}

type argsScratch struct {
	text []byte
	doc  rawjson.Doc
}

// argsScratches spares an allocation for each call of a history.
var argsScratches = sync.Pool{New: func() any { return new(argsScratch) }}

func holdsObject(text rawjson.Str) bool {
	const kept = 1 << 20
	s := argsScratches.Get().(*argsScratch)
	s.text = text.AppendDecoded(slices.Grow(s.text[:0], len(text)))
	root, err := s.doc.Parse(s.text)
	isObject := err == nil && root.Kind() == rawjson.Object
	if s.doc.Reset(); cap(s.text) <= kept {
		argsScratches.Put(s)
	}
	return isObject
}

// WriteArgsObject writes a Function call's Args as an object. Arguments that are not one, such as
// those of a call that was cut short, are kept under the key "_raw".
func WriteArgsObject(w *rawjson.Writer, args []byte) *rawjson.Writer {
	writeArgsObject(w, args)
	return w
}

// WriteArgsObject is the function of that name for a past call, and notes any change.
func (t *Fit) WriteArgsObject(w *rawjson.Writer, args []byte) *rawjson.Writer {
	if writeArgsObject(w, args) {
		t.Dropped.Add(BrokenArgumentsNote)
	}
	return w
}

// WriteArgsString is the function of that name for a past call. It makes the arguments legal, and notes any change.
func (t *Fit) WriteArgsString(w *rawjson.Writer, args []byte) *rawjson.Writer {
	args, changed := LegalArgs(args)
	if changed {
		t.Dropped.Add(BrokenArgumentsNote)
	}
	return WriteArgsString(w, args)
}

// BrokenArgumentsNote says that a past call's arguments went under "_raw".
const BrokenArgumentsNote = "broken_arguments(wrapped)"

func writeArgsObject(w *rawjson.Writer, args []byte) (wrapped bool) {
	switch {
	case isNoArgs(args):
		w.Lit(`{}`)
		return false
	case args[0] == '{':
		w.Raw(args)
		return false
	case args[0] == '"':
		var doc rawjson.Doc
		if root, err := doc.Parse(rawjson.Str(args[1 : len(args)-1]).Bytes()); err == nil && root.Kind() == rawjson.Object {
			w.Raw(root.Raw())
			return false
		}
	}
	w.Lit(`{"_raw":`).Raw(args).Lit(`}`)
	return true
}

// BrokenArguments is the problem of a finished call for whose arguments IsObject is false.
const BrokenArguments = "a tool call's arguments are not a whole JSON object"

// IsObject reports whether a call's text is a JSON object. The doc is scratch space.
func IsObject(doc *rawjson.Doc, text rawjson.Str) bool {
	defer doc.Reset()
	root, err := doc.Parse(bytes.TrimSpace(text.Bytes()))
	return err == nil && root.Kind() == rawjson.Object
}
