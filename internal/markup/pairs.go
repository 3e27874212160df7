package markup

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"proxyd/internal/rawjson"
)

// pairs is the step that takes arguments written as a tag with the key, the value, and a closing tag.
// The first tag's groups named string and json tell the value's type.
func pairs(open, closing string, tidy func([]byte) []byte) step {
	opener, closer := pattern(open), pattern(closing)
	group := func(groups [][]byte, name string) []byte {
		if i := opener.SubexpIndex(name); i > 0 {
			return groups[i]
		}
		return nil
	}
	return func(c *cursor) bool {
		for groups := c.match(opener); groups != nil; groups = c.match(opener) {
			value, ok := c.valueUpTo(closer, opener)
			arg := Arg{Key: string(group(groups, "key")), Text: tidy(value)}
			if group(groups, "string") != nil {
				arg.JSON = new(rawjson.Writer).Escape(arg.Text).Buf
			} else if group(groups, "json") != nil {
				arg.JSON, ok = arg.Text, ok && json.Valid(arg.Text)
			}
			if !ok || !c.add(arg) {
				return false
			}
		}
		return true
	}
}

// valueUpTo takes a value and its closing tag. If another argument opens first, there is no telling where the value ends.
func (c *cursor) valueUpTo(closer, opener *regexp.Regexp) ([]byte, bool) {
	for start := c.at; ; c.at++ {
		n := bytes.IndexByte(c.rest(), '<')
		if n < 0 {
			c.at = len(c.text)
			return nil, false
		}
		c.at += n
		if end := c.at; c.match(closer) != nil {
			return c.text[start:end], true
		}
		if opener.Match(clip(c.rest(), longestTag)) {
			return nil, false
		}
	}
}

// elements is the step that takes arguments whose tags are their keys, each after a mark. Nested ones are not read.
func elements(mark string) step {
	opener := pattern(regexp.QuoteMeta(mark) + `<([^\s<>"/]+)>`)
	return func(c *cursor) bool {
		for groups := c.match(opener); groups != nil; groups = c.match(opener) {
			value, _, _ := bytes.Cut(c.rest(), []byte(mark))
			c.at += len(value)
			if key := string(groups[1]); !c.take(mark+"</"+key+">") || !c.add(Arg{Key: key, Text: value}) {
				return false
			}
		}
		return true
	}
}

// add refuses a key that is given twice, which has two readings.
func (c *cursor) add(arg Arg) bool {
	call := c.call()
	if c.arguments++; c.arguments > maxArguments || slices.ContainsFunc(call.Args, func(a Arg) bool { return a.Key == arg.Key }) {
		return false
	}
	call.Args = append(call.Args, arg)
	return true
}

func asWritten(value []byte) []byte { return value }

func withoutLastNewline(value []byte) []byte { return bytes.TrimSuffix(value, []byte("\n")) }
