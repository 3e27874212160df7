package chat

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// braces tells whether a call's growing arguments are whole, without reading them again for each piece.
type braces struct {
	read              int // bytes of the arguments
	depth             int
	inString, escaped bool
	closed, whole     bool // the first object has ended; the arguments are that object
}

func (b *braces) isWhole(args rawjson.Str) bool {
	added := args[min(b.read, len(args)):]
	if b.read = len(args); b.closed {
		b.whole = b.whole && added.IsBlank()
		return b.whole
	}
	for _, c := range added.Bytes() {
		switch {
		case b.escaped:
			b.escaped = false
		case c == '"':
			b.inString = !b.inString
		case b.inString:
			b.escaped = c == '\\'
		case c == '{':
			b.depth++
		case c == '}':
			b.depth--
			b.closed = b.closed || b.depth <= 0
		}
	}
	b.whole = b.closed && llm.IsObject(new(rawjson.Doc), args)
	return b.whole
}
