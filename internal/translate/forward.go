package translate

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Forward returns the client's own bytes for a seat of its dialect, with the few edits spliced in.
// The pieces are mostly slices of the request's body.
func (j *Job) Forward() ([][]byte, *Restorer) {
	r := j.Request
	edit := rawjson.NewSplice(r.Root)
	j.Seat.Patch(&edit, r, j.Target)
	if len(r.System) > 1 && j.Target.Quirks.Refused(llm.RefusesBillingLine) && isBillingLine(&r.System[0]) {
		edit.Remove(r.System[0].Src)
		j.Target.Dropped.Add(llm.RefusesBillingLine)
	}
	naming := j.Seat.Naming()
	for i := range r.Messages {
		if message := &r.Messages[i]; j.Cut.Has(i) {
			edit.Remove(message.Src)
		} else {
			j.repair(&edit, message, naming)
		}
	}
	return edit.Pieces(), &Restorer{declared: declaredNames(r), issuer: j.Issuer, nonce: j.Nonce}
}

// repair undoes what proxyd and other seats have left in one message of the history.
func (j *Job) repair(edit *rawjson.Splice, message *llm.Message, naming llm.Naming) {
	banners, gone := 0, 0
	for i := range message.Parts {
		switch part := &message.Parts[i]; {
		case part.Kind == llm.Call || part.Kind == llm.Result:
			if !isLegalID(part.ID, naming) {
				edit.ReplaceStr(part.ID, legalID(part.ID, naming, 0))
			}
		case part.Kind == llm.Reasoning && j.Target.Disowns(part):
			gone++
		case part.Kind == llm.Text && message.Role == llm.Assistant:
			rest := withoutBanners(part.Text)
			switch {
			case len(rest) == len(part.Text):
			case rest.IsBlank() && part.Src.IsSet():
				edit.Remove(part.Src)
				banners++
			default:
				edit.ReplaceStr(part.Text[:len(part.Text)-len(rest)], nil)
			}
		}
	}
	if banners > 0 && banners+gone == len(message.Parts) {
		edit.Remove(message.Src)
	}
}
