package config

import (
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"proxyd/internal/llm"
)

// decoder is a type that reads itself from a node. Label names the node in messages, and line is
// where its key stands.
type decoder interface {
	decode(l *loader, n *node, label string, line int) bool
}

// opt is a setting that remembers whether and where it was written.
type opt[T any] struct {
	value T
	line  int  // 0 if it was not written
	valid bool // it was written, and has the right type
}

func (o *opt[T]) decode(l *loader, n *node, label string, line int) bool {
	o.line = line
	o.valid = l.decode(n, label, line, &o.value)
	return o.valid
}

func (o opt[T]) written() bool { return o.line > 0 }

func (o opt[T]) or(fallback T) T {
	if o.valid {
		return o.value
	}
	return fallback
}

// list is a sequence. A lone scalar counts as a list of one.
type list[T any] []opt[T]

func (s *list[T]) decode(l *loader, n *node, label string, line int) bool {
	items := n.items
	switch n.kind {
	case scalarNode:
		items = []*node{n}
	case mapNode:
		return l.fail(line, "%s must be a list, with - before each entry", label)
	}
	*s = make(list[T], 0, len(items))
	whole := true
	for _, item := range items {
		var o opt[T]
		if o.decode(l, item, "an entry of "+label, item.line) {
			*s = append(*s, o)
		} else {
			whole = false
		}
	}
	return whole
}

// table is a mapping whose keys the user chooses, in the order written.
type table[T any] []entry[T]

type entry[T any] struct {
	name string
	opt[T]
}

func (t *table[T]) decode(l *loader, n *node, label string, line int) bool {
	if n.kind != mapNode && n.kind != nullNode {
		return l.fail(line, "%s must be a mapping, as in name: value", label)
	}
	for _, m := range n.members {
		e := entry[T]{name: m.key}
		e.decode(l, m.value, label+" "+quote(m.key), m.line)
		*t = append(*t, e)
	}
	return true
}

// The kinds of number. Each may be written with quotes or underscores.
type (
	count   int64
	port    int
	dollars llm.Micros
	seconds time.Duration
	wait    time.Duration // seconds that may be 0
	percent float64
)

const (
	mostCount, mostDollars    = 1e9, 1e9
	leastSeconds, mostSeconds = 0.001, 1e6
)

func (l *loader) decode(n *node, label string, line int, into any) bool {
	if !l.countValue() {
		return false
	}
	if d, ok := into.(decoder); ok {
		return d.decode(l, n, label, line)
	}
	if v := reflect.ValueOf(into).Elem(); v.Kind() == reflect.Struct {
		return l.decodeStruct(n, label, line, v)
	}
	text := strings.TrimSpace(n.text)
	switch {
	case n.kind == listNode || n.kind == mapNode:
		return l.fail(line, "%s must be a single value, not a list or a mapping", label)
	case text == "":
		return l.fail(line, "%s has no value", label)
	}
	if want := decodeScalar(text, into); want != "" {
		return l.fail(line, "%s must be %s", label, want)
	}
	return true
}

// decodeScalar stores text in a setting, or returns what the setting takes.
func decodeScalar(text string, into any) (want string) {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	within := func(least, most float64) bool { return err == nil && number >= least && number <= most }
	whole := number == math.Trunc(number)
	switch into := into.(type) {
	case *string:
		*into = text
	case *Mend:
		var on bool
		switch {
		case strings.EqualFold(text, "full"):
			*into = MendFull
		case decodeScalar(text, &on) != "":
			return "true, false or full"
		case on:
			*into = MendOn
		}
	case *bool:
		word := strings.ToLower(text)
		if *into = slices.Contains([]string{"true", "yes", "on"}, word); !*into && !slices.Contains([]string{"false", "no", "off"}, word) {
			return "true or false"
		}
	case *count:
		if !whole || !within(1, mostCount) || strings.HasSuffix(text, ".000") { // 128.000 is not meant as 128
			return "a whole number from 1 to 1000000000, in digits"
		}
		*into = count(number)
	case *port:
		if !whole || !within(0, math.MaxUint16) {
			return "a whole number from 0 to 65535"
		}
		*into = port(number)
	case *dollars:
		if !within(0, mostDollars) {
			return "a number of dollars from 0 to 1000000000, such as 2.5, with no currency sign"
		}
		if *into = dollars(math.Round(number * 1e6)); number > 0 {
			*into = max(*into, 1) // a tiny price is not free
		}
	case *percent:
		if !within(1, 100) {
			return "a percentage from 1 to 100, such as 90, with no % sign"
		}
		*into = percent(number)
	case *wait:
		if !within(0, mostSeconds) {
			return "a number of seconds from 0 to 1000000, with no unit"
		}
		*into = wait(number * float64(time.Second))
	case *seconds:
		if !within(leastSeconds, mostSeconds) {
			return "a number of seconds from 0.001 to 1000000, with no unit"
		}
		*into = seconds(number * float64(time.Second))
	}
	return ""
}

func (l *loader) decodeStruct(n *node, label string, line int, v reflect.Value) bool {
	keys := keysOf(v.Type())
	if n.kind != mapNode && n.kind != nullNode {
		return l.fail(line, "%s must be a mapping with keys such as %s: and %s:", label, keys[0], keys[1])
	}
	for _, m := range n.members {
		i := slices.Index(keys, m.key)
		switch before, _, joined := strings.Cut(m.key, ":"); {
		case i >= 0:
			l.decode(m.value, m.key, m.line, v.Field(i).Addr().Interface())
		case v.Type() == reflect.TypeFor[configFile]() && strings.HasPrefix(m.key, "x-"): // a place for anchors
		case joined && slices.Contains(keys, before):
			l.fail(m.line, "%s: needs a space after its colon", before)
		case strings.Contains(m.key, "\u00a0"):
			l.fail(m.line, nonBreakingSpaces)
		default:
			l.fail(m.line, "unknown key %s in %s%s", quote(m.key), label, l.keyHint(m.key, keys))
		}
	}
	return true
}

// keyHint says where a misplaced key belongs, or which key a misspelt one is nearest to.
func (l *loader) keyHint(key string, keys []string) string {
	hint := l.suggest(key, keys)
	for _, section := range []struct {
		name string
		file reflect.Type
	}{
		{"the top level", reflect.TypeFor[configFile]()},
		{"a seat", reflect.TypeFor[seatFile]()},
		{"an agent", reflect.TypeFor[agentFile]()},
		{"a rule", reflect.TypeFor[ruleFile]()},
		{"a rule's when", reflect.TypeFor[whenFile]()},
		{"a seat's quirks", quirksType()},
	} {
		if slices.Contains(keysOf(section.file), key) {
			return hint + " (it is a key of " + section.name + ": check the indentation)"
		}
	}
	return hint
}

func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i] = t.Field(i).Tag.Get("yaml")
	}
	return keys
}

// texts returns a list's values, and never nil.
func texts[T ~string](from list[string]) []T {
	out := make([]T, len(from))
	for i, o := range from {
		out[i] = T(o.value)
	}
	return out
}
