package markup

import "bytes"

// match is how far a text is from starting with something.
type match uint8

const (
	no    match = iota
	maybe       // the text ends too soon to tell
	yes
)

// longestName is more than any vendor allows a tool.
const longestName = 160

// cutLead returns what follows a lead's text, in which a space stands for any white space.
func cutLead(text []byte, lead string) ([]byte, match) {
	for i := range len(lead) {
		switch {
		case lead[i] == ' ':
			text = trimLeft(text)
		case len(text) == 0:
			return nil, maybe
		case text[0] != lead[i]:
			return nil, no
		default:
			text = text[1:]
		}
	}
	return text, yes
}

// startsCall tells whether a line starts as a call might.
func startsCall(line []byte, offers func(name []byte) bool) match {
	best := no
	for i := 0; i < len(leads) && best != yes; i++ {
		if l := &leads[i]; l.text[0] == line[0] {
			best = max(best, l.starts(line, offers))
		}
	}
	return best
}

func (l *lead) starts(line []byte, offers func(name []byte) bool) match {
	rest, m := cutLead(line, l.text)
	if m != yes || l.afterName == 0 {
		return m
	}
	switch n := nameLength(rest); {
	case n == len(rest):
		return maybe
	case rest[n] == l.afterName && n > 0 && offers(rest[:n]):
		return yes
	}
	return no
}

// startsJSONCall tells whether an answer starts as one JSON call might, fenced or not.
func startsJSONCall(text []byte) match {
	if text[0] == '`' {
		rest, m := cutLead(text, "```json ")
		if m == no {
			rest, m = cutLead(text, "``` ")
		}
		if text = rest; m != yes {
			return m
		}
	}
	best := no
	for _, lead := range &jsonLeads {
		_, m := cutLead(text, lead)
		best = max(best, m)
	}
	return best
}

func nameLength(text []byte) int {
	n := 0
	for n < min(len(text), longestName) && (isWord(text[n]) || text[n] == '.' || text[n] == '-') {
		n++
	}
	return n
}

func isWord(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '_' }

const spaces = " \t\r\n"

func trimLeft(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || text[0] == '\n' || text[0] == '\t' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}

func trim(text []byte) []byte { return bytes.Trim(text, spaces) }
