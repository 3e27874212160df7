package markup

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"proxyd/internal/rawjson"
)

// literals writes as JSON the values of Python, or of Gemma, whose keys are bare and whose strings stand raw between two marks.
type literals struct {
	*cursor
	w    rawjson.Writer
	mark string // around Gemma's strings
}

const maxDepth = 64

var (
	// pythonHead leaves out what is more likely code or a link: a call with an unnamed argument, or [f()](url).
	pythonHead = pattern(`NAME\(\s*(?:\w+\s*=|\w*\s*$|\)\s*(?:,|$|\](?:[^(\[:]|$)))`)
	bareKey    = pattern(`[^\s:=,(){}\[\]<>"']+`)
	number     = pattern(`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`)
)

// pythonCalls is the step that takes calls with commas between them.
func pythonCalls(c *cursor) bool {
	for len(c.calls) <= maxCalls {
		c.skipSpace()
		start := c.at
		groups := c.match(pythonHead)
		if groups == nil {
			return false
		}
		c.at = start + len(groups[1]) + len("(")
		c.open(groups[1])
		if l := (literals{cursor: c}); !l.arguments("=", ")") {
			return false
		}
		if c.call().written = c.text[start:c.at]; !c.take(",") {
			return true
		}
	}
	return false
}

// gemmaArguments is the step that takes an object whose strings stand between the marks.
func gemmaArguments(mark string) step {
	return func(c *cursor) bool {
		l := literals{cursor: c, mark: mark}
		return c.take("{") && l.arguments(":", "}")
	}
}

func (l *literals) arguments(between, end string) bool {
	if !l.members(between, end, 0) {
		return false
	}
	_, err := new(rawjson.Doc).ParseStrict(l.w.Buf)
	l.call().JSON = l.w.Buf
	return err == nil
}

func (l *literals) members(between, end string, depth int) bool {
	return l.list("{", end, "}", func() bool {
		key, ok := l.string()
		if !ok && (l.mark != "" || depth == 0) {
			if groups := l.match(bareKey); groups != nil {
				key, ok = groups[0], true
			}
		}
		l.w.Key(string(key))
		return ok && l.take(between) && l.value(depth+1)
	})
}

// list takes items with commas between them, up to the end, and writes them between the two brackets.
func (l *literals) list(opening, end, closing string, item func() bool) bool {
	l.w.Lit(opening)
	for more := true; !l.take(end); more = l.take(",") {
		if !more || !item() {
			return false
		}
	}
	l.w.Lit(closing)
	return true
}

func (l *literals) value(depth int) bool {
	switch {
	case depth > maxDepth:
		return false
	case l.take("{"):
		return l.members(":", "}", depth)
	case l.take("["):
		return l.list("[", "]", "]", func() bool { return l.value(depth + 1) })
	case l.take("true"), l.take("True"):
		l.w.Bool(true)
	case l.take("false"), l.take("False"):
		l.w.Bool(false)
	case l.take("null"), l.take("None"):
		l.w.Lit("null")
	default:
		if groups := l.match(number); groups != nil {
			l.w.Raw(groups[0])
			return true
		}
		text, ok := l.string()
		l.w.Escape(text)
		return ok
	}
	return true
}

func (l *literals) string() ([]byte, bool) {
	if l.mark == "" {
		for _, quote := range [...]string{`"""`, `'''`, `"`, `'`} {
			if l.take(quote) {
				return l.pythonString(quote)
			}
		}
		return nil, false
	}
	if !l.take(l.mark) {
		return nil, false
	}
	text, _, _ := bytes.Cut(l.rest(), []byte(l.mark))
	l.at += len(text)
	return text, l.take(l.mark)
}

func (l *literals) pythonString(quote string) (text []byte, closed bool) {
	const longestEscape = len(`\U0001F600`)
	for rest := l.rest(); len(rest) > 0; rest = l.rest() {
		switch {
		case bytes.HasPrefix(rest, []byte(quote)):
			return text, l.take(quote)
		case rest[0] != '\\' || len(rest) == 1:
			text, l.at = append(text, rest[0]), l.at+1
		case rest[1] == '"' || rest[1] == '\'':
			text, l.at = append(text, rest[1]), l.at+2
		case bytes.IndexByte([]byte("abfnrtv\\xuUN01234567\n"), rest[1]) < 0: // Python keeps an escape that it does not know
			text, l.at = append(text, '\\'), l.at+1
		default:
			escape := clip(rest, longestEscape)
			r, _, tail, err := strconv.UnquoteChar(string(escape), 0)
			if err != nil {
				return nil, false
			}
			text, l.at = utf8.AppendRune(text, r), l.at+len(escape)-len(tail)
		}
	}
	return nil, false
}
