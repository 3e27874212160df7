package markup

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"proxyd/internal/rawjson"
)

// Sources is the texts from which a model may have copied markup: what users wrote, and what tools returned.
type Sources struct {
	// Texts are still escaped as JSON strings. Only those that pass MayQuote need be here.
	Texts []string
	// Incomplete is set if some were left out for their size.
	Incomplete bool

	letters  []byte
	searches int
}

// contain tells whether all the pieces of markup are in the sources (yes), or surely none of them (no).
func (s *Sources) contain(pieces [][]byte) match {
	const maxSearches = 2 * maxCalls
	if s.searches += len(pieces); s.searches > maxSearches {
		return maybe
	}
	for _, text := range s.Texts {
		s.letters = appendLetters(s.letters, rawjson.Str(text).Bytes())
	}
	s.Texts = nil
	found := 0
	for _, piece := range pieces {
		if len(s.letters) > 0 && bytes.Contains(s.letters, appendLetters(nil, piece)) {
			found++
		}
	}
	switch {
	case found == len(pieces):
		return yes
	case found > 0 || s.Incomplete:
		return maybe
	}
	return no
}

// appendLetters keeps of a text what survives copying: its letters and digits, however often they
// were escaped, without the numbers that tools put before lines.
func appendLetters(dst, text []byte) []byte {
	lineBegun := false
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if r == '\\' {
			r, size = unescape(text)
		}
		text = text[size:]
		lineBegun = r != '\n' && (lineBegun || unicode.IsLetter(r))
		if lineBegun && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// unescape reads the backslash that starts a text, and the escape that it may begin.
func unescape(text []byte) (r rune, size int) {
	switch {
	case len(text) > 1 && bytes.IndexByte([]byte("nrt"), text[1]) >= 0:
		size = len(`\n`)
	case len(text) > 5 && text[1] == 'u' && len(bytes.Trim(text[2:6], "0123456789abcdefABCDEF")) == 0:
		size = len(`\u0000`)
	default:
		return '\\', 1
	}
	var decoded [utf8.UTFMax]byte
	r, _ = utf8.DecodeRune(rawjson.Str(text[:size]).AppendDecoded(decoded[:0]))
	return r, size
}

// MayQuote reports whether a text may hold a call of any tool, anywhere in it.
func MayQuote(escaped rawjson.Str) bool {
	text := rawjson.Str(escaped.Bytes()).Bytes() // a tool's result is often JSON itself
	return foundAt(text, '<', opensTag) || foundAt(text, '[', opensList) ||
		foundAt(text, '{', opensObject) && (bytes.Contains(text, []byte(`"arguments"`)) || bytes.Contains(text, []byte(`"parameters"`)))
}

// Code is full of brackets, so each of these looks first at what is cheap to see.

func opensTag(text []byte) bool {
	return len(text) > 1 && text[1] > '/' && startsCall(text, nil) == yes
}

func opensList(text []byte) bool {
	rest := trimLeft(text[1:])
	n := nameLength(rest)
	return n < len(rest) && (rest[n] == '(' && pythonHead.Match(clip(rest, longestTag)) || string(rest[:n]) == "TOOL_CALLS")
}

func opensObject(text []byte) bool {
	return bytes.HasPrefix(trimLeft(text[1:]), []byte(`"`)) && startsJSONCall(text) == yes
}

// foundAt reports whether the test holds at some place where the text has the byte.
func foundAt(text []byte, c byte, test func(rest []byte) bool) bool {
	for {
		i := bytes.IndexByte(text, c)
		if i < 0 {
			return false
		}
		if test(text[i:]) {
			return true
		}
		text = text[i+1:]
	}
}
