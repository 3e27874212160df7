package llm

import (
	"bytes"

	"proxyd/internal/rawjson"
	"proxyd/internal/sse"
)

// repeat is the last frame that was parsed, if it was only a delta. Nearly all frames differ from the one before only in their text.
type repeat struct {
	data       rawjson.Pattern
	event      string
	key, about int
	joined     rawjson.Str
}

// Read takes one frame of a stream. It goes to the Reader, unless it only repeats the last with other text: see Repeatable.
func (s *Sequencer) Read(r Reader, f sse.Frame) error {
	last := &s.repeat
	if text := last.data.Match(f.Data); len(text) > 0 && string(f.Event) == last.event {
		s.About = last.about
		s.Delta(last.key, text)
		return nil
	}
	last.data.Forget()
	err := r.Frame(f)
	if last.about = s.About; string(f.Event) != last.event {
		const longestEvent = 64
		if len(f.Event) > longestEvent {
			last.data.Forget()
		} else {
			last.event = string(f.Event)
		}
	}
	return err
}

var lineFeed = []byte(`\n`)

// Join is Read for a frame that repeats the one just read, and reports whether it is one. Its text is added to that frame's
// Delta, so that a burst goes through the stages as one event. Lines are kept apart, since the start of one may
// have to wait, and would hold up the last.
func (s *Sequencer) Join(f sse.Frame) bool {
	const longest = 1 << 10
	last := &s.repeat
	text := last.data.Match(f.Data)
	if len(text) == 0 || string(f.Event) != last.event || len(s.events) != 1 || len(s.events[0].Text)+len(text) > longest {
		return false
	}
	before := s.events[0].Text
	if bytes.Contains(before, lineFeed) || bytes.Contains(text[:len(text)-1], lineFeed) {
		return false
	}
	if len(last.joined) == 0 || &last.joined[0] != &before[0] {
		last.joined = append(last.joined[:0], before...)
	}
	s.Delta(last.key, text)
	last.joined = append(last.joined, text...)
	s.events[0].Text, s.events = last.joined, s.events[:1]
	return true
}

// Repeatable is for a Reader that has read a frame without error. It promises that if the frame came again with another
// string as its text, it would only pass that to Delta. The Reader must ignore the two other values, which may be absent.
// The promise is taken only if the frame's one event is the Delta of that text, and nothing is waiting.
func (s *Sequencer) Repeatable(text, padding, counter rawjson.Value) {
	if len(s.events) != 1 || !s.CaughtUp() {
		return
	}
	if e, str := &s.events[0], text.Str(); e.Kind == Delta && len(e.Text) == len(str) && &e.Text[0] == &str[0] {
		s.repeat.key = e.Key
		s.repeat.data.Learn(text, padding, counter)
	}
}
