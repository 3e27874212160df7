package reply

import (
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// offeredTools fails a call of a tool that the seat was not offered.
type offeredTools struct{ terms *translate.Terms }

func (s offeredTools) Push(e *llm.Event, out *Out) error {
	if e.Kind == llm.Open && e.Block == llm.Call && e.Form == llm.Function && !s.terms.Offers(e.Call.Name) {
		return llm.BadReply("it called a tool that was not offered, or not the one demanded")
	}
	return out.Send(e)
}
