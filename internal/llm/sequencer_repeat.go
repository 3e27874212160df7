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

// Burst is frames that came straight after another, and repeat it with more text.
type Burst struct {
	Raw    []byte
	Frames int
}

// Join takes the burst of the frame just read from the bytes behind it. Its text is added to that frame's Delta, so that all goes
// through the stages as one event. Lines are kept apart, since the start of one may have to wait, and would hold up the last.
func (s *Sequencer) Join(f sse.Frame, behind []byte) (b Burst) {
	const longest, lineFeed = 1 << 10, `\n`
	if len(behind) == 0 || len(s.events) != 1 || s.events[0].Kind != Delta || len(s.events[0].Text) > longest {
		return b
	}
	last, text := &s.repeat, s.events[0].Text
	before, after, ok := f.Around()
	first, n := len(text), 0
	last.joined = append(last.joined[:0], text...)
	for ok = ok && !bytes.Contains(text, []byte(lineFeed)); ok && bytes.HasPrefix(behind[n:], before); {
		data := behind[n+len(before):]
		more, size := last.data.MatchStart(data)
		breaks := bytes.Index(more, []byte(lineFeed))
		if len(more) == 0 || !bytes.HasPrefix(data[size:], after) || len(last.joined)+len(more) > longest || breaks >= 0 && breaks+len(lineFeed) < len(more) {
			break
		}
		last.joined, n, ok = append(last.joined, more...), n+len(before)+size+len(after), breaks < 0
		b = Burst{behind[:n], b.Frames + 1}
	}
	if n > 0 {
		s.Delta(last.key, last.joined[first:])
		s.events[0].Text, s.events = last.joined, s.events[:1]
	}
	return b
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
