package translate

import (
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// reasoning returns what to ask the seat for: the client's wish, unless the operator or the seat overrules it.
func (j *Job) reasoning() llm.ReasoningRequest {
	r, t := j.Request, j.Fit
	asked := r.Reasoning
	switch {
	case r.Choice.Forced() && t.Quirks.Refused(llm.RefusesForcedThinking) && (!t.Verbatim || t.SeatEffort != ""):
		if asked.Mode != llm.ReasoningOff {
			t.Dropped.Add("thinking(with a forced tool)")
		}
		return llm.ReasoningRequest{Mode: llm.ReasoningOff, Imposed: true}
	case t.SeatEffort == "":
		return asked
	}
	if level := asked.Level(); level != "" && level != t.SeatEffort {
		t.Dropped.Add("effort(" + level + "->" + t.SeatEffort + ")")
	}
	if t.SeatEffort == "none" {
		return llm.ReasoningRequest{Mode: llm.ReasoningOff, Imposed: true}
	}
	return llm.ReasoningRequest{Mode: llm.ReasoningOn, Effort: t.SeatEffort, Visible: asked.Visible, Imposed: true}
}

func (j *Job) naming() llm.Naming {
	naming := j.Seat.Naming()
	naming.NineCharIDs = j.Fit.Quirks.Refused(llm.RefusesFreeCallID)
	return naming
}

// instruct says in the system prompt what the seat has no field for.
func (j *Job) instruct(plain *llm.Request) {
	say := func(text rawjson.Str) { plain.System = append(slices.Clip(plain.System), llm.Part{Text: text}) }
	if plain.Format.Kind == llm.FormatSchema && j.Fit.Quirks.Refused(llm.RefusesAnswerSchema) {
		say(plain.Format.Instruction())
		plain.Format = llm.Format{Kind: llm.FormatJSON}
		j.Fit.Dropped.Add(llm.SchemaInstructionNote)
	}
	if !plain.OnlySearches() {
		return
	}
	// No two vendors filter alike, so the domains are said in words as well.
	list := func(opening string, domains []rawjson.Str) {
		if len(domains) > 0 {
			text := rawjson.Str(opening)
			for _, domain := range domains {
				text = append(append(text, ' '), domain...)
			}
			say(text)
		}
	}
	list("Search and cite only these domains:", plain.Tools[0].Search.Allowed)
	list("Do not search or cite these domains:", plain.Tools[0].Search.Blocked)
}
