package reply

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/markup"
)

// A loop is loopBytes of one passage, said at least three times end to end. It is looked for every loopStep bytes.
const (
	loopBytes     = 16_000
	loopStep      = 2_000
	longestRepeat = loopBytes / 3
)

// noLoop fails an answer whose text or reasoning goes round in circles. Arguments and fenced code may repeat honestly.
type noLoop struct {
	kind    llm.PartKind
	recent  []byte
	decoded []byte
	fence   markup.Fence
	fenced  int // how many of the last bytes were inside a fence
}

func (s *noLoop) Push(e *llm.Event, out *Out) error {
	switch {
	case e.Kind == llm.End && e.Ending.Repeated:
		return llm.Looped()
	case e.Kind != llm.Delta || e.Block != llm.Text && e.Block != llm.Reasoning:
		return out.Send(e)
	case e.Block != s.kind:
		*s = noLoop{kind: e.Block, recent: s.recent[:0], decoded: s.decoded}
	}
	before := cap(s.recent)
	looped := s.add(decode(&s.decoded, e.Text))
	if out.reply.inStages += cap(s.recent) - before; looped {
		return flaw(llm.ReasonLoop, "one passage filled 16 KB")
	}
	return out.Send(e)
}

func (s *noLoop) add(text []byte) (looped bool) {
	for len(text) > 0 {
		piece := text[:min(len(text), loopBytes-len(s.recent))]
		for _, c := range piece {
			if s.fence.Step(c); s.fence.Inside() {
				s.fenced++
			} else {
				s.fenced = 0
			}
		}
		if s.recent, text = append(s.recent, piece...), text[len(piece):]; len(s.recent) < loopBytes {
			break
		}
		if s.fenced < longestRepeat && s.fenced < periodOf(s.recent) {
			return true
		}
		s.recent = append(s.recent[:0], s.recent[loopStep:]...)
	}
	return false
}

// periodOf returns the length of the passage that the text repeats, or 0. If there is one, the text's start comes again first after just that many bytes.
func periodOf(text []byte) int {
	period := 1 + bytes.Index(text[1:], text[:len(text)-longestRepeat])
	if !bytes.HasPrefix(text, text[period:]) {
		return 0
	}
	return period
}
