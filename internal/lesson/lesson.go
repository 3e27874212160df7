// Package lesson learns from a seat's refusal of something optional how to ask it again, and remembers what worked.
// So a list of quirks that has gone stale costs one refusal, and never the answer.
package lesson

import (
	"slices"

	"proxyd/internal/llm"
)

// Sent is a request as it goes to one seat. Lessons change its Fit.
type Sent struct {
	Request *llm.Request
	Fit     *llm.Fit
	Prompt  int64    // estimated tokens
	Betas   []string // the flags of the anthropic-beta header
	// OwnWords is set when the caller asked for this very model in its own dialect. It then sees the refusal of what it wrote.
	OwnWords bool

	// These say how far this attempt has gone in leaving out replayed reasoning.
	sparedReasoning, withoutReasoning bool
}

// Lesson is one thing to leave out or lower.
type Lesson struct {
	// What names it, as x-sanctum-dropped does.
	What string
	// Config is the line of the seat's config that would make the lesson permanent, if there is one.
	Config string

	// conversation is set if it holds only for the conversation that taught it.
	conversation bool
	// written is set if it changes what a caller wrote, rather than what proxyd or another seat added.
	written bool
	// apply changes the Fit and reports true, if the request holds what was refused. It keeps none of the request that taught it.
	apply func(*Sent) bool
	// reasoning is set for a lesson about replayed reasoning.
	reasoning *refusedReasoning
}

// Apply changes the Fit, and reports whether the lesson bears on this request.
func (l *Lesson) Apply(s *Sent) bool { return (!l.written || !s.OwnWords) && l.apply(s) }

// A teacher returns the lesson in a refusal, if it is of its kind and would change what is sent.
// It also reports whether the caller itself wrote what was refused.
type teacher func(c *llm.Complaint, s *Sent) (l *Lesson, written bool)

// Learn returns what a refusal teaches, or nil. With nil, showCaller says that the seat refused what the caller
// wrote for this very model, so that the caller should see the refusal.
func Learn(f *llm.Failure, s *Sent) (l *Lesson, showCaller bool) {
	var teachers []teacher
	switch f.Cause {
	case llm.BadSignature:
		if l = replayedReasoning(&f.Complaint, s); l != nil {
			return l, false
		}
		if l, _ = effort(&f.Complaint, s); l != nil { // a seat that thinks may demand reasoning that the history lacks
			l.conversation, l.Config = true, ""
		}
		return l, false
	case llm.TooLong:
		teachers = []teacher{roomForOutput}
	case llm.BadRequest, llm.Unsupported:
		teachers = []teacher{betaFlags, cacheMarkers, limitField, outputLimit, optionalFields, effort}
	}
	for _, teach := range teachers {
		if l, written := teach(&f.Complaint, s); l != nil && written && s.OwnWords {
			return nil, f.Cause != llm.TooLong
		} else if l != nil {
			l.written = written
			l.narrow(&f.Complaint, s.Request)
			return l, false
		}
	}
	return nil, false
}

// changeQuirks gives the Fit quirks of its own, which the request's fields then yield to.
func (s *Sent) changeQuirks(change func(*llm.Quirks)) bool {
	q := *s.Fit.Quirks
	change(&q)
	s.Fit.Quirks, s.Fit.Verbatim = &q, false
	return true
}

func (s *Sent) refuse(names ...string) bool {
	return s.changeQuirks(func(q *llm.Quirks) { q.Refuses = slices.Concat(q.Refuses, names) })
}

// leavesOut reports whether the quirks already keep the named thing from the seat.
func (s *Sent) leavesOut(name string) bool { return !s.Fit.Verbatim && s.Fit.Quirks.Refused(name) }
