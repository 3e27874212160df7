package llm

import (
	"slices"

	"proxyd/internal/rawjson"
)

// advance lets the oldest blocks flow, up to the first that is still open.
func (s *Sequencer) advance() {
	done := 0
	for ; done < len(s.queue); done++ {
		b := &s.queue[done]
		// A cut call stays open, so what waited behind it cannot follow.
		if !b.announced && (b.kind != Text || !b.text.IsBlank()) && (s.cut == nil || !s.ending.Stop.Interrupts()) {
			s.announce(b)
		}
		if !b.closed {
			break
		}
		if b.announced {
			s.finish(b)
		}
		s.held -= len(b.text)
	}
	s.queue = slices.Delete(s.queue, 0, done)
}

func (s *Sequencer) announce(b *block) {
	s.closeCut()
	b.announced = true
	s.opened = true
	s.emit(Open, b, nil)
	if len(b.text) > 0 {
		s.emit(Delta, b, b.text)
	}
	if b.kind == Text {
		s.held -= len(b.text)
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
			s.cut = new(*b)
			return
		}
	}
	s.emit(Close, b, text)
}

// closeCut ends a call with broken arguments that the seat has gone on from. Whether they can be mended is not for a Reader to say.
func (s *Sequencer) closeCut() {
	if b := s.cut; b != nil {
		if s.cut = nil; b.spoiled {
			s.fail(BrokenArguments)
		}
		s.emit(Close, b, b.text)
	}
}

func (s *Sequencer) emit(kind EventKind, b *block, text rawjson.Str) {
	if s.err != nil {
		return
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
