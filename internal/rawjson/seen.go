package rawjson

import (
	"math/rand/v2"
	"sync/atomic"
)

// An agent sends its tools and its whole history again on every turn, so nearly all of a request has been indexed before.
// Hashing it, which the runtime does with vector instructions, is many times quicker than scanning it.

// run is the index of some objects that follow each other in an array. It holds none of their text, and never changes.
type run struct {
	head, hash uint64 // of its first headBytes, and of all
	length     int
	exotic     bool
	tape       []node // as if the run began the source and the tape
	hashed     []hashedString
}

const (
	listDepth = 2   // of a request's messages and tools
	headBytes = 512 // pick a run's slots
	// A run ends with the object that takes it to either of these.
	runBytes, runNodes = 16 << 10, 256
	mostRunNodes       = 2 * runNodes // a run with more is not kept
)

// seenRuns has two slots for each head.
var seenRuns [1 << 10][2]atomic.Pointer[run]

// isRemembered reports whether the objects in an array are worth looking up. Only requests come again.
func (d *Doc) isRemembered(depth int) bool {
	return depth == listDepth && d.strict && len(d.src) > runBytes
}

// scanRun scans one or more objects of an array, unless it has seen them before.
func (d *Doc) scanRun(start int) int {
	text := d.src[start:]
	if len(text) < headBytes {
		return d.scanValue(start, listDepth)
	}
	head := hashOf(text[:headBytes])
	slot, seen := slotFor(head)
	if seen != nil && seen.length <= len(text) && len(seen.tape) <= cap(d.tape)-len(d.tape) && hashOf(text[:seen.length]) == seen.hash {
		d.appendRun(seen, start)
		return start + seen.length
	}
	first, firstHashed, wasExotic := len(d.tape), len(d.hashed), d.exotic
	d.exotic = false
	end := d.scanObjects(start)
	exotic := d.exotic
	if d.exotic = exotic || wasExotic; end != failed {
		d.hashStrings(first)
	}
	switch {
	case end-start >= headBytes && len(d.tape)-first <= mostRunNodes:
		slot.Store(&run{
			head: head, hash: hashOf(text[:end-start]), length: end - start, exotic: exotic,
			tape: appendMoved(nil, d.tape[first:], -start, -first), hashed: appendHashed(nil, d.hashed[firstHashed:], -start),
		})
	case seen != nil:
		slot.Store(nil) // or each of many short runs could cost the hash of a long one
	}
	return end
}

// slotFor returns the place for a run with the head, and the last such run if it is still there.
func slotFor(head uint64) (slot *atomic.Pointer[run], seen *run) {
	slots := &seenRuns[head%uint64(len(seenRuns))]
	for i := range slots {
		if seen = slots[i].Load(); seen == nil {
			slot = &slots[i]
		} else if seen.head == head {
			return &slots[i], seen
		}
	}
	if slot == nil {
		slot = &slots[rand.N(len(slots))] //nolint:gosec // it only picks which run to forget
	}
	return slot, nil
}

func (d *Doc) scanObjects(start int) (end int) {
	for first, next := len(d.tape), start; ; {
		if end = d.scanValue(next, listDepth); end == failed || end-start >= runBytes || len(d.tape)-first >= runNodes {
			return end
		}
		comma := skipSpace(d.src, end)
		if next = skipSpace(d.src, comma+1); d.byteAt(comma) != ',' || d.byteAt(next) != '{' {
			return end
		}
	}
}

func (d *Doc) appendRun(seen *run, start int) {
	d.tape = appendMoved(d.tape, seen.tape, start, len(d.tape))
	d.hashed = appendHashed(d.hashed, seen.hashed, start)
	d.exotic = d.exotic || seen.exotic
}

// appendMoved appends nodes that are so many bytes further on in the source, and so many places further on the tape.
func appendMoved(tape, nodes []node, bytes, places int) []node {
	tape = append(tape, nodes...)
	moved := tape[len(tape)-len(nodes):]
	for i, n := range moved {
		moved[i] = node{n.start + int32(bytes), n.end + int32(bytes), n.next + int32(places)}
	}
	return tape
}
