package config

import "github.com/goccy/go-yaml/token"

// checkNesting refuses depths at which the parser takes quadratic time and memory.
func (l *loader) checkNesting(tokens token.Tokens) bool {
	const deepest, widestIndent = 32, 256
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth = max(depth-1, 0)
		}
		nests := t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType || t.Type == token.MappingValueType
		if depth > deepest || depth == 0 && nests && t.Position.Column > widestIndent {
			return l.fail(t.Position.Line, "this is nested too deeply")
		}
	}
	return true
}

// checkKeys refuses mappings that would take quadratic time and memory: the parser copies
// all of a mapping's later keys for each key, and a key's text for each value under it.
func (l *loader) checkKeys(tokens token.Tokens) bool {
	const mostKeys, longestKey = 10_000, 256
	type mapping struct{ column, keys int }
	var open []mapping
	for _, t := range tokens {
		if t.Type != token.MappingValueType && t.Type != token.SequenceEntryType || t.Prev == nil {
			continue
		}
		at := t.Prev.Position
		if t.Type == token.SequenceEntryType { // it ends the mapping of the entry before
			at = t.Position
		} else if len(t.Prev.Value) > longestKey {
			return l.fail(at.Line, "a key is longer than %d bytes", longestKey)
		}
		for len(open) > 0 && open[len(open)-1].column > at.Column {
			open = open[:len(open)-1]
		}
		if t.Type == token.SequenceEntryType {
			continue
		}
		if len(open) == 0 || open[len(open)-1].column < at.Column {
			open = append(open, mapping{column: at.Column})
		}
		if open[len(open)-1].keys++; open[len(open)-1].keys > mostKeys {
			return l.fail(at.Line, "this mapping has more than %d keys", mostKeys)
		}
	}
	return true
}
