package importer

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"proxyd/internal/config"
)

// setting is a value in the other router's file, which remembers whether it was read. A nil setting
// is one that is absent, and every method takes it.
type setting struct {
	config.Value
	key, path string
	children  []*setting
	isList    bool

	opened, taken bool // its children were looked at; its value was carried
	whyLeft       string
	notes         []string
}

// parse reads one file. Prefix starts the paths of its settings.
func (d *draft) parse(path, text, prefix string) (*setting, error) {
	value, err := config.ParseValue(path, text)
	if err != nil {
		return nil, err
	}
	const mostValues = 100_000
	root := &setting{Value: value, path: prefix, opened: true}
	for all := []*setting{root}; len(all) > 0; all = all[1:] {
		s := all[0]
		for key, value := range s.Members() {
			s.isList = key == ""
			s.children = append(s.children, &setting{Value: value, key: key, path: s.pathTo(key)})
		}
		if d.values += len(s.children); d.values > mostValues {
			return nil, fmt.Errorf("%s has more than %d values", path, mostValues)
		}
		all = append(all, s.children...)
	}
	d.files = append(d.files, root)
	return root, nil
}

func (s *setting) pathTo(key string) string {
	if key == "" {
		return fmt.Sprintf("%s[%d]", s.path, len(s.children))
	}
	if looksSecret(key) {
		key = "(not shown)"
	}
	if s.path == "" || strings.HasSuffix(s.path, " ") {
		return s.path + key
	}
	return s.path + "." + key
}

// get returns the first of the keys that a mapping has.
func (s *setting) get(keys ...string) *setting {
	members := s.members()
	for _, key := range keys {
		if at := slices.IndexFunc(members, func(m *setting) bool { return m.key == key }); at >= 0 {
			return members[at]
		}
	}
	return nil
}

func (s *setting) members() []*setting {
	if s == nil || s.isList || s.Text() != "" {
		return nil
	}
	s.opened = true
	return s.children
}

// items returns a list's entries. Anything else that is not empty counts as a list of one.
func (s *setting) items() []*setting {
	switch {
	case s == nil:
		return nil
	case !s.isList && !s.isEmpty():
		return []*setting{s}
	}
	s.opened = true
	return s.children
}

func (s *setting) isEmpty() bool { return s == nil || len(s.children) == 0 && s.peek() == "" }

// peek returns a scalar without counting it as carried.
func (s *setting) peek() string {
	if s == nil {
		return ""
	}
	return strings.TrimSpace(s.Text())
}

func (s *setting) text() string {
	if s != nil && len(s.children) == 0 {
		s.taken = true
	}
	return s.peek()
}

// number returns a number from least to most, and leaves anything else.
func (s *setting) number(least, most float64) (float64, bool) {
	if s.isEmpty() {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(s.text(), "_", ""), 64)
	if err != nil || math.IsNaN(n) || n < least || n > most {
		s.leave("it is not a number that proxyd can use")
		return 0, false
	}
	return n, true
}

// count returns a whole number above zero, or else 0.
func (s *setting) count() int64 {
	n, _ := s.number(1, 1e9)
	return int64(n)
}

// is reports whether the setting is that boolean, and reads it if it is either.
func (s *setting) is(want bool) bool {
	at := slices.Index([]string{"true", "false", "yes", "no", "on", "off"}, strings.ToLower(s.peek()))
	if at >= 0 {
		s.taken = true
	}
	return at >= 0 && (at%2 == 0) == want
}

// leave reports the setting, with all that is in it, as not carried.
func (s *setting) leave(format string, args ...any) {
	if s != nil {
		s.whyLeft = fmt.Sprintf(format, args...)
	}
}

func (s *setting) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); s != nil && !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}

// report lists what was not read, at the outermost setting of which nothing was.
func (s *setting) report(r *Result) {
	if s.whyLeft != "" || !s.taken && !s.opened && !s.isEmpty() {
		r.Left = append(r.Left, Remark{s.path, s.whyLeft})
		return
	}
	for _, note := range s.notes {
		r.Notes = append(r.Notes, Remark{s.path, note})
	}
	if !s.taken {
		for _, child := range s.children {
			child.report(r)
		}
	}
}

// sections is several mappings that are searched as one.
type sections []*setting

// all returns the key's setting from each mapping that has it.
func (ss sections) all(keys ...string) (found sections) {
	for _, s := range ss {
		for _, key := range keys {
			if child := s.get(key); child != nil {
				found = append(found, child)
			}
		}
	}
	return found
}

func (ss sections) get(keys ...string) *setting { return cmp.Or(ss.all(keys...)...) }

func (ss sections) items() (items []*setting) {
	for _, s := range ss {
		items = append(items, s.items()...)
	}
	return items
}
