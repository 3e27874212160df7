package llm

import (
	"math"
	"slices"

	"proxyd/internal/rawjson"
)

// NoKey is the key of a frame that is not about one block alone.
const NoKey = math.MinInt

// Edits says how a reply that goes to a client of the seat's own dialect differs from what the seat sent.
type Edits struct {
	// ID is the seat's id for the reply, in a dialect whose every frame must repeat it.
	ID rawjson.Str
	// Changed is set from the first difference on.
	Changed bool
	// Gone holds the keys of the blocks whose bytes must not pass. What is left of them comes as events that are not Kept.
	Gone map[int]bool
	// Ending is set if the stop reason has changed.
	Ending *Ending
}

// Merge returns the seat's list of blocks as a JSON array, without those that are gone, and with each
// block that is not Kept written in its place. A nil keyOf takes an item's position for its key.
func (e *Edits) Merge(list rawjson.Value, keyOf func(rawjson.Value) int, blocks []Event, write func(w *rawjson.Writer, i int)) []byte {
	items := slices.Collect(list.Items())
	keys := make([]int, len(items))
	for i := range items {
		if keys[i] = i; keyOf != nil {
			keys[i] = keyOf(items[i])
		}
	}
	w, next := new(rawjson.Writer).Lit(`[`), 0
	keep := func() {
		if !e.Gone[keys[next]] {
			w.Raw(items[next].Raw())
		}
		next++
	}
	for i := range blocks {
		if !blocks[i].Kept {
			write(w, i)
		} else if at := slices.Index(keys[next:], blocks[i].Key); at >= 0 {
			for at += next; next < at || next < len(keys) && keys[next] == blocks[i].Key; {
				keep()
			}
		}
	}
	for next < len(items) {
		keep()
	}
	return w.Lit(`]`).Buf
}

// OtherMembers returns a copy of an object's members, but for the known, as a CallHead's Native.
func OtherMembers(object rawjson.Value, known ...string) []byte {
	var w rawjson.Writer
	for key, value := range object.Members() {
		if !slices.ContainsFunc(known, key.Is) {
			w.Key(key.String()).Raw(value.Raw())
		}
	}
	return w.Buf
}
