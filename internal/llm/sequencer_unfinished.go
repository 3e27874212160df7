package llm

import "proxyd/internal/rawjson"

// A reply can fall short in ways that only its Reader sees. This file has the Sequencer's part in those.

// Abandon ends an open call that the seat says is unfinished. It gets no Close event, however whole
// its arguments look, and the reply fails unless it then stops with StopLength or StopRefusal.
func (s *Sequencer) Abandon(key int) {
	if b := s.find(key); b != nil && b.kind == Call {
		s.markUnfinished(b)
		s.Close(key, nil)
	}
}

// markUnfinished makes a call's arguments plainly unfinished. Clients read none at all as {}, so they get an opening brace.
func (s *Sequencer) markUnfinished(b *block) {
	brace := rawjson.Str("{")
	if b.announced && b.form == Function && len(b.text) == 0 {
		s.emit(Delta, b, brace)
	}
	b.text, b.form, b.unfinished = brace, Function, true
}

// Rejoin marks an open call as CallHead.Rejoined.
func (s *Sequencer) Rejoin(key int) {
	if b := s.find(key); b != nil && b.kind == Call {
		b.call.Rejoined = true
	}
}

// EndUnmarked is End for a reply that merely stopped arriving after so many finished answers. Only
// the request can tell whether more were due.
func (s *Sequencer) EndUnmarked(answers int64) {
	s.ending.Answers = answers
	s.End()
}
