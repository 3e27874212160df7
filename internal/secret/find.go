package secret

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"unicode/utf8"
)

// span is a part of a text.
type span struct{ from, to int }

// Bounds on one request: its secrets, and the bytes searched for further copies of those known only by a label.
const mostSecrets, mostSearched = 10_000, 1 << 30

// ErrTooMany is returned for a request that cannot be searched within the bounds.
var ErrTooMany = errors.New("too many secrets to hide")

// index picks the shapes that could start at three bytes, so that one quick pass finds them all.
type index struct {
	slots  [1 << slotBits]uint8 // 1 + a place in groups
	groups [][]shape
}

const slotBits = 15

// slotOf hashes the three lowest bytes of a word.
func slotOf(word uint64) uint32 { return uint32(word) * 0x3779b100 >> (32 - slotBits) }

func slotAt(text []byte) uint32 {
	return slotOf(uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16)
}

var shapeIndex = sync.OnceValue(func() *index {
	x := new(index)
	add := func(start []byte, s ...shape) {
		group := &x.slots[slotAt(start)]
		if *group == 0 {
			x.groups = append(x.groups, nil)
			*group = uint8(len(x.groups)) // there are far fewer than 256 shapes
		}
		x.groups[*group-1] = append(x.groups[*group-1], s...)
	}
	for _, s := range shapes() {
		add([]byte(s.start), s)
	}
	// The pass stops at needless escapes too, which is quicker than a pass of their own.
	add([]byte(`\u0`))
	for c := range byte(utf8.RuneSelf) {
		add([]byte{'\\', '/', c})
	}
	return x
})

// next returns the first place from at where some shape could start, or the text's length.
func (x *index) next(text []byte, at int) int {
	for slots := &x.slots; at+8 <= len(text); at += 6 {
		w := binary.LittleEndian.Uint64(text[at:])
		if slots[slotOf(w)]|slots[slotOf(w>>8)]|slots[slotOf(w>>16)]|slots[slotOf(w>>24)]|slots[slotOf(w>>32)]|slots[slotOf(w>>40)] != 0 {
			break
		}
	}
	for ; at+2 < len(text); at++ {
		if x.slots[slotAt(text[at:])] != 0 {
			return at
		}
	}
	return len(text)
}

// find lists the secrets in raw JSON, in order and without overlap.
func find(raw []byte) ([]span, error) {
	found, err := search(raw, true)
	if errors.Is(err, errEscaped) {
		found, err = search(respelt(raw), false)
		placeInRaw(found, raw)
	}
	return found, err
}

var errEscaped = errors.New("the text has a needless escape")

func search(text []byte, stopAtEscape bool) ([]span, error) {
	x := shapeIndex()
	var found []span
	labelled, misses := map[string]bool{}, 0
	for at := x.next(text, 0); at < len(text); at = x.next(text, at+1) {
		if _, n := escapedByte(text[at+1:]); stopAtEscape && text[at] == '\\' && n > 0 {
			return nil, errEscaped
		}
		for _, s := range x.groups[x.slots[slotAt(text[at:])]-1] {
			if !bytes.HasPrefix(text[at:], []byte(s.start)) || isEscaped(text, at) || s.alone && !startsWord(text, at) {
				continue
			}
			from, to := s.find(text[at:])
			if from == to {
				misses += 16 * runOf(text[at:], "_-.")
				continue
			}
			if found = append(found, span{at + from, at + to}); s.labelled {
				labelled[string(text[at+from:at+to])] = true
			}
			at += to - 1
			break
		}
		if len(found) > mostSecrets || misses+len(labelled)*len(text) > mostSearched {
			return nil, ErrTooMany
		}
	}
	return withCopies(text, found, labelled)
}

// withCopies adds the places where a secret stands without its label, as it does once it has been put back in an answer.
func withCopies(text []byte, found []span, labelled map[string]bool) ([]span, error) {
	for secret := range labelled {
		for at := 0; len(found) <= 2*mostSecrets; {
			i := bytes.Index(text[at:], []byte(secret))
			if i < 0 {
				break
			}
			if at += i + len(secret); !isEscaped(text, at-len(secret)) {
				found = append(found, span{at - len(secret), at})
			}
		}
	}
	if len(found) > 2*mostSecrets {
		return nil, ErrTooMany
	}
	slices.SortFunc(found, func(a, b span) int { return (a.from-b.from)*2*longestSecret + b.to - a.to })
	apart := found[:0]
	for _, s := range found {
		if len(apart) == 0 || s.from >= apart[len(apart)-1].to {
			apart = append(apart, s)
		} else if last := &apart[len(apart)-1]; s.to > last.to {
			last.to = s.to
		}
	}
	return apart, nil
}

// isEscaped reports whether the byte at a place is the letter of an escape, such as the n of \n.
func isEscaped(text []byte, at int) bool {
	return (at-len(bytes.TrimRight(text[:at], `\`)))%2 == 1
}

// startsWord reports whether no letter or digit comes before a place, but for those of an escape in JSON or in a URL.
func startsWord(text []byte, at int) bool {
	before := func(n int) byte {
		if at < n {
			return ' '
		}
		return text[at-n]
	}
	return !isAlphanumeric(before(1)) && before(1) != '-' || before(2) == '\\' || before(3) == '%' || before(6) == '\\' && before(5) == 'u'
}
