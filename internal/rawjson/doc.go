// Package rawjson reads, edits and writes JSON without decoding it.
//
// A document is checked and indexed in one pass. Its strings, numbers and subtrees stay slices of the
// source, so key order, big numbers and lone surrogates reach the other side as they were sent.
package rawjson

import "fmt"

// Limits on one document.
const (
	MaxDepth  = 256
	MaxValues = 4 << 20 // keys count, and a run of numbers in an array counts once
)

// Doc is the index of one JSON text. Parsing again reuses its memory and voids its earlier Values.
// The zero Doc is ready to use.
type Doc struct {
	// Room, if set, is asked before the index grows, with the bytes that it would then take. A refusal fails the parse.
	Room func(bytes int64) bool

	src    []byte
	tape   []node
	hashed []hashedString

	strict bool
	exotic bool // some key holds an escape or a non-ASCII byte, so equal keys may differ in length
	err    error
}

// node is one key or value. Its descendants follow it on the tape, up to the node at next.
type node struct{ start, end, next int32 }

const nodeBytes = 12

// SyntaxError says what is wrong with a text and where. It never quotes a value.
type SyntaxError struct {
	Offset  int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s at byte %d", e.Problem, e.Offset) }

// Parse indexes src, which must not change while its Values are in use.
func (d *Doc) Parse(src []byte) (Value, error) { return d.parse(src, false) }

// ParseStrict is Parse for text that two programs must read alike. It refuses a key that is given
// twice, and makes Get watch for keys that differ only in letter case: see Err.
func (d *Doc) ParseStrict(src []byte) (Value, error) { return d.parse(src, true) }

// Err reports a key that Get was asked for and found in another letter case, after ParseStrict.
// Some servers would take such a key for the real one.
func (d *Doc) Err() error { return d.err }

// Values is how many values were indexed, counted as for MaxValues.
func (d *Doc) Values() int { return len(d.tape) }

// Held is the memory that the index takes, in bytes.
func (d *Doc) Held() int64 { return int64(cap(d.tape))*nodeBytes + int64(cap(d.hashed))*hashedBytes }

// grow makes the index longer, for a key or value at the given offset.
func (d *Doc) grow(at int) bool {
	if len(d.tape) >= MaxValues {
		d.fail(at, fmt.Sprintf("more than %d JSON values", MaxValues))
		return false
	}
	const fewest = 16
	nodes := min(max(2*len(d.tape), fewest), len(d.tape)+(len(d.src)-at)/2+1, MaxValues) // a value and its comma take two bytes
	if !d.ask(at, int64(nodes)*nodeBytes) {
		return false
	}
	d.tape = append(make([]node, 0, nodes), d.tape...)
	return true
}

// ask asks Room for so many bytes beside the index.
func (d *Doc) ask(at int, more int64) bool {
	if d.Room != nil && !d.Room(d.Held()+more) {
		d.fail(at, "there is no memory for more")
		return false
	}
	return true
}

// Reset lets go of the source, and of an index too large to be worth keeping.
func (d *Doc) Reset() {
	const keptNodes = 1 << 16
	d.src, d.hashed = nil, d.hashed[:0]
	if cap(d.tape) > keptNodes {
		d.tape, d.hashed = nil, nil
	}
}

func (d *Doc) parse(src []byte, strict bool) (Value, error) {
	*d = Doc{Room: d.Room, src: src, tape: d.tape[:0], hashed: d.hashed[:0], strict: strict}
	end := d.scanValue(skipSpace(src, 0), 0)
	if end != failed {
		if end = skipSpace(src, end); end < len(src) {
			d.fail(end, "text after the end of the JSON value")
		}
	}
	if d.err != nil {
		return Value{}, d.err
	}
	return Value{doc: d}, nil
}
