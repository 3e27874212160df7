package reply

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// wholeArguments fails a finished call whose arguments are not a JSON object.
type wholeArguments struct{}

func (wholeArguments) Push(e *llm.Event, out *Out) error {
	if e.Kind == llm.Close && e.Block == llm.Call && e.Form == llm.Function && !llm.IsObject(new(rawjson.Doc), e.Text) {
		return llm.BadReply(llm.BrokenArguments)
	}
	return out.Send(e)
}
