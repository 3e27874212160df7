package rawjson

import (
	"cmp"
	"hash/maphash"
	"reflect"
	"slices"
	"unsafe"
)

var seed = maphash.MakeSeed()

// hashOf is a quick hash under a random key of this process.
func hashOf(text []byte) uint64 {
	// As a string it is hashed in one go, several times faster than maphash.Bytes does it.
	return maphash.Comparable(seed, unsafe.String(unsafe.SliceData(text), len(text))) //nolint:gosec // not kept
}

// hashedString is a long string of a Doc, without its quotes.
type hashedString struct {
	start, length int32
	hash          uint64
}

const hashedBytes, longString = 16, 1 << 10

// hashStrings notes the long strings from a place on the tape to its end.
func (d *Doc) hashStrings(first int) {
	for _, n := range d.tape[first:] {
		if n.end-n.start > longString && d.src[n.start] == '"' {
			text := d.src[n.start+1 : n.end-1]
			d.hashed = append(d.hashed, hashedString{n.start + 1, int32(len(text)), hashOf(text)})
		}
	}
}

// appendHashed appends strings that are so many bytes further on in the source.
func appendHashed(list, more []hashedString, bytes int) []hashedString {
	for _, h := range more {
		list = append(list, hashedString{h.start + int32(bytes), h.length, h.hash})
	}
	return list
}

// Hash identifies a text within this process. It costs little for a long string in a request's history.
func (v Value) Hash(text Str) uint64 {
	if d := v.doc; d != nil && len(d.hashed) > 0 && len(text) >= longString {
		start := int(reflect.ValueOf(&text[0]).Pointer() - reflect.ValueOf(&d.src[0]).Pointer())
		i, found := slices.BinarySearchFunc(d.hashed, start, func(h hashedString, start int) int { return cmp.Compare(int(h.start), start) })
		if found && int(d.hashed[i].length) == len(text) {
			return d.hashed[i].hash
		}
	}
	return hashOf(text)
}
