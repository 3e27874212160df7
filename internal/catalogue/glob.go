package catalogue

import (
	"slices"
	"strings"
)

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

// MatchesAny reports whether the name fits one of the patterns.
func MatchesAny(globs []Glob, name string) bool {
	return slices.ContainsFunc(globs, func(g Glob) bool { return g.Match(name) })
}
