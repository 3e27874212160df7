package markup

import "bytes"

// Fence follows Markdown's code fences through a text, a byte at a time. Where writers are loose, as
// with a fence that opens after a list's marker, it takes the text to be fenced.
type Fence struct {
	open run // the fence that the text is inside

	// The rest is of the line being read.
	last    run  // its last run of three or more marks
	current run  // the run being read
	words   bool // it has held something other than marks and space
	first   bool // last started the line
	trailed bool // something has followed last
	spaced  bool // and there has been a space since last
	prose   bool // and then more
	idle    bool // it has words and no run, so that only a mark or its end can matter
	inline  bool // last ends a span of code that the line began
}

type run struct {
	mark   byte
	length int
}

// Inside reports whether the line being read is inside a fence.
func (f *Fence) Inside() bool { return f.open.length > 0 }

// Step reads the next byte.
func (f *Fence) Step(c byte) {
	if !f.idle || c == '`' || c == '~' || c == '\n' {
		f.step(c)
	}
}

func (f *Fence) step(c byte) {
	if f.current.length > 0 && c != f.current.mark {
		f.endRun()
	}
	switch c {
	case '`', '~':
		f.current = run{c, f.current.length + 1}
	case '\n':
		f.endLine()
	case ' ', '\t', '\r':
		f.spaced = true
	default:
		f.words, f.trailed, f.prose = true, true, f.spaced
	}
	f.idle = f.words && f.current.length == 0 && f.last.length == 0
}

func (f *Fence) endRun() {
	const shortest = 3
	if r := f.current; r.length >= shortest && (r.mark == '`' || !f.words) {
		f.inline = r.mark == '`' && f.last.mark == '`' && !f.inline
		f.last, f.first, f.trailed, f.spaced, f.prose = r, !f.words, false, false, false
	} else {
		f.trailed = true
	}
	f.current, f.words = run{}, true
}

func (f *Fence) endLine() {
	open := f.open
	switch {
	case f.last.length == 0:
	case !f.Inside():
		if !f.inline && (f.first || !f.prose) {
			open = f.last
		}
	case f.first && !f.trailed && f.last.mark == open.mark && f.last.length >= open.length:
		open = run{}
	}
	*f = Fence{open: open}
}

// Unfence returns the contents of a text that is all one code fence.
func Unfence(text []byte) ([]byte, bool) {
	text = trim(text)
	rest := bytes.TrimLeft(text, "`")
	marks := text[:len(text)-len(rest)]
	rest, closed := bytes.CutSuffix(rest, marks)
	if len(marks) < len("```") || !closed {
		return nil, false
	}
	if n := nameLength(rest); n > 0 && n < len(rest) && bytes.IndexByte([]byte(spaces+"{["), rest[n]) >= 0 {
		rest = rest[n:] // the language
	}
	return trim(rest), true
}
