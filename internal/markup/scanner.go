package markup

import "bytes"

// Scanner finds the calls that an answer ends in. It is given the text as it comes, and says how much
// must wait. What it finds does not depend on how the text was split.
type Scanner struct {
	// Offers reports whether a name is that of an offered tool.
	Offers func(name []byte) bool
	// Bare is set to look also for an answer that is all one JSON call.
	Bare bool
	// AfterReasoning is set if the text may open with reasoning that has only a closing tag. The answer then starts after that tag.
	AfterReasoning bool

	closer  closer
	fence   Fence
	begun   bool // some text that is not blank has passed
	column  int
	waiting []byte // from the start of a line that may hold a call
	looks   int    // lines that were read closely, and held no call
	certain bool   // it does, so all the rest waits
}

// Finding is what an answer holds. The zero Finding is only text.
type Finding struct {
	// Calls are whole and of offered tools. They are the last Length bytes of the answer.
	Calls  []Call
	Length int
	// Bare is set if the answer is all one JSON call.
	Bare bool
	// Problem is set instead if the answer has markup for an offered tool that must not be run. It quotes nothing.
	Problem string
}

const (
	// window is how far into a line the name of its call must come.
	window = 512
	// maxLooks is how many lines may only resemble a call before the answer is taken to be about markup, and is all text.
	maxLooks = 512
)

// Write takes more of the answer.
func (s *Scanner) Write(text []byte) {
	if len(s.waiting) > 0 {
		if s.waiting = append(s.waiting, text...); s.certain {
			return
		}
		text = s.waiting
	}
	s.waiting = append(s.waiting[:0], s.skipProse(text, false)...)
}

// Break starts a new line, as a new block of text does, unless something is waiting.
func (s *Scanner) Break() {
	if len(s.waiting) == 0 && s.column > 0 {
		s.pass([]byte("\n"))
	}
}

// Waiting is how many of the last bytes may be markup.
func (s *Scanner) Waiting() int { return len(s.waiting) }

// skipProse returns the text from the first line that may hold a call.
func (s *Scanner) skipProse(text []byte, ended bool) []byte {
	for len(text) > 0 {
		// Tokenizers often put a space before an answer's first word.
		if (s.column == 0 || s.column == 1 && !s.begun) && !s.fence.Inside() {
			if m := s.look(clip(text, window), ended); m != no {
				s.certain = m == yes
				break
			}
		}
		n := lineLength(text)
		if !s.begun && s.column == 0 && text[0] == ' ' {
			n = 1
		}
		text = text[s.passProse(text[:n]):]
	}
	return text
}

// passProse passes some of a line, or less if reasoning ends in it, and returns how much.
func (s *Scanner) passProse(line []byte) int {
	if s.AfterReasoning {
		if n := s.closer.find(line); n > 0 {
			if s.pass(line[:n]); !s.fence.Inside() {
				s.fence, s.column, s.begun = Fence{}, 0, false
			}
			return n
		}
	}
	s.pass(line)
	return len(line)
}

// lineLength counts the bytes of the first line, with its line feed.
func lineLength(text []byte) int {
	if n := bytes.IndexByte(text, '\n'); n >= 0 {
		return n + 1
	}
	return len(text)
}

func (s *Scanner) pass(text []byte) {
	s.begun = s.begun || len(trimLeft(text)) > 0
	for _, c := range text {
		if s.fence.Step(c); c == '\n' {
			s.column = 0
		} else {
			s.column++
		}
	}
}

// look tells whether the text starts with a call of an offered tool, whole or not.
func (s *Scanner) look(text []byte, ended bool) match {
	m, bare := startsCall(text, s.Offers), false
	if m == no && s.Bare && !s.begun {
		m, bare = startsJSONCall(text), true
	}
	switch {
	case s.looks == maxLooks:
		return no
	case m != no && len(text) < window && !ended:
		return maybe
	case m != yes:
		return no
	case bare:
		c := cursor{text: text[bytes.IndexByte(text, '{'):], offers: s.Offers}
		if c.jsonCall(true); c.namesOffered || c.nameLater {
			return yes
		}
	default:
		if whole, broken := readRun(text, s.Offers); whole.namesOffered || broken.namesOffered || broken.nameLater {
			return yes
		}
	}
	s.looks++
	return no
}

// Finish judges the answer, which has ended. Markup that was copied from the sources is only text.
func (s *Scanner) Finish(sources *Sources) Finding {
	const maxRuns = 64 // each may cost a reading of all that is left
	text := s.waiting
	for range maxRuns {
		if text = s.skipProse(text, true); len(text) == 0 {
			return Finding{}
		}
		judge := s.judgeRun
		if startsCall(text, s.Offers) != yes {
			judge = s.judgeBare
		}
		found, prose := judge(text, sources)
		if prose == 0 {
			found.Length = len(text)
			return found
		}
		s.pass(text[:prose])
		text = text[prose:]
	}
	return Finding{Problem: "it holds too much markup to judge"}
}

const (
	damaged     = "the call is cut or damaged"
	mayBeCopied = "the call may have been copied from the conversation"
)

// judgeRun judges the markup that the text starts with, or says how many bytes are only prose.
func (s *Scanner) judgeRun(text []byte, sources *Sources) (found Finding, prose int) {
	whole, broken := readRun(text, s.Offers)
	written, end := make([][]byte, 0, len(whole.calls)+1), whole.at
	unknown := false
	for _, call := range whole.calls {
		written, unknown = append(written, call.written), unknown || !s.Offers(call.Name)
	}
	if broken.namesOffered {
		end = broken.at + lineLength(broken.rest())
		written = append(written, text[whole.at:end])
	}
	if !whole.namesOffered && !broken.namesOffered {
		return Finding{}, max(end, lineLength(text))
	}
	switch copied := sources.contain(written); {
	case copied == yes:
		return Finding{}, end
	case broken.namesOffered:
		return Finding{Problem: damaged}, 0
	case !whole.atEnd():
		return Finding{Problem: "more text follows the call"}, 0
	case unknown:
		return Finding{Problem: "one of the calls is of a tool that was not offered"}, 0
	case copied == maybe:
		return Finding{Problem: mayBeCopied}, 0
	}
	return Finding{Calls: whole.calls}, 0
}

// isListOfCalls knows what is left of Mistral's older syntax when a server strips its special token.
func (s *Scanner) isListOfCalls(text []byte) bool {
	c := cursor{text: text, offers: s.Offers}
	return text[0] == '[' && cutCall.Match(clip(text[1:], window)) && jsonCalls(&c) && c.namesOffered && c.atEnd()
}

// judgeBare is judgeRun for an answer that starts as a JSON call does.
func (s *Scanner) judgeBare(text []byte, sources *Sources) (found Finding, prose int) {
	inner, fenced := Unfence(text)
	if !fenced {
		inner = text
	}
	c := cursor{text: inner, offers: s.Offers}
	head := cutCall.FindSubmatch(clip(inner, window))
	switch whole := c.jsonCall(true); {
	case !fenced && (whole && c.namesOffered && c.take("</tool_call>") || s.isListOfCalls(text)):
		found = Finding{Problem: "the call has lost its opening mark"}
	case whole && c.atEnd() && c.namesOffered:
		found = Finding{Calls: c.calls, Bare: true}
	case !whole && c.atEnd() && head != nil && s.Offers(head[1]):
		found = Finding{Problem: damaged}
	default:
		return Finding{}, lineLength(text)
	}
	switch sources.contain([][]byte{inner}) {
	case yes:
		return Finding{}, len(text)
	case maybe:
		return Finding{Problem: mayBeCopied}, 0
	}
	return found, 0
}
