package translate

import (
	"bytes"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// Forward returns the client's own bytes for a seat of its dialect, with the few edits spliced in.
// The pieces are mostly slices of the request's body.
func (j *Job) Forward(codec llm.Codec) ([][]byte, Terms) {
	r := j.Request
	edit := rawjson.NewSplice(r.Root)
	if reasoning := j.reasoning(); reasoning.Imposed {
		overruled := *r
		overruled.Reasoning = reasoning
		r = &overruled
	}
	codec.Patch(&edit, r, j.Fit)
	if !j.Fit.Verbatim && j.Fit.Quirks.Refused(llm.RefusesCacheMarkers) {
		for marker := range r.CacheMarkers() {
			j.Fit.RemoveRefused(&edit, llm.RefusesCacheMarkers, marker)
		}
	}
	if len(r.System) > 1 && j.Fit.Quirks.Refused(llm.RefusesBillingLine) && isBillingLine(&r.System[0]) {
		edit.Remove(r.System[0].Src)
		j.Fit.Dropped.Add(llm.RefusesBillingLine)
	}
	naming := j.naming()
	for i := range r.Messages {
		if j.Cut.Has(i) {
			edit.Remove(r.Messages[i].Src)
		} else {
			j.repair(&edit, i, naming)
		}
	}
	if j.Fit.ExtraBody != nil {
		return j.withExtraBody(bytes.Join(edit.Pieces(), nil)), j.terms(r)
	}
	return edit.Pieces(), j.terms(r)
}

// repair undoes what proxyd and other seats have left in one message of the history.
func (j *Job) repair(edit *rawjson.Splice, at int, naming llm.Naming) {
	message := &j.Request.Messages[at]
	var banner *llm.Part // one that is a part by itself
	nonAnswers := 0      // parts that are no answer
	for i := range message.Parts {
		switch part := &message.Parts[i]; {
		case part.Kind == llm.Call || part.Kind == llm.Result:
			if !isLegalID(part.ID, naming) {
				edit.ReplaceStr(part.ID, legalID(part.ID, naming, 0))
			}
		case part.Kind == llm.Reasoning:
			nonAnswers++
		case part.Kind == llm.Text && message.Role == llm.Assistant:
			rest := withoutBanners(part.Text)
			switch {
			case len(rest) == len(part.Text):
			case rest.IsBlank() && part.Src.IsSet():
				if banner != nil {
					edit.Remove(banner.Src)
				}
				banner, nonAnswers = part, nonAnswers+1
			default:
				edit.ReplaceStr(part.Text[:len(part.Text)-len(rest)], nil)
			}
		}
	}
	switch {
	case banner == nil:
	case nonAnswers < len(message.Parts):
		edit.Remove(banner.Src)
	case llm.HoldsSystemInPlace(j.Request.Messages, at):
		edit.ReplaceStr(banner.Text, rawjson.Str(llm.NoAnswer))
	default:
		edit.Remove(message.Src)
	}
}
