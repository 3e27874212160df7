package reply

import (
	"bytes"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/translate"
)

// mendCalls holds each call until it is whole, mends its name and arguments, and checks those against the tool's schema.
type mendCalls struct {
	in   *Input
	held Held
}

func (s *mendCalls) Push(e *llm.Event, out *Out) error {
	switch {
	case e.Block != llm.Call || e.Form != llm.Function:
		return s.held.Release(e, out) // what is held was cut short, and stays so
	case e.Kind != llm.Close:
		s.held.Add(e, out)
		return nil
	}
	tool := s.in.Offered.Find(e.Call.Namespace.Bytes(), e.Call.Name.Bytes())
	renamed := tool != nil && !e.Call.Name.Is(tool.Name())
	if renamed && (!s.in.Offered.Complete || tool.Kind != llm.Function) {
		tool, renamed = nil, false
	}
	arguments, mended, breaks := s.mendArguments(tool, e.Text.Bytes())
	if breaks && s.in.Mend != config.MendFull {
		out.Doubts.Add(BadArguments)
	} else if breaks {
		if err := out.failOrDoubt(BadArguments, "they break the tool's schema"); err != nil {
			return err
		}
	}
	if mended = mended || e.Call.Rejoined; !mended && !renamed {
		return s.held.Release(e, out)
	}
	if renamed {
		out.Mended.Add(ToolName)
		e.Call = new(*e.Call)
		e.Call.Name = rawjson.Quote(tool.Name())
	}
	if mended {
		out.Mended.Add(Arguments)
		e.Text = rawjson.AppendEscaped(nil, arguments)
	}
	s.held.Take(out)
	return out.SendBlock(*e)
}

func (s *mendCalls) mendArguments(tool *translate.Offer, written []byte) (arguments []byte, mended, breaks bool) {
	arguments, ok := objectIn(written)
	if !ok {
		return written, false, false // wholeArguments fails it
	}
	mended = len(arguments) != len(bytes.TrimSpace(written))
	schemas := &s.in.Caches.schemas
	if tool == nil || s.in.Wraps(tool.Name()) || !schemas.Breaks(tool.Schema(), arguments) {
		return arguments, mended, false
	}
	if respelled, fits := schemas.Mend(tool.Schema(), arguments); fits {
		return respelled, true, false
	}
	return arguments, mended, true
}

// objectIn returns the object that arguments are, even if it follows a spare {} or is encoded as a string.
func objectIn(text []byte) ([]byte, bool) {
	text = bytes.TrimSpace(text)
	if rest, spare := bytes.CutPrefix(text, []byte("{}")); spare && len(rest) > 0 {
		text = rest
	}
	var doc rawjson.Doc
	root, _ := doc.Parse(text) // what is not JSON is no object
	if root.Kind() == rawjson.String {
		root, _ = doc.Parse(root.Word())
	}
	return root.Raw(), root.Kind() == rawjson.Object
}
