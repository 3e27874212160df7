package rawjson

import (
	"cmp"
	"slices"
	"strconv"
	"unsafe"
)

// Splice collects edits to one document and leaves every other byte alone. Edits may come in any
// order; one that lies inside a replaced or removed value is void. Absent Values are ignored.
type Splice struct {
	src   []byte
	edits []edit
}

type edit struct {
	start, end int
	text       []byte
	kind       editKind
}

type editKind uint8

const (
	prepend editKind = iota // these sort in the order in which they apply at one offset
	remove
	replace
	extend
)

// NewSplice starts a set of edits to the document that holds root.
func NewSplice(root Value) Splice { return Splice{src: root.doc.src} }

// Replace puts the JSON text in place of a value.
func (s *Splice) Replace(v Value, text []byte) {
	if v.doc != nil {
		s.edits = append(s.edits, edit{int(v.node().start), int(v.node().end), text, replace})
	}
}

// ReplaceInt puts a number in place of a value.
func (s *Splice) ReplaceInt(v Value, n int64) { s.Replace(v, strconv.AppendInt(nil, n, 10)) }

// ReplaceStr puts text in place of old, a part of one of the document's strings.
// It does nothing if old is empty or was not sliced from the document.
func (s *Splice) ReplaceStr(old, text Str) {
	if len(old) == 0 {
		return
	}
	offset := uintptr(unsafe.Pointer(&old[0])) - uintptr(unsafe.Pointer(&s.src[0])) //nolint:gosec // compared, never dereferenced
	if offset < uintptr(len(s.src)) {
		s.edits = append(s.edits, edit{int(offset), int(offset) + len(old), text, replace})
	}
}

// Remove takes an item out of its array, or a member, with its key, out of its object.
func (s *Splice) Remove(v Value) {
	if v.doc == nil {
		return
	}
	start := int(v.node().start)
	if before := skipSpaceBack(s.src, start); before > 0 && s.src[before-1] == ':' {
		start = int(v.doc.tape[v.at-1].start)
	}
	s.edits = append(s.edits, edit{start, int(v.node().end), nil, remove})
}

// Prepend adds text, an item or a `"key":value` member, at the start of an array or object.
func (s *Splice) Prepend(container Value, text []byte) {
	if container.Kind() >= Array {
		at := int(container.node().start) + 1
		s.edits = append(s.edits, edit{at, at, text, prepend})
	}
}

// Append is Prepend at the other end.
func (s *Splice) Append(container Value, text []byte) {
	if container.Kind() >= Array {
		at := int(container.node().end) - 1
		s.edits = append(s.edits, edit{at, at, text, extend})
	}
}

// Set gives an object's member the JSON text as its value, adding the member if need be.
func (s *Splice) Set(object Value, key string, text []byte) {
	if member := object.Get(key); member.doc != nil {
		s.Replace(member, text)
		return
	}
	var w Writer
	s.Append(object, w.Key(key).Raw(text).Buf)
}

// Pieces returns the edited document as slices of the source and of the edits, so nothing large is copied.
func (s *Splice) Pieces() [][]byte {
	slices.SortStableFunc(s.edits, func(a, b edit) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.kind, b.kind), cmp.Compare(b.end, a.end))
	})
	out := pieces{list: make([][]byte, 0, 2*len(s.edits)+1)}
	done := 0
	for _, e := range s.edits {
		if e.start < done {
			continue
		}
		out.add(s.src[done:e.start])
		out.apply(e)
		done = e.end
	}
	out.add(s.src[done:])
	return out.list
}

// AppendTo appends the edited document to dst.
func (s *Splice) AppendTo(dst []byte) []byte {
	for _, piece := range s.Pieces() {
		dst = append(dst, piece...)
	}
	return dst
}

// pieces joins kept and new text, and mends the commas wherever an item came or went.
type pieces struct {
	list [][]byte
	seam bool // the next text follows a change in the number of items
}

func (p *pieces) apply(e edit) {
	switch e.kind {
	case replace:
		p.mend('"')
		if len(e.text) > 0 {
			p.list = append(p.list, e.text)
		}
	case remove:
		p.dropComma()
		p.seam = true
	default:
		p.seam = true
		p.add(e.text)
		p.seam = true
	}
}

func (p *pieces) add(text []byte) {
	if p.seam {
		if text = text[skipSpace(text, 0):]; len(text) > 0 && text[0] == ',' {
			text = text[skipSpace(text, 1):]
		}
	}
	if len(text) > 0 {
		p.mend(text[0])
		p.list = append(p.list, text)
	}
}

// mend closes a seam, with a comma if an item lies on both sides of it.
func (p *pieces) mend(next byte) {
	if !p.seam {
		return
	}
	p.seam = false
	last := p.trimLast()
	if next != ']' && next != '}' && last != '[' && last != '{' {
		p.list = append(p.list, []byte{','})
	}
}

func (p *pieces) dropComma() {
	if p.trimLast() == ',' {
		last := &p.list[len(p.list)-1]
		*last = (*last)[:len(*last)-1]
	}
}

// trimLast drops trailing white space and returns the last byte.
func (p *pieces) trimLast() byte {
	for ; len(p.list) > 0; p.list = p.list[:len(p.list)-1] {
		last := &p.list[len(p.list)-1]
		if *last = (*last)[:skipSpaceBack(*last, len(*last))]; len(*last) > 0 {
			return (*last)[len(*last)-1]
		}
	}
	return 0
}

func skipSpaceBack(src []byte, i int) int {
	for i > 0 && isSpace(src[i-1]) {
		i--
	}
	return i
}
