package lesson

import (
	"crypto/sha256"
	"regexp"
	"slices"
	"strconv"

	"proxyd/internal/llm"
)

// mostParts bounds the reasoning that one lesson remembers. What is past it is refused, and left out, again.
const mostParts = 512

// refusedReasoning is the parts of a history's reasoning that a seat would not take.
type refusedReasoning struct {
	// learning is set until the lesson is remembered. Meanwhile every part that is not spared joins the refused.
	learning        bool
	spared, refused map[fingerprint]bool
}

type fingerprint [8]byte

func fingerprintOf(p *llm.Part) fingerprint {
	text := p.Signature
	if len(text) == 0 {
		text = p.Text
	}
	sum := sha256.Sum256(text)
	return fingerprint(sum[:])
}

var messageIndex = regexp.MustCompile(`\b(?:messages|contents|input)[.\[](\d+)`)

// replayedReasoning leaves out the reasoning of the history so far, since a signature does not say who issued it.
// What comes before the message that the error names is the seat's own, and so is what later turns add.
func replayedReasoning(c *llm.Complaint, s *Sent) *Lesson {
	history := s.Request.Messages
	if s.withoutReasoning || !slices.ContainsFunc(history, func(m llm.Message) bool { return m.Role == llm.Assistant }) {
		return nil
	}
	r := &refusedReasoning{learning: true, spared: map[fingerprint]bool{}, refused: map[fingerprint]bool{}}
	if named := messageIndex.FindStringSubmatch(c.Param + " " + c.Text); named != nil && !s.sparedReasoning {
		first, _ := strconv.Atoi(named[1])
		r.spareBefore(history, first)
	}
	return &Lesson{What: "reasoning", conversation: true, reasoning: r, apply: r.apply}
}

// spareBefore spares nothing unless there is reasoning from the named message on, since the index may count something else.
func (r *refusedReasoning) spareBefore(history []llm.Message, first int) {
	first = min(first, len(history))
	if !slices.ContainsFunc(history[first:], func(m llm.Message) bool { return llm.Has(m.Parts, llm.Reasoning) }) {
		return
	}
	for _, message := range history[:first] {
		for i := range message.Parts {
			if part := &message.Parts[i]; part.Kind == llm.Reasoning {
				r.spared[fingerprintOf(part)] = true
			}
		}
	}
}

// apply reports false, since the Fit itself notes any reasoning that it leaves out.
func (r *refusedReasoning) apply(s *Sent) bool {
	if r.learning {
		s.sparedReasoning, s.withoutReasoning = true, len(r.spared) == 0
	}
	others := s.Fit.Disowned
	s.Fit.Disowned = func(p *llm.Part) bool {
		if others != nil && others(p) {
			return true
		}
		id := fingerprintOf(p)
		if !r.learning {
			return r.refused[id]
		}
		if !r.spared[id] && len(r.refused) < mostParts {
			r.refused[id] = true
		}
		return !r.spared[id]
	}
	return false
}
