package reply

import (
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
)

// banner opens the answer with a block of proxyd's own text.
type banner struct{ text string }

func (s *banner) Push(e *llm.Event, out *Out) error {
	if text := s.text; text != "" {
		s.text = ""
		if err := out.SendBlock(llm.Event{Block: llm.Text, Text: rawjson.Quote(text), Aside: true}); err != nil {
			return err
		}
	}
	return out.Send(e)
}
