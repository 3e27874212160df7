package rawjson

import "bytes"

// Pattern recognises texts that are a parsed one over again, but for a few of its strings and numbers.
// A text that matches is valid JSON of the same shape. The zero Pattern matches nothing.
type Pattern struct {
	fixed []byte // the text without those values
	holes [3]hole
	count uint8
}

// hole is where a value was cut out.
type hole struct {
	at     uint16 // in fixed
	kind   Kind
	wanted bool
}

// longestPattern bounds what a Pattern keeps.
const longestPattern = 1 << 10

// Learn takes the text that wanted, a string, is part of. The other value may change too, if it is a string or a number, and so may the third.
func (p *Pattern) Learn(wanted, other, third Value) {
	p.Forget()
	src := wanted.doc.src
	if wanted.Kind() != String || len(src)-len(wanted.Raw()) > longestPattern {
		return
	}
	if cap(p.fixed) == 0 {
		p.fixed = make([]byte, 0, len(src)-len(wanted.Raw()))
	}
	from := int32(0)
	for {
		var next Value
		for _, v := range [...]Value{wanted, other, third} {
			if kind := v.Kind(); (kind == String || kind == Number) && v.node().start >= from && (next.doc == nil || v.at < next.at) {
				next = v
			}
		}
		if next.doc == nil {
			p.fixed = append(p.fixed, src[from:]...)
			return
		}
		p.fixed, from = append(p.fixed, src[from:next.node().start]...), next.node().end
		p.holes[p.count] = hole{uint16(len(p.fixed)), next.Kind(), next == wanted}
		p.count++
	}
}

// Forget makes the Pattern match nothing.
func (p *Pattern) Forget() { p.fixed, p.count = p.fixed[:0], 0 }

// Match returns the string that src has in place of the wanted one. It is empty if src does not match.
func (p *Pattern) Match(src []byte) Str {
	if wanted, n := p.MatchStart(src); n == len(src) {
		return wanted
	}
	return nil
}

// MatchStart is Match for the text that src starts with, and returns its length too.
func (p *Pattern) MatchStart(src []byte) (wanted Str, n int) {
	d, at, from := Doc{src: src}, 0, uint16(0)
	for _, h := range p.holes[:p.count] {
		if !bytes.HasPrefix(src[at:], p.fixed[from:h.at]) {
			return nil, 0
		}
		start := at + int(h.at-from)
		switch from = h.at; {
		case h.kind == Number:
			at = d.scanNumber(start)
		case d.byteAt(start) == '"':
			at = d.scanString(start)
		default:
			return nil, 0
		}
		if at == failed {
			return nil, 0
		}
		if h.wanted {
			wanted = src[start+1 : at-1 : at-1]
		}
	}
	if !bytes.HasPrefix(src[at:], p.fixed[from:]) {
		return nil, 0
	}
	return wanted, at + len(p.fixed) - int(from)
}
