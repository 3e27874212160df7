package rawjson

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"sync"
)

// Nearly all of a request is string contents, so this is where its CPU goes.

// scanString accepts invalid UTF-8 and lone surrogates, which real clients send.
func (d *Doc) scanString(start int) int {
	i := skipPlain(d.src, start+1)
	if d.byteAt(i) == '"' {
		return i + 1
	}
	i, state := runStringStates(d.src, i)
	switch state {
	case closed:
		return i
	case badByte:
		return d.fail(i-1, "unescaped control character in a string")
	case badEscape:
		return d.fail(i-1, "invalid escape")
	}
	return d.fail(i, "")
}

// skipPlain returns the offset of the next quote, backslash or control character, or len(src).
// It tests eight bytes at a time.
func skipPlain(src []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(src); i += 8 {
		word := binary.LittleEndian.Uint64(src[i : i+8])
		// Flipping bit 1 moves the quote to 0x20, beside the control characters, and keeps those below it.
		below := (word ^ ones*0x02) - ones*0x21
		slash := (word ^ ones*'\\') - ones
		if found := (below | slash) &^ word & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(src) && src[i] >= ' ' && src[i] != '"' && src[i] != '\\' {
		i++
	}
	return i
}

// The states within a string. Source code has an escape every few dozen bytes, and a branch at each
// would be mispredicted, so a string that has any goes through a state machine with no branches.
// A state is a bit offset: a byte's entry in stringSteps holds, at each state's offset, the next state.
const (
	inText uint64 = iota * stateBits
	inEscape
	needs4Hex
	needs3Hex
	needs2Hex
	needs1Hex
	closed // this and the following are final
	badByte
	badEscape

	stateBits = 6
	stateMask = 1<<stateBits - 1
)

var stringSteps = func() (steps [256]uint64) {
	for c := range steps {
		for state := inText; state <= badEscape; state += stateBits {
			steps[c] |= nextState(state, byte(c)) << state
		}
	}
	return steps
}()

func nextState(state uint64, c byte) uint64 {
	isHex := strings.IndexByte("0123456789abcdefABCDEF", c) >= 0
	switch {
	case state >= closed:
		return state
	case state == inText && c == '"':
		return closed
	case state == inText && c == '\\':
		return inEscape
	case state == inText && c < ' ':
		return badByte
	case state == inText, state == inEscape && strings.IndexByte(`"\/bfnrt`, c) >= 0, state == needs1Hex && isHex:
		return inText
	case state == inEscape && c == 'u', state != inEscape && isHex:
		return state + stateBits
	}
	return badEscape
}

// pairSteps is stringSteps for two bytes at a time, the first in the low half of the index. Text touches little of it.
// Finding each backslash with the vector instructions of bytes.IndexByte is several times slower.
var pairSteps = sync.OnceValue(func() *[1 << 16]uint64 {
	pairs := new([1 << 16]uint64)
	for second, then := range stringSteps {
		row := pairs[second<<8:][:256]
		if alike := slices.Index(stringSteps[:second], then); alike >= 0 {
			copy(row, pairs[alike<<8:])
			continue
		}
		for first, steps := range stringSteps {
			for state := inText; state <= badEscape; state += stateBits {
				row[first] |= then >> (steps >> state & stateMask) & stateMask << state
			}
		}
	}
	return pairs
})

// runStringStates reads from i to a final state or the end of src, and returns the offset after the last byte read.
func runStringStates(src []byte, i int) (end int, state uint64) {
	const stride = 16
	for pairs := pairSteps(); i+stride <= len(src); i += stride {
		b := (*[stride]byte)(src[i : i+stride])
		next := step4(pairs, step4(pairs, step4(pairs, step4(pairs, state, b[0:4]), b[4:8]), b[8:12]), b[12:16]) & stateMask
		if next >= closed {
			break
		}
		state = next
	}
	for ; i < len(src) && state < closed; i++ {
		state = stringSteps[src[i]] >> state & stateMask
	}
	return i, state
}

// step4 leaves stray bits above the state, which each shift ignores for free.
func step4(pairs *[1 << 16]uint64, state uint64, b []byte) uint64 {
	state = pairs[binary.LittleEndian.Uint16(b)] >> (state & stateMask)
	return pairs[binary.LittleEndian.Uint16(b[2:])] >> (state & stateMask)
}
