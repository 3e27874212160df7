package secret

import (
	"bytes"
	"errors"
	"slices"
	"sync"
)

// span is a part of a text.
type span struct{ from, to int }

// Bounds on one request: its secrets, and the bytes searched for further copies of those known only by a label.
const mostSecrets, mostSearched = 10_000, 1 << 30

// ErrTooMany is returned for a request that cannot be searched within the bounds.
var ErrTooMany = errors.New("too many secrets to hide")

// index picks the shapes that could start at a pair of bytes, so that one quick pass finds them all.
type index struct {
	pairs  [1 << 16]uint8 // 1 + a place in groups
	groups [][]shape
}

var shapeIndex = sync.OnceValue(func() *index {
	x := new(index)
	for _, s := range shapes() {
		group := &x.pairs[uint16(s.start[0])|uint16(s.start[1])<<8]
		if *group == 0 {
			x.groups = append(x.groups, nil)
			*group = uint8(len(x.groups))
		}
		x.groups[*group-1] = append(x.groups[*group-1], s)
	}
	return x
})

// next returns the first place from at where some shape could start, or the text's length.
func (x *index) next(text []byte, at int) int {
	for rest := text[at:]; len(rest) > 4; rest, at = rest[4:], at+4 {
		if x.pairs[uint16(rest[0])|uint16(rest[1])<<8]|x.pairs[uint16(rest[1])|uint16(rest[2])<<8]|
			x.pairs[uint16(rest[2])|uint16(rest[3])<<8]|x.pairs[uint16(rest[3])|uint16(rest[4])<<8] != 0 {
			break
		}
	}
	for ; at+1 < len(text); at++ {
		if x.pairs[uint16(text[at])|uint16(text[at+1])<<8] != 0 {
			return at
		}
	}
	return len(text)
}

// find lists the secrets in raw JSON, in order and without overlap.
func find(text []byte) ([]span, error) {
	x := shapeIndex()
	var found []span
	labelled, misses := map[string]bool{}, 0
	for at := x.next(text, 0); at < len(text); at = x.next(text, at+1) {
		for _, s := range x.groups[x.pairs[uint16(text[at])|uint16(text[at+1])<<8]-1] {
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
