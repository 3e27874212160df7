package rawjson

import (
	"iter"
	"math"
	"strconv"
)

// Kind is the JSON type of a Value.
type Kind uint8

// The kinds. Absent is that of the zero Value.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	Array
	Object
)

func kindOf(first byte) Kind {
	switch first {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	}
	return Number
}

// Value is a place in a Doc. The zero Value is absent, and every method takes an absent Value or
// one of the wrong kind as empty, so lookups chain without checks.
type Value struct {
	doc *Doc
	at  int32
}

func (v Value) node() node { return v.doc.tape[v.at] }

// Kind returns the JSON type.
func (v Value) Kind() Kind {
	if v.doc == nil {
		return Absent
	}
	return kindOf(v.doc.src[v.node().start])
}

// IsSet reports whether the value is present and not null.
func (v Value) IsSet() bool { return v.Kind() > Null }

// Raw returns the value's JSON text, a slice of the source.
func (v Value) Raw() []byte {
	if v.doc == nil {
		return nil
	}
	n := v.node()
	return v.doc.src[n.start:n.end:n.end]
}

// Str returns a string's contents, still escaped, as a slice of the source.
func (v Value) Str() Str {
	if v.doc == nil {
		return nil
	}
	n := v.node()
	if v.doc.src[n.start] != '"' {
		return nil
	}
	return v.doc.src[n.start+1 : n.end-1 : n.end-1]
}

// Text returns a decoded copy of a string.
func (v Value) Text() string { return v.Str().String() }

// Word returns a string's decoded bytes, which are a slice of the source unless it holds an escape.
// `switch string(v.Word())` allocates nothing.
func (v Value) Word() []byte { return v.Str().Bytes() }

// Is reports whether the value is the string s.
func (v Value) Is(s string) bool { return v.Kind() == String && v.Str().Is(s) }

// True reports whether the value is the literal true.
func (v Value) True() bool { return v.doc != nil && v.doc.src[v.node().start] == 't' }

// False reports whether the value is the literal false.
func (v Value) False() bool { return v.doc != nil && v.doc.src[v.node().start] == 'f' }

// Float returns a number's value.
func (v Value) Float() float64 {
	if v.Kind() != Number {
		return 0
	}
	f, _ := strconv.ParseFloat(string(v.Raw()), 64) // the syntax is checked, and an overflow gives an infinity
	return f
}

// Int returns a number's whole part, clamped to ±2^53 so that sums of a few cannot overflow.
func (v Value) Int() int64 {
	if v.Kind() != Number {
		return 0
	}
	const exactDigits, limit = 15, 1 << 53
	var n int64
	for i, c := range v.Raw() {
		if c-'0' > 9 || i == exactDigits {
			return int64(math.Max(-limit, math.Min(limit, v.Float())))
		}
		n = n*10 + int64(c-'0')
	}
	return n
}

// First returns an array's first item.
func (v Value) First() Value {
	if v.Kind() != Array || v.node().next == v.at+1 {
		return Value{}
	}
	return Value{v.doc, v.at + 1}
}

// After returns the item that follows one of the array's, if any. Unlike Items, it allocates nothing in a function that calls itself.
func (v Value) After(item Value) Value {
	if item.doc == nil || item.node().next == v.node().next {
		return Value{}
	}
	return Value{v.doc, item.node().next}
}

// Items yields an array's items. Of consecutive numbers it yields only the first.
func (v Value) Items() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if v.Kind() != Array {
			return
		}
		for i, end := v.at+1, v.node().next; i < end && yield(Value{v.doc, i}); {
			i = v.doc.tape[i].next
		}
	}
}

// Members yields an object's keys and values in the order given.
func (v Value) Members() iter.Seq2[Str, Value] {
	return func(yield func(Str, Value) bool) {
		if v.Kind() != Object {
			return
		}
		for i, end := v.at+1, v.node().next; i < end && yield(v.doc.key(int(i)), Value{v.doc, i + 1}); {
			i = v.doc.tape[i+1].next
		}
	}
}

// Len counts what Items or Members would yield.
func (v Value) Len() int {
	n := 0
	for range v.Items() {
		n++
	}
	for range v.Members() {
		n++
	}
	return n
}

// Around returns the source on either side of a value that is present.
func (v Value) Around() (before, after []byte) {
	n := v.node()
	return v.doc.src[:n.start:n.start], v.doc.src[n.end:]
}
