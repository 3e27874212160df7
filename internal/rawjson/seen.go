package rawjson

import (
	"cmp"
	"hash/maphash"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"
)

// An agent sends its whole history again on every turn, so nearly every long string has been checked before.
// Hashing one, which the runtime does with vector instructions, is several times quicker than checking it.

// headBytes is how much of a string picks its slot. A shorter one is always checked.
const headBytes = 192

// seenStrings has a slot for the last valid string with each head. It holds none of the text, and a slot that is stale or half written only fails to match.
var seenStrings [1 << 13]struct{ head, length, hash atomic.Uint64 }

var seed = maphash.MakeSeed()

// hashOf is a quick hash under a random key of this process.
func hashOf(text []byte) uint64 {
	// As a string it is hashed in one go, several times faster than maphash.Bytes does it.
	return maphash.Comparable(seed, unsafe.String(unsafe.SliceData(text), len(text))) //nolint:gosec // not kept
}

// recallString is checkString for a string that may have been seen before.
func (d *Doc) recallString(start, i int) int {
	text := d.src[start:]
	head := hashOf(text[:headBytes])
	slot := &seenStrings[head%uint64(len(seenStrings))]
	length, hash := slot.length.Load(), slot.hash.Load()
	// Without the check of the head, each of many short strings could cost the hash of a long one.
	if slot.head.Load() != head || length > uint64(len(text)) || hashOf(text[:length]) != hash {
		end := d.checkString(i)
		if end == failed || end-start < headBytes {
			return end
		}
		length, hash = uint64(end-start), hashOf(d.src[start:end])
		slot.length.Store(length)
		slot.hash.Store(hash)
		slot.head.Store(head)
	}
	d.hashed = append(d.hashed, hashedString{int32(start), int32(length), hash})
	return start + int(length)
}

// hashedString is a long string of a Doc, with its quotes.
type hashedString struct {
	start, length int32
	hash          uint64
}

const hashedBytes = 16

// Hash identifies a text within this process. It costs little for a long string of the value's own document.
func (v Value) Hash(text Str) uint64 {
	if d := v.doc; d != nil && len(d.hashed) > 0 && len(text) >= headBytes {
		start := int(reflect.ValueOf(&text[0]).Pointer()-reflect.ValueOf(&d.src[0]).Pointer()) - len(`"`)
		i, found := slices.BinarySearchFunc(d.hashed, start, func(h hashedString, start int) int { return cmp.Compare(int(h.start), start) })
		if found && int(d.hashed[i].length) == len(text)+len(`""`) {
			return d.hashed[i].hash
		}
	}
	return hashOf(text)
}
