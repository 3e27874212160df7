package rawjson

import (
	"bytes"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// Str is the contents of a JSON string, without its quotes and still escaped. Two Strs joined are a Str.
type Str []byte

// Quote escapes text.
func Quote(text string) Str { return AppendEscaped(make([]byte, 0, len(text)), []byte(text)) }

// AppendEscaped appends text as the contents of a JSON string. Bytes outside ASCII pass untouched.
func AppendEscaped(dst, text []byte) Str {
	const hex = "0123456789abcdef"
	for {
		n := skipPlain(text, 0)
		dst = append(dst, text[:n]...)
		if n == len(text) {
			return dst
		}
		switch c := text[n]; c {
		case '"', '\\':
			dst = append(dst, '\\', c)
		case '\n':
			dst = append(dst, '\\', 'n')
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
		text = text[n+1:]
	}
}

// String returns the decoded text.
func (s Str) String() string { return string(s.Bytes()) }

// Bytes returns the decoded text, which is s itself unless it holds an escape.
func (s Str) Bytes() []byte {
	if bytes.IndexByte(s, '\\') < 0 {
		return s
	}
	return s.AppendDecoded(make([]byte, 0, len(s)))
}

// Is reports whether s decodes to text.
func (s Str) Is(text string) bool {
	rest, ok := s.CutPrefix(text)
	return ok && len(rest) == 0
}

// CutPrefix returns what follows prefix, however it is escaped, without reading the rest.
func (s Str) CutPrefix(prefix string) (rest Str, found bool) {
	rest = s
	for prefix != "" {
		if len(rest) == 0 {
			return s, false
		}
		if rest[0] != '\\' {
			if rest[0] != prefix[0] {
				return s, false
			}
			rest, prefix = rest[1:], prefix[1:]
			continue
		}
		have, width := unescape(rest)
		want, size := utf8.DecodeRuneInString(prefix)
		if have != want {
			return s, false
		}
		rest, prefix = rest[width:], prefix[size:]
	}
	return rest, true
}

// CutLine returns what follows the first line feed, or nothing if there is none.
func (s Str) CutLine() Str {
	for {
		i := bytes.IndexByte(s, '\\')
		if i < 0 {
			return s[len(s):]
		}
		r, width := unescape(s[i:])
		if s = s[i+width:]; r == '\n' {
			return s
		}
	}
}

// TrimLeft drops leading ASCII white space.
func (s Str) TrimLeft() Str {
	for len(s) > 0 {
		r, width := rune(s[0]), 1
		if r == '\\' {
			r, width = unescape(s)
		}
		if r > ' ' || !isSpace(byte(r)) {
			break
		}
		s = s[width:]
	}
	return s
}

// IsBlank reports whether s is empty or only ASCII white space.
func (s Str) IsBlank() bool { return len(s.TrimLeft()) == 0 }

// AppendDecoded appends the decoded text. A lone surrogate becomes U+FFFD.
func (s Str) AppendDecoded(dst []byte) []byte {
	for dst = slices.Grow(dst, len(s)); ; {
		i := bytes.IndexByte(s, '\\')
		if i < 0 {
			return append(dst, s...)
		}
		r, width := unescape(s[i:])
		dst = utf8.AppendRune(append(dst, s[:i]...), r)
		s = s[i+width:]
	}
}

// unescape reads the escape that s starts with.
func unescape(s Str) (r rune, width int) {
	if len(s) < 2 {
		return utf8.RuneError, len(s)
	}
	switch s[1] {
	case 'n':
		return '\n', 2
	case 't':
		return '\t', 2
	case 'r':
		return '\r', 2
	case 'b':
		return '\b', 2
	case 'f':
		return '\f', 2
	case 'u':
		return unescapeUnicode(s)
	}
	return rune(s[1]), 2
}

func unescapeUnicode(s Str) (r rune, width int) {
	r, ok := hex4(s[2:])
	if !ok {
		return utf8.RuneError, 2
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if rest, escaped := bytes.CutPrefix(s[6:], []byte(`\u`)); escaped {
		low, _ := hex4(rest)
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return utf8.RuneError, 6
}

func hex4(b []byte) (r rune, ok bool) {
	if len(b) < 4 {
		return 0, false
	}
	for _, c := range b[:4] {
		switch {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' <= 5:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return 0, false
		}
	}
	return r, true
}
