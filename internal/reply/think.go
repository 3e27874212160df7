package reply

import (
	"proxyd/internal/llm"
	"proxyd/internal/markup"
	"proxyd/internal/rawjson"
)

// thinkTags makes reasoning of what an answer opens with in tags.
type thinkTags struct {
	in       *Input
	waits    bool // as Input.textWaits says
	done     bool
	reasoned bool // the seat has sent reasoning as such

	held     Held   // the first text, until it shows whether it has tags
	text     []byte // of that
	untagged bool   // it opens with none

	splitter  markup.Splitter
	reasoning rawjson.Str
	open      bool // a block of reasoning is
}

func (s *thinkTags) Push(e *llm.Event, out *Out) error {
	switch {
	case s.done:
		return out.Send(e)
	case e.Kind == llm.End || e.Block != llm.Text:
		s.reasoned = true
		s.done = e.Block != llm.Reasoning
		return out.Send(e)
	case s.splitter.Tags != nil:
		return s.split(decode(&s.text, e.Text), e, out)
	}
	before := len(s.text)
	s.text = e.Text.AppendDecoded(s.text)
	tags, rest, undecided := s.findTags(e.Kind == llm.Close)
	if out.reply.inStages += len(s.text) - before; !undecided {
		out.reply.inStages -= len(s.text)
		s.text = nil
	}
	switch {
	case tags != nil:
		s.held.Take(out)
		s.splitter.Tags = tags
		out.Mended.Add(ThinkTags)
		return s.split(rest, e, out)
	case undecided:
		s.held.Add(e, out)
		return nil
	}
	s.done = true
	return s.held.Release(e, out)
}

func (s *thinkTags) findTags(whole bool) (tags *markup.Tags, rest []byte, undecided bool) {
	if !s.untagged {
		tags, rest, undecided = markup.OpeningTags(s.text)
		if tags != nil && (!tags.Plain || !s.in.prompted(tags.Open)) || undecided && !whole {
			return tags, rest, undecided
		}
		s.untagged = true
	}
	// A closing tag alone shows only afterwards that the text was reasoning, so it helps only where all the text waits anyway.
	if s.reasoned || !s.waits {
		return nil, nil, false
	}
	if !whole {
		return nil, nil, true
	}
	if tags = markup.ClosingTags(s.text); tags != nil && !s.in.prompted(tags.Close) {
		return tags, s.text, false
	}
	return nil, nil, false
}

// split sends the text of e as reasoning and as answer. The first piece takes the place of e, so that the seat's frame need not be kept.
func (s *thinkTags) split(text []byte, e *llm.Event, out *Out) error {
	last := e.Kind == llm.Close
	reasoning, answer := s.splitter.Write(text, last)
	pieces := make([]llm.Event, 0, 6)
	if len(reasoning) > 0 {
		if !s.open {
			pieces, s.open = append(pieces, llm.Event{Kind: llm.Open, Block: llm.Reasoning}), true
		}
		at := len(s.reasoning)
		s.reasoning = rawjson.AppendEscaped(s.reasoning, reasoning)
		if out.reply.inStages += len(s.reasoning) - at; len(s.reasoning) > llm.MaxHeld {
			return llm.BadReply("more than 32 MiB of reasoning")
		}
		pieces = append(pieces, llm.Event{Kind: llm.Delta, Block: llm.Reasoning, Text: s.reasoning[at:], Key: e.Key, Serial: e.Serial})
	}
	if s.done = last || len(answer) > 0; s.done && s.open {
		pieces = append(pieces, llm.Event{Kind: llm.Close, Block: llm.Reasoning, Text: s.reasoning})
		out.reply.inStages -= len(s.reasoning)
		s.reasoning = nil
	}
	if len(answer) > 0 {
		pieces = append(pieces, llm.Event{Kind: llm.Open}, llm.Event{Kind: llm.Delta, Text: rawjson.AppendEscaped(nil, answer)})
		if last {
			pieces = append(pieces, llm.Event{Kind: llm.Close})
		}
	}
	for _, *e = range pieces { // e is on the heap already
		if err := out.Send(e); err != nil {
			return err
		}
	}
	return nil
}
