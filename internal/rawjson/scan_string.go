package rawjson

import (
	"encoding/binary"
	"math/bits"
	"strings"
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

// runStringStates reads from i to a final state or the end of src, and returns the offset after the last byte read.
func runStringStates(src []byte, i int) (end int, state uint64) {
	const stride = 16
	for ; i+stride <= len(src); i += stride {
		b := (*[stride]byte)(src[i:])
		next := step4(step4(step4(step4(state, b[0:4]), b[4:8]), b[8:12]), b[12:16]) & stateMask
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
func step4(state uint64, b []byte) uint64 {
	state = stringSteps[b[0]] >> (state & stateMask)
	state = stringSteps[b[1]] >> (state & stateMask)
	state = stringSteps[b[2]] >> (state & stateMask)
	return stringSteps[b[3]] >> (state & stateMask)
}
