package llm

import "proxyd/internal/rawjson"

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
