package llm

import (
	"cmp"
	"slices"

	"proxyd/internal/rawjson"
)

// Fit says how a request must be written to suit one seat.
type Fit struct {
	Model  string
	Quirks *Quirks

	// MaxTokens is the output limit to send. Zero leaves it to the request, or to the seat.
	MaxTokens int64
	// NeedsUsage asks for usage in a stream that passes untranslated. Translated streams always ask.
	NeedsUsage bool
	// Verbatim is set when the caller addressed this very model, and so knows what it takes:
	// Patch then leaves the fields that the quirks refuse.
	Verbatim bool
	// Disowned, if set, picks the Reasoning parts to leave out, after the seat has refused some. A part may hold only its Signature.
	Disowned func(*Part) bool

	// SeatEffort is one of Efforts, asked for whatever the request says, even when Verbatim.
	SeatEffort string
	// ExtraBody is a JSON object that is merged into the body, last of all. A null in it removes a field.
	ExtraBody []byte
	// Session is the client's name for its conversation, for Quirks.SessionField.
	Session string
	// Version is the caller's anthropic-version header, for Quirks.BodyVersion.
	Version string

	// Dropped collects what was left out or changed.
	Dropped Notes
}

// Disowns reports whether a Reasoning part must be kept from a seat of the client's own dialect.
// Such a seat's reasoning is never sealed, so a sealed part is another's.
func (t *Fit) Disowns(p *Part) bool { return IsSealed(p.Signature) || t.Withholds(p) }

// Withholds reports whether Disowned picks a Reasoning part.
func (t *Fit) Withholds(p *Part) bool { return t.Disowned != nil && t.Disowned(p) }

// OutputLimit is the limit for a translated request, or 0 if nothing gives one.
func (t *Fit) OutputLimit(r *Request) int64 {
	return cmp.Or(t.MaxTokens, r.MaxTokens, t.Quirks.DefaultMaxTokens)
}

// PatchModel names the target's model in a request that passes untranslated.
func (t *Fit) PatchModel(edit *rawjson.Splice, r *Request) {
	if model := r.Root.Get("model"); !model.Is(t.Model) {
		edit.Replace(model, rawjson.Quoted(t.Model))
	}
}

// RemoveRefused takes a field out of a request that passes untranslated, if the target refuses it under that name.
func (t *Fit) RemoveRefused(edit *rawjson.Splice, name string, field rawjson.Value) {
	if field.Kind() != rawjson.Absent && t.Quirks.Refused(name) {
		if edit.Remove(field); field.IsSet() {
			t.Dropped.Add(name)
		}
	}
}

// Effort returns the level nearest to want that the target takes, or "" if it takes none, and notes any change.
func (t *Fit) Effort(want string) string {
	if want == "" || slices.Contains(t.Quirks.Efforts, want) {
		return want
	}
	levels := Efforts()
	at := slices.Index(levels, want)
	for distance := 1; at >= 0 && distance < len(levels); distance++ {
		for _, i := range []int{at + distance, at - distance} {
			if i >= 0 && i < len(levels) && slices.Contains(t.Quirks.Efforts, levels[i]) {
				t.Dropped.Add("effort(" + want + "->" + levels[i] + ")")
				return levels[i]
			}
		}
	}
	t.Dropped.Add("effort")
	return ""
}
