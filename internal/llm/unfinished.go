package llm

import "proxyd/internal/rawjson"

// A reply can fall short in ways that only its Reader sees. This file has the Sequencer's part in those.

// Abandon ends an open call that the seat says is unfinished. It gets no Close event, however whole
// its arguments look, and the reply fails unless it then stops with StopLength or StopRefusal.
func (s *Sequencer) Abandon(key int) {
	b := s.find(key)
	if b == nil || b.kind != Call {
		return
	}
	const unfinished = "{"
	s.held += len(unfinished) - len(b.text)
	b.text, b.form = rawjson.Str(unfinished), Function
	s.Close(key, nil)
}

// EndUnmarked is End for a reply that merely stopped arriving after so many finished answers. Only
// the request can tell whether more were due.
func (s *Sequencer) EndUnmarked(answers int64) {
	s.ending.Answers = answers
	s.End()
}
