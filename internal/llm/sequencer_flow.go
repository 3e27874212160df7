package llm

import "proxyd/internal/rawjson"

// advance lets the oldest blocks flow, up to the first that is still open.
func (s *Sequencer) advance() {
	for ; len(s.queue) > 0; s.dequeue() {
		b := &s.queue[0]
		// A cut call stays open, so what waited behind it cannot follow.
		if !b.announced && (b.kind != Text || b.hasWords) && (s.cut == nil || !s.ending.Stop.Interrupts()) {
			s.announce(b)
		}
		if !b.closed {
			break
		}
		if b.announced {
			s.finish(b)
		} else if b.kind == Text && s.inText && s.Keep(len(b.text)) {
			s.gap = append(s.gap, b.text...)
		}
	}
}

func (s *Sequencer) announce(b *block) {
	s.closeCut()
	if b.announced, s.opened = true, true; b.kind != Opaque {
		s.unannounced--
	}
	s.emit(Open, b, nil)
	if s.inText = b.kind == Text; s.inText && len(s.gap) > 0 {
		s.emit(Delta, b, s.gap)
	}
	s.Forget(len(s.gap))
	if s.gap = nil; len(b.text) > 0 {
		s.emit(Delta, b, b.text)
	}
	if !b.keepsText() {
		s.charge(b, -len(b.text))
		b.text = nil
	}
}

func (s *Sequencer) finish(b *block) {
	text := b.text
	if b.kind == Call && b.form == Function {
		if text.IsBlank() {
			text = rawjson.Str("{}")
			s.emit(Delta, b, text)
		}
		if !IsObject(&s.doc, text) {
			s.cut, b.size = new(*b), 0
			return
		}
	}
	s.emit(Close, b, text)
}

// closeCut ends a call with broken arguments that the seat has gone on from. Whether they can be mended is not for a Reader to say.
func (s *Sequencer) closeCut() {
	if b := s.cut; b != nil {
		if s.cut = nil; b.unfinished {
			s.fail(BrokenArguments)
		}
		s.emit(Close, b, b.text)
		s.Forget(b.size)
	}
}

func (s *Sequencer) emit(kind EventKind, b *block, text rawjson.Str) {
	if len(s.events) == maxEvents {
		s.fail("too many blocks at once")
	}
	if s.err != nil {
		return
	}
	if s.events == nil {
		s.events = make([]Event, 0, 4) // one block and the End
	}
	s.events = append(s.events, Event{Kind: kind, Block: b.kind, Form: b.form, Key: b.key, Text: text, Call: b.call})
	if kind == Close {
		s.events[len(s.events)-1].Proof = b.proof
	}
}

func (s *Sequencer) fail(problem string) {
	if s.err == nil {
		s.err = BadReply(problem)
	}
}
