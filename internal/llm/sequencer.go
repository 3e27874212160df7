package llm

import (
	"cmp"
	"slices"

	"proxyd/internal/rawjson"
)

// Sequencer turns whatever order a seat sends its blocks in into well-formed Events. A Reader names
// each block by a key of its choosing. The oldest unfinished block flows through as it comes, and
// later ones wait for it, so interleaved calls come out whole.
type Sequencer struct {
	// Usage is for the Reader to keep up to date, with HasInput and HasOutput once the seat has given final counts.
	Usage               Usage
	HasInput, HasOutput bool
	// ID is for Edits.ID.
	ID rawjson.Str
	// Model is the model that the seat says has answered, or empty. It is the seat's own text, of bounded length.
	Model string
	// Sources lists the pages that a web search found, for a client whose dialect has no place for them.
	Sources []Source
	// About is the key of the block that the frame being read is about, for a Reader to set if each block has frames of its own.
	About int
	// Undecided is set by a Reader while it keeps to itself something that it has read.
	Undecided bool

	queue       []block     // unfinished blocks, oldest first
	dequeued    int         // blocks that have left the queue
	places      map[int]int // by key, counted from the reply's first block: see fewBlocks
	unannounced int         // blocks in the queue that have made no event, Opaque ones aside

	events []Event
	ending Ending
	ended  bool
	opened bool // some block has made an Open event
	calls  int
	inText bool        // the last block to open was Text
	gap    rawjson.Str // blank Text blocks since then, which will part it from further Text
	cut    *block      // a call whose arguments are not whole, until what follows shows whether it was cut short
	held   int
	output int64
	doc    rawjson.Doc
	repeat repeat
	err    error
}

type block struct {
	key        int
	kind       PartKind
	form       ToolKind
	call       *CallHead
	text       rawjson.Str // all of it if keepsText, and otherwise what has yet to flow
	proof      []byte
	size       int  // what it counts against MaxHeld
	hasWords   bool // its text is not blank
	announced  bool
	closed     bool
	unfinished bool // the seat has said that it is unfinished
}

// keepsText reports whether the block's Close has all its text.
func (b *block) keepsText() bool { return b.kind == Call || b.kind == Reasoning }

// Drain returns the events made since the last call, and the seat's first breach of the protocol.
// The events are valid until the Sequencer is next fed.
func (s *Sequencer) Drain() ([]Event, error) {
	events := s.events
	s.events = s.events[:0]
	return events, s.err
}

// Stopped reports whether the seat has given its stop reason.
func (s *Sequencer) Stopped() bool { return s.ending.Stop != NotStopped }

// Closing reports whether all that is left is the reply's ending: the seat has stopped, or has left a call unfinished.
func (s *Sequencer) Closing() bool { return s.cut != nil || s.Stopped() }

// CaughtUp reports whether the events so far say all that the frames so far do.
func (s *Sequencer) CaughtUp() bool {
	return s.ended || !s.Closing() && !s.Undecided && s.unannounced == 0
}

// Ended reports whether End has been made.
func (s *Sequencer) Ended() bool { return s.ended }

// OutputBytes is the size of all the content so far, for estimating usage that never came.
func (s *Sequencer) OutputBytes() int64 { return s.output }

// IsOpen reports whether a block with the key has begun and not been closed.
func (s *Sequencer) IsOpen(key int) bool { return s.find(key) != nil }

// TextOf returns all the text so far of an open call or reasoning block.
func (s *Sequencer) TextOf(key int) rawjson.Str {
	if b := s.find(key); b != nil {
		return b.text
	}
	return nil
}

// Open begins a Text, Reasoning or Opaque block, unless it is open. Text makes no event until it has
// some that is not blank, since that is no proof of an answer.
func (s *Sequencer) Open(key int, kind PartKind) {
	if !s.IsOpen(key) {
		s.begin(block{key: key, kind: kind})
	}
}

// OpenCall begins a call, closing any open block with the same key. It copies head, but for Native.
// The form is Function unless the seat called a tool of another kind, whose arguments go unchecked.
func (s *Sequencer) OpenCall(key int, form ToolKind, head CallHead) {
	if len(head.Name) == 0 {
		s.fail("a tool call has no name")
		return
	}
	s.Close(key, nil)
	s.calls++
	s.output += int64(len(head.Name))
	head = CallHead{ID: slices.Clone(head.ID), Name: slices.Clone(head.Name), Namespace: slices.Clone(head.Namespace), Native: head.Native}
	s.begin(block{key: key, kind: Call, form: form, call: &head, size: len(head.ID) + len(head.Name) + len(head.Namespace) + len(head.Native)})
}

func (s *Sequencer) begin(b block) {
	if len(s.queue) == maxOpenBlocks {
		s.fail("too many unfinished blocks")
		return
	}
	s.Keep(b.size)
	s.enqueue(b)
	s.advance()
}

// Delta adds to an open block: text, or a piece of the JSON text of a call's arguments.
func (s *Sequencer) Delta(key int, text rawjson.Str) {
	if len(text) == 0 {
		return
	}
	b := s.find(key)
	if b == nil {
		s.fail("content for a block that is not open")
		return
	}
	s.output += int64(len(text))
	if b.announced {
		s.emit(Delta, b, text)
	}
	if b.announced && !b.keepsText() || !s.charge(b, len(text)) {
		return
	}
	b.text = append(b.text, text...)
	if !b.announced {
		b.hasWords = b.hasWords || !text.IsBlank()
		s.advance()
	}
}

// Close ends a block, if it is open. Signed reasoning comes with its proof, which the Sequencer keeps.
func (s *Sequencer) Close(key int, proof []byte) {
	if b := s.find(key); b != nil {
		if b.closed, b.proof = true, proof; b != &s.queue[0] {
			s.charge(b, len(proof))
		}
		s.advance()
	}
}

// Stop records why the reply ends, and closes every block. A finished reply that made calls has
// StopCalls, whatever the seat said, and one that made none has not.
func (s *Sequencer) Stop(stop Stop, sequence rawjson.Str) {
	s.ending.Stop = stop
	for i := range s.queue {
		b := &s.queue[i]
		// An open call with no arguments yet would pass for a call that takes none.
		if !b.closed && b.kind == Call && stop.Interrupts() && (len(b.text) == 0 || b.form != Function) {
			s.markUnfinished(b)
		}
		b.closed = true
	}
	s.advance()
	if !stop.Interrupts() {
		s.closeCut()
	}
	switch {
	case stop == StopCalls && !s.opened:
		s.err = cmp.Or[error](s.err, Fumble("it stopped for tool calls and made none"))
	case stop == StopCalls && s.calls == 0:
		stop = StopEnd
	case stop == StopEnd && s.calls > 0:
		stop = StopCalls
	}
	s.ending.Stop, s.ending.Sequence = stop, slices.Clone(sequence)
}

// End finishes the reply with the Usage as it stands. Without a Stop before it, the reply has failed.
func (s *Sequencer) End() {
	if !s.Stopped() {
		s.fail("the reply ended without a stop reason")
	}
	if len(s.queue) > 0 {
		s.Stop(s.ending.Stop, s.ending.Sequence)
	}
	if s.ended || s.err != nil {
		return
	}
	s.ended, s.ending.Usage = true, s.Usage
	s.events = append(s.events, Event{Kind: End, Key: NoKey, Ending: &s.ending})
}
