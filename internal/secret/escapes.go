package secret

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strings"
)

// needlessEscapes yields each escape in raw JSON that stands for a part of a secret or of its label, with its usual
// spelling. Encoders differ: PHP's writes \/, .NET's \u002B and Gson's \u003d. JSON inside a string has more backslashes.
func needlessEscapes(raw []byte) iter.Seq2[span, []byte] {
	return func(yield func(span, []byte) bool) {
		spelling := []byte(`\?`)
		for at := 0; ; {
			i := bytes.IndexByte(raw[at:], '\\')
			if i < 0 {
				return
			}
			from := at + i
			for at = from; at < len(raw) && raw[at] == '\\'; {
				at++
			}
			c, n := escapedByte(raw[at:])
			if n == 0 {
				continue
			}
			at, spelling[1] = at+n, c
			usual := spelling[1:]
			switch c {
			case '"':
				usual = spelling
			case '\t':
				usual, spelling[1] = spelling, 't'
			}
			if !yield(span{from, at}, usual) {
				return
			}
		}
	}
}

// escapedByte reads what follows a backslash, and returns its length if the escape is needless.
func escapedByte(rest []byte) (c byte, n int) {
	switch {
	case len(rest) > 0 && rest[0] == '/':
		return '/', 1
	case len(rest) < len("u0000") || string(rest[:3]) != "u00":
		return 0, 0
	}
	var code [1]byte
	if _, err := hex.Decode(code[:], rest[3:5]); err != nil || !isAlphanumeric(code[0]) && strings.IndexByte("+/=_-.~:@%!$&*'\" \t", code[0]) < 0 {
		return 0, 0
	}
	return code[0], len("u0000")
}

// respelt returns raw JSON without its needless escapes.
func respelt(raw []byte) []byte {
	text, at := make([]byte, 0, len(raw)), 0
	for escape, usual := range needlessEscapes(raw) {
		text, at = append(append(text, raw[at:escape.from]...), usual...), escape.to
	}
	return append(text, raw[at:]...)
}

// placeInRaw moves spans of respelt(raw), which are in order, to where they lie in raw.
func placeInRaw(found []span, raw []byte) {
	ends := make([]*int, 0, 2*len(found))
	for i := range found {
		ends = append(ends, &found[i].from, &found[i].to)
	}
	shift := 0
	for escape, usual := range needlessEscapes(raw) {
		for ; len(ends) > 0 && *ends[0]+shift <= escape.from; ends = ends[1:] {
			*ends[0] += shift
		}
		shift += escape.to - escape.from - len(usual)
	}
	for _, end := range ends {
		*end += shift
	}
}
