package llm

// MaxHeld bounds the bytes of one reply that its Sequencer and its Reader keep between them:
// arguments, reasoning, signatures, names, and blocks awaiting their turn.
const MaxHeld = 32 << 20

// Bounds on things that cost far more to keep than to send.
const (
	maxOpenBlocks = 4096    // begun and not finished
	maxEvents     = 1 << 15 // made of one frame, or of a whole body
)

// Keep counts bytes that the Reader keeps against MaxHeld. Past that it fails the reply, and returns false.
func (s *Sequencer) Keep(bytes int) bool {
	if s.held += bytes; s.held > MaxHeld {
		s.fail("more than 32 MiB of arguments, reasoning and signatures")
	}
	return s.err == nil
}

// Forget undoes Keep.
func (s *Sequencer) Forget(bytes int) { s.held -= bytes }

// HeldBytes is about how many bytes the Sequencer and its Reader keep now.
func (s *Sequencer) HeldBytes() int {
	const itemSize = 160 // of an event or a block
	return s.held + itemSize*(cap(s.events)+cap(s.queue))
}

// charge is Keep for bytes that are let go with the block.
func (s *Sequencer) charge(b *block, bytes int) bool {
	b.size += bytes
	return s.Keep(bytes)
}
