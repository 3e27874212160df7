package markup

import (
	"regexp"
	"slices"
)

// Call is a call that was written whole.
type Call struct {
	Name []byte
	// JSON is the arguments as an object, if they were written as one. Otherwise they are Args.
	JSON []byte
	Args []Arg

	written []byte
}

// Arg is one argument of a syntax that gives each a tag.
type Arg struct {
	Key string
	// Text is the value as written. JSON is set too, if the syntax says of what type it is.
	Text, JSON []byte
}

// Bounds on what is read as calls. More is taken as damage.
const (
	maxCalls     = 256
	maxArguments = 4096 // of all the calls
	longestTag   = 512
)

// cursor is a place in a text, and the calls that have been read up to it.
type cursor struct {
	text      []byte
	at        int
	calls     []Call
	arguments int

	offers       func(name []byte) bool
	namesOffered bool // an offered tool has been named
	nameLater    bool // a JSON call has begun with its arguments
}

// readRun reads calls for as long as one follows another. It returns the place after the last that is whole,
// and, if one of an offered tool was begun there, the place where it goes wrong.
func readRun(text []byte, offers func([]byte) bool) (whole, broken cursor) {
	whole = cursor{text: text, offers: offers}
	for advanced := true; advanced && !whole.atEnd(); {
		advanced, broken = false, cursor{}
		for _, s := range syntaxes() {
			c := whole
			c.namesOffered = false
			if advanced = c.group(&s); advanced {
				c.namesOffered = c.namesOffered || whole.namesOffered
				whole, broken = c, cursor{}
				break
			}
			broken.nameLater = broken.nameLater || c.nameLater
			if c.namesOffered && c.at > broken.at {
				broken = c
			}
		}
	}
	return whole, broken
}

// group reads a call, or a wrapper with all its calls.
func (c *cursor) group(s *syntax) bool {
	wrapped := s.begin != nil && c.match(s.begin) != nil
	for {
		start, first := c.at, len(c.calls)
		if slices.ContainsFunc(s.call, func(read step) bool { return !read(c) }) || len(c.calls) > maxCalls {
			return false
		}
		for i := first; i < len(c.calls); i++ {
			if c.calls[i].written == nil {
				c.calls[i].written = c.text[start:c.at]
			}
		}
		if !wrapped || c.match(s.end) != nil || s.mayNotEnd && c.atEnd() {
			return true
		}
	}
}

func (c *cursor) rest() []byte { return c.text[c.at:] }

func (c *cursor) skipSpace() { c.at = len(c.text) - len(trimLeft(c.rest())) }

func (c *cursor) atEnd() bool { return len(trimLeft(c.rest())) == 0 }

// match takes a tag that comes next after any white space, and returns its groups, or nil.
func (c *cursor) match(tag *regexp.Regexp) [][]byte {
	c.skipSpace()
	groups := tag.FindSubmatch(clip(c.rest(), longestTag))
	if groups != nil {
		c.at += len(groups[0])
	}
	return groups
}

// take takes a word that comes next after any white space.
func (c *cursor) take(word string) bool {
	c.skipSpace()
	found := string(clip(c.rest(), len(word))) == word
	if found {
		c.at += len(word)
	}
	return found
}

func clip(text []byte, n int) []byte { return text[:min(len(text), n)] }

func (c *cursor) open(name []byte) {
	c.calls = append(c.calls, Call{Name: name})
	c.namesOffered = c.namesOffered || c.offers(name)
}

func (c *cursor) call() *Call { return &c.calls[len(c.calls)-1] }

// tag is the step that takes a tag. One that holds a NAME opens a call.
func tag(text string) step {
	re := pattern(text)
	return func(c *cursor) bool {
		groups := c.match(re)
		if len(groups) > 1 {
			c.open(groups[1])
		}
		return groups != nil
	}
}

// ahead is the step that sees a tag and leaves it.
func ahead(text string) step {
	re := pattern(text)
	return func(c *cursor) bool {
		look := *c
		return look.match(re) != nil
	}
}

func either(a, b step) step { return func(c *cursor) bool { return a(c) || b(c) } }

func never(*cursor) bool { return false }
