package markup

import "bytes"

// Tags are the marks around reasoning.
type Tags struct {
	Open, Close string
	// Plain is set for tags that no model has a token for. Prompts ask for these, and then they are the caller's to read.
	Plain bool
	// Prefilled is set where a chat template may open the tags in the prompt, so that the answer has only the closing one.
	Prefilled bool
}

var reasoningTags = [...]Tags{
	{Open: "<think>", Close: "</think>", Prefilled: true},
	{Open: "<mm:think>", Close: "</mm:think>", Prefilled: true},
	{Open: "<seed:think>", Close: "</seed:think>", Prefilled: true},
	{Open: "[THINK]", Close: "[/THINK]", Prefilled: true},
	{Open: "◁think▷", Close: "◁/think▷", Prefilled: true},
	{Open: "<|START_THINKING|>", Close: "<|END_THINKING|>", Prefilled: true},
	{Open: "<|channel>thought", Close: "<channel|>", Prefilled: true},
	{Open: "<|open|>think<|sep|>", Close: "<|close|>think<|sep|>", Prefilled: true},
	{Open: "<|channel|>analysis<|message|>", Close: "<|end|>"},
	{Open: "<|start|>assistant<|channel|>analysis<|message|>", Close: "<|end|>"},
	{Open: "<thinking>", Close: "</thinking>", Plain: true},
	{Open: "<reasoning>", Close: "</reasoning>", Plain: true},
}

// turnMarks stand between reasoning and the answer.
var turnMarks = [...]string{"<|start|>assistant", "<|channel|>final<|message|>", "<|open|>response<|sep|>"}

// OpeningTags returns the tags that an answer opens with, and what follows the first. If the answer opens with
// the closing tag, that is left in place. With no tags, undecided says that more text may yet show some.
func OpeningTags(text []byte) (tags *Tags, rest []byte, undecided bool) {
	if len(text) > window && len(trimLeft(text[:window])) == 0 {
		return nil, nil, false
	}
	text = trimLeft(text)
	for i := range reasoningTags {
		tags = &reasoningTags[i]
		rest, opens := cutLead(text, tags.Open)
		if opens == yes {
			return tags, rest, false
		}
		closes := no
		if tags.Prefilled {
			_, closes = cutLead(text, tags.Close)
		}
		if closes == yes {
			return tags, text, false
		}
		undecided = undecided || opens == maybe || closes == maybe
	}
	return nil, nil, undecided
}

// ClosingTags returns the tags whose opening a whole answer lacks, or nil. A closing tag that is mentioned, fenced or part of data does not count.
func ClosingTags(text []byte) *Tags {
	for i := range reasoningTags {
		tags := &reasoningTags[i]
		if !tags.Prefilled {
			continue
		}
		if before, after, found := bytes.Cut(text, []byte(tags.Close)); found && !bytes.Contains(before, []byte(tags.Open)) && endsReasoning(before, after) {
			return tags
		}
	}
	return nil
}

// beforeMention holds the bytes after which a tag is being spoken of, and not used.
const beforeMention = " \"'(*:"

func endsReasoning(before, after []byte) bool {
	var fence Fence
	for _, c := range before {
		fence.Step(c)
	}
	start, line := trimLeft(before), before[bytes.LastIndexByte(before, '\n')+1:]
	isData := len(start) > 0 && bytes.ContainsAny(start[:1], "{[<")
	isMention := len(line) > 0 && bytes.ContainsAny(line[len(line)-1:], beforeMention) || bytes.Count(line, []byte("`"))%2 == 1
	return !fence.Inside() && !isData && !isMention && len(trimLeft(after)) > 0 && !MayQuote(before)
}

// Splitter divides what follows an opening tag into reasoning and answer, as it comes.
type Splitter struct {
	Tags *Tags

	buffer        []byte
	waiting       int // bytes at the buffer's end
	begun, closed bool
}

// Write takes more text. What it returns is valid until the next call, and once it has returned some answer, all the rest is answer too.
// With last set, it holds nothing back.
func (s *Splitter) Write(text []byte, last bool) (reasoning, answer []byte) {
	s.buffer = append(append(s.buffer[:0], s.buffer[len(s.buffer)-s.waiting:]...), text...)
	text, s.waiting = s.buffer, 0
	if !s.closed {
		if !s.begun {
			text = trimLeft(text)
		}
		if reasoning, text, s.closed = bytes.Cut(text, []byte(s.Tags.Close)); !s.closed && !last {
			s.waiting = overlap(reasoning, s.Tags.Close)
			reasoning = reasoning[:len(reasoning)-s.waiting]
		}
		s.begun = s.begun || len(reasoning) > 0
	}
	for i := 0; i < len(turnMarks) && s.closed; i++ {
		text = trimLeft(text)
		if rest, m := cutLead(text, turnMarks[i]); m == yes {
			text, i = rest, -1
		} else if m == maybe && !last {
			s.waiting = len(text)
			return reasoning, nil
		}
	}
	return reasoning, text
}

// overlap is the length of the longest end of the text that starts the mark.
func overlap(text []byte, mark string) int {
	for n := min(len(text), len(mark)-1); n > 0; n-- {
		if string(text[len(text)-n:]) == mark[:n] {
			return n
		}
	}
	return 0
}
