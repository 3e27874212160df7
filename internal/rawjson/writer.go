package rawjson

import "strconv"

// Writer appends JSON to Buf and puts in the commas. Constant parts are written as they look:
//
//	w.Lit(`{"type":"text","text":`).Str(text).Lit(`}`)
//
// No comma follows white space, so a Writer can also hold the frames of an event stream.
type Writer struct{ Buf []byte }

// Quoted returns plain text as a whole JSON string.
func Quoted(text string) []byte { return new(Writer).String(text).Buf }

// Reset empties the buffer and keeps its memory.
func (w *Writer) Reset() { w.Buf = w.Buf[:0] }

func (w *Writer) separate() {
	if n := len(w.Buf); n > 0 {
		switch w.Buf[n-1] {
		case '{', '[', ':', ',', ' ', '\n':
		default:
			w.Buf = append(w.Buf, ',')
		}
	}
}

// Lit writes a fragment of JSON that the program spelled, never one that holds outside text.
func (w *Writer) Lit(fragment string) *Writer {
	if fragment[0] != '}' && fragment[0] != ']' {
		w.separate()
	}
	w.Buf = append(w.Buf, fragment...)
	return w
}

// Key writes a member's key and colon.
func (w *Writer) Key(key string) *Writer {
	w.String(key)
	w.Buf = append(w.Buf, ':')
	return w
}

// Raw writes a whole value that is known to be valid JSON.
func (w *Writer) Raw(value []byte) *Writer {
	w.separate()
	w.Buf = append(w.Buf, value...)
	return w
}

// Str writes the pieces as one string.
func (w *Writer) Str(pieces ...Str) *Writer {
	w.BeginStr()
	for _, piece := range pieces {
		w.Buf = append(w.Buf, piece...)
	}
	return w.EndStr()
}

// BeginStr opens a string, for Piece to fill and EndStr to close.
func (w *Writer) BeginStr() *Writer {
	w.separate()
	w.Buf = append(w.Buf, '"')
	return w
}

// Piece adds to the open string.
func (w *Writer) Piece(piece Str) *Writer {
	w.Buf = append(w.Buf, piece...)
	return w
}

// EndStr closes the open string.
func (w *Writer) EndStr() *Writer {
	w.Buf = append(w.Buf, '"')
	return w
}

// String writes plain text as a string.
func (w *Writer) String(text string) *Writer { return w.Escape([]byte(text)) }

// Escape writes plain text, such as the JSON text of a call's arguments, as a string.
func (w *Writer) Escape(text []byte) *Writer {
	w.BeginStr()
	w.Buf = AppendEscaped(w.Buf, text)
	return w.EndStr()
}

// Int writes a number.
func (w *Writer) Int(n int64) *Writer {
	w.separate()
	w.Buf = strconv.AppendInt(w.Buf, n, 10)
	return w
}

// Bool writes true or false.
func (w *Writer) Bool(b bool) *Writer { return w.Lit(strconv.FormatBool(b)) }
