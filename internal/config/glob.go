package config

import "strings"

// Glob is a pattern in which * matches any text, slashes too. No other character is special.
type Glob string

// Match reports whether the whole name fits the pattern. It never backtracks.
func (g Glob) Match(name string) bool {
	piece, rest, wild := strings.Cut(string(g), "*")
	if !wild {
		return name == piece
	}
	name, ok := strings.CutPrefix(name, piece)
	for ok {
		if piece, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, piece)
		}
		_, name, ok = strings.Cut(name, piece)
	}
	return false
}

// specificity counts the characters that a name must have in order to match.
func (g Glob) specificity() int { return len(g) - strings.Count(string(g), "*") }

func isGlob(name string) bool { return strings.Contains(name, "*") }

func matchesAny(globs []Glob, name string) bool {
	for _, g := range globs {
		if g.Match(name) {
			return true
		}
	}
	return false
}
