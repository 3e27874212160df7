package route

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxName bounds a name that a caller chose, in bytes.
const maxName = 128

// Clip shortens text to at most limit bytes and an ellipsis, between characters. The result shares no memory with a longer text.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Printable makes text safe for one line of a terminal, by spelling out whatever is not a visible character or a space.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return text
	}
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// percentEscape encodes %, the delimiters given, and every byte that a header cannot hold.
func percentEscape(text, delimiters string) string {
	const hex = "0123456789ABCDEF"
	needsEscape := func(r rune) bool { return r < ' ' || r > '~' || r == '%' || strings.ContainsRune(delimiters, r) }
	if !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var out []byte
	for _, c := range []byte(text) {
		if needsEscape(rune(c)) {
			out = append(out, '%', hex[c>>4], hex[c&0xf])
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}
