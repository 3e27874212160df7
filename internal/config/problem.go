package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Problem is an error or a warning about one place in the config. It never holds a key.
type Problem struct {
	File    string
	Line    int // 0 when no one line is at fault
	Message string
}

func (p Problem) String() string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	}
	return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
}

// Problems is the error of a refused config: all that is wrong with it, in the order of its lines.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// inOrder sorts by line, and drops the repeats that come from using an anchor twice.
func inOrder(ps Problems) Problems {
	slices.SortFunc(ps, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message)) })
	return slices.Compact(ps)
}

// fail records an error. It returns false, for callers that report whether they succeeded.
func (l *loader) fail(line int, format string, args ...any) bool {
	if l.values <= maxValues+1 { // past the limit nothing was read, so nothing more is known
		l.problems = append(l.problems, Problem{l.config.Path, line, fmt.Sprintf(format, args...)})
	}
	return false
}

func (l *loader) warn(line int, format string, args ...any) {
	l.config.Warnings = append(l.config.Warnings, Problem{l.config.Path, line, fmt.Sprintf(format, args...)})
}

// oneOf returns the choice that a setting names, in any letter case, or "" if it names none. With no choices, any text will do.
func (l *loader) oneOf(o opt[string], what string, choices ...string) string {
	if !o.valid || len(choices) == 0 {
		return o.or("")
	}
	for _, choice := range choices {
		if strings.EqualFold(choice, o.value) {
			return choice
		}
	}
	l.fail(o.line, "unknown %s %s%s (the choices are %s)", what, quote(o.value), l.suggest(o.value, choices), strings.Join(choices, ", "))
	return ""
}

// eachOf is oneOf for the entries of a list.
func (l *loader) eachOf(entries list[string], what string, choices ...string) (chosen []string) {
	for _, o := range entries {
		chosen = append(chosen, l.oneOf(o, what, choices...))
	}
	return chosen
}

// quote renders a name from the file for a message, unless it may be a key in the wrong place.
func quote(name string) string {
	if MayBeKey(name) {
		return "(not shown: it may be a key)"
	}
	return strconv.Quote(name)
}

// MayBeKey reports whether text has a vendor's key prefix, or a longer run of letters and digits than words have.
func MayBeKey(text string) bool {
	const longestName, longestWord = 200, 19
	lower := strings.ToLower(text)
	if len(text) > longestName || strings.HasPrefix(lower, "sk-") || strings.HasPrefix(text, "AIza") {
		return true
	}
	for _, joined := range []string{"key ", "key=", "key:", "bearer ", "authorization ", "://"} {
		if strings.Contains(lower, joined) {
			return true
		}
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(words, func(word string) bool { return len(word) > longestWord })
}

// suggest names the nearest of the valid names, as the end of a message, if one is near: a slip of
// the hand leaves more than two thirds of the letters in place, or leaves out a whole word.
func (l *loader) suggest(name string, valid []string) string {
	const mostSuggestions, longestCompared, shortestWord = 200, 64, 4 // each suggestion reads every name
	if len(l.problems)+len(l.config.Warnings) >= mostSuggestions {
		return ""
	}
	clip := func(s string) string { return strings.ToLower(s[:min(len(s), longestCompared)]) }
	nearest, least := "", 0
	for _, candidate := range valid {
		a, b := clip(name), clip(candidate)
		d := distance(a, b)
		near := 3*d < len(a)+len(b) || len(a) >= shortestWord && strings.Contains(b, a)
		if near && (nearest == "" || d < least) {
			nearest, least = candidate, d
		}
	}
	if nearest == "" {
		return ""
	}
	return "; the nearest is " + quote(nearest)
}

// distance counts the bytes to delete and insert to turn a into b. Unlike substitutions, these favour
// a name that holds the other: daily_cap is nearest to daily_cap_usd.
func distance(a, b string) int {
	common := make([]int, len(b)+1)
	for i := range len(a) {
		diagonal := 0
		for j := range len(b) {
			longest := max(common[j], common[j+1])
			if a[i] == b[j] {
				longest = diagonal + 1
			}
			diagonal, common[j+1] = common[j+1], longest
		}
	}
	return len(a) + len(b) - 2*common[len(b)]
}
