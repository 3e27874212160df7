package rawjson

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

func (d *Doc) key(i int) Str {
	n := d.tape[i]
	return d.src[n.start+1 : n.end-1 : n.end-1]
}

func (d *Doc) keyLength(i int) int { return int(d.tape[i].end-d.tape[i].start) - len(`""`) }

func (d *Doc) nextKey(i int) int { return int(d.tape[i+1].next) }

// keysAreUnique checks the object that ends the tape, whose first key is at first.
func (d *Doc) keysAreUnique(first int) bool {
	const fewKeys = 24 // up to here, comparing pairs beats a map
	count := 0
	for i := first; i < len(d.tape); i = d.nextKey(i) {
		key := d.key(i)
		if count++; count > fewKeys || isExotic(key) {
			return d.decodedKeysAreUnique(first)
		}
		for earlier := first; earlier < i; earlier = d.nextKey(earlier) {
			if d.keyLength(earlier) == len(key) && bytes.Equal(d.key(earlier), key) {
				return d.repeated(first, i)
			}
		}
	}
	return true
}

func (d *Doc) decodedKeysAreUnique(first int) bool {
	const entryBytes = 64 // beside the key's own
	count, size := 0, 0
	for i := first; i < len(d.tape); i = d.nextKey(i) {
		count, size = count+1, size+entryBytes+len(d.key(i))
	}
	if !d.ask(int(d.tape[first].start), int64(size)) {
		return false
	}
	seen := make(map[string]struct{}, count)
	for i := first; i < len(d.tape); i = d.nextKey(i) {
		d.exotic = d.exotic || isExotic(d.key(i))
		key := d.key(i).String()
		if _, twice := seen[key]; twice {
			return d.repeated(first, i)
		}
		seen[key] = struct{}{}
	}
	return true
}

// repeated names the key only at the top level. Deeper ones may be part of a prompt, and errors are logged.
func (d *Doc) repeated(first, i int) bool {
	problem := "a key is given twice"
	if first == 1 {
		problem = fmt.Sprintf("the key %.40q is given twice", d.key(i).String())
	}
	d.fail(int(d.tape[i].start), problem)
	return false
}

func isExotic(key Str) bool {
	for _, c := range key {
		if c == '\\' || c >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

// Get returns the member of an object with the given protocol key, or the absent Value.
func (v Value) Get(key string) Value {
	if v.Kind() != Object {
		return Value{}
	}
	d, found := v.doc, Value{}
	for i, end := int(v.at)+1, int(v.node().next); i < end; i = d.nextKey(i) {
		if d.keyLength(i) != len(key) && !d.exotic {
			continue
		}
		have := d.key(i)
		switch {
		case string(have) == key:
			found = Value{d, int32(i + 1)}
			if !d.strict {
				return found
			}
		case !d.strict:
		case len(have) == len(key) && have[0]|0x20 == key[0]|0x20, d.exotic && len(have) > len(key) && isExotic(have):
			if decoded := have.Bytes(); string(decoded) == key {
				found = Value{d, int32(i + 1)}
			} else if bytes.EqualFold(decoded, []byte(key)) && d.err == nil {
				d.fail(int(d.tape[i].start), fmt.Sprintf("the key %.40q must be spelled %q", decoded, key))
			}
		}
	}
	return found
}

// MayHoldKey is false only if no object in the value has the key, at any depth. It is much quicker than a walk.
func (v Value) MayHoldKey(key string) bool {
	if v.doc == nil {
		return false
	}
	d := v.doc
	if d.exotic || !d.strict {
		return true
	}
	for i, end := int(v.at), int(v.node().next); i < end; i++ {
		if d.keyLength(i) == len(key) && string(d.key(i)) == key {
			return true
		}
	}
	return false
}

// Lookup is Get for objects of the caller's own design, where letter case means what the caller likes.
func (v Value) Lookup(key string) Value {
	if v.Kind() != Object {
		return Value{}
	}
	d := v.doc
	mayBeEscaped := d.exotic || !d.strict // only a strict parse looks
	for i, end := int(v.at)+1, int(v.node().next); i < end; i = d.nextKey(i) {
		if have := d.key(i); mayBeEscaped && have.Is(key) || !mayBeEscaped && string(have) == key {
			return Value{d, int32(i + 1)}
		}
	}
	return Value{}
}
