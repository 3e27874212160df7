package llm

import "slices"

// Notes is a short list of distinct names, in the order first added. Callers choose some of the
// names, so it is bounded.
type Notes []string

const (
	maxNotes      = 32
	maxNoteLength = 80
	moreNotes     = "more"
)

// Add adds a name unless it is there.
func (n *Notes) Add(name string) {
	if len(*n) >= maxNotes {
		name = moreNotes
	}
	if len(name) > maxNoteLength {
		name = string([]rune(name[:maxNoteLength])) // a copy, so that the long original can be freed
	}
	if !slices.Contains(*n, name) {
		*n = append(*n, name)
	}
}
