// Package sse reads and writes server-sent events. A frame keeps its original bytes, so that a
// stream can be watched and still be passed on unchanged.
package sse

import (
	"bytes"
	"iter"

	"proxyd/internal/rawjson"
)

// Frame is one event. Its slices are valid until the Reader is next filled.
type Frame struct {
	Raw   []byte // as received, with its closing blank line
	Event []byte
	Data  []byte // empty for a comment or padding
}

// Clone returns a frame that outlives the Reader's buffer.
func (f Frame) Clone() Frame {
	raw := bytes.Clone(f.Raw)
	within := func(field []byte) []byte {
		if at := bytes.Index(raw, field); at >= 0 {
			return raw[at : at+len(field)]
		}
		return bytes.Clone(field) // data of several lines
	}
	return Frame{raw, within(f.Event), within(f.Data)}
}

// Around returns the frame's bytes on either side of its data, unless that is empty or spans lines.
func (f Frame) Around() (before, after []byte, ok bool) {
	after = f.Raw[len(bytes.TrimRight(f.Raw, "\r\n")):]
	before, ok = bytes.CutSuffix(f.Raw[:len(f.Raw)-len(after)], f.Data)
	return before, after, ok && len(f.Data) > 0 && &f.Data[0] == &f.Raw[len(before)]
}

// Split yields the frames of a text that is all whole ones.
func Split(text []byte) iter.Seq[Frame] {
	return func(yield func(Frame) bool) {
		r := Reader{buf: text}
		for f, ok := r.Next(); ok && yield(f); {
			f, ok = r.Next()
		}
	}
}

// Begin starts a frame whose data is written next, as JSON on one line. The event name may be empty.
func Begin(w *rawjson.Writer, event string) *rawjson.Writer {
	if event != "" {
		w.Buf = append(append(append(w.Buf, "event: "...), event...), '\n')
	}
	w.Buf = append(w.Buf, "data: "...)
	return w
}

// End closes the frame that Begin started.
func End(w *rawjson.Writer) { w.Buf = append(w.Buf, '\n', '\n') }

// Comment writes a frame that clients ignore.
func Comment(w *rawjson.Writer, text string) {
	w.Buf = append(append(w.Buf, ": "...), text...)
	End(w)
}

// Edited writes a frame with its data as the splice has left it.
func Edited(w *rawjson.Writer, f Frame, data *rawjson.Splice) {
	End(Begin(w, string(f.Event)).Raw(OneLine(data.AppendTo(nil))))
}

// OneLine returns valid JSON text without the line breaks that would split a frame.
func OneLine(text []byte) []byte {
	if !bytes.ContainsAny(text, "\r\n") {
		return text
	}
	text = bytes.ReplaceAll(text, []byte("\n"), nil)
	return bytes.ReplaceAll(text, []byte("\r"), nil)
}
