package config

import (
	"fmt"
	"iter"
)

// Value is a part of a YAML file of any shape, read as a config is: with anchors resolved, within the
// same limits, and with errors that quote nothing. It is for reading the configs of other routers.
type Value struct{ n *node }

// ReadText reads a file of a config's size.
func ReadText(path string) (string, error) {
	content, err := readFile(path)
	if err != nil {
		return "", fmt.Errorf("read %s: %w", path, err)
	}
	return decodeText(content), nil
}

// ParseValue parses the text of the file at path. Its error is a Problems.
func ParseValue(path, text string) (Value, error) {
	l := &loader{config: &Config{Path: path}, anchors: map[string]*node{}}
	root := l.parseTree(text)
	if len(l.problems) > 0 {
		return Value{}, inOrder(l.problems)
	}
	return Value{root}, nil
}

// Text is a scalar as it was written, and "" for anything else.
func (v Value) Text() string { return v.n.text }

// Members yields a mapping's keys and values in order, or a list's items under the key "".
func (v Value) Members() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for _, m := range v.n.members {
			if !yield(m.key, Value{m.value}) {
				return
			}
		}
		for _, item := range v.n.items {
			if !yield("", Value{item}) {
				return
			}
		}
	}
}

// JSON returns the value as extra_body would send it.
func (v Value) JSON() []byte { return (&loader{config: &Config{}}).appendJSON(nil, v.n) }

// Validate returns the errors of a config, as they would be with every variable that it names set.
// It leaves the catalogue unread, which makes it quick enough to try on each seat of a large file.
func Validate(text []byte) Problems {
	l := &loader{dir: ".", getenv: func(name string) string { return name }, config: &Config{}, withoutCatalogue: true}
	_, _ = l.load(text) // the error is l.problems
	return l.problems
}
