package session

import (
	"cmp"
	"slices"

	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// How many of each a session keeps. Subagents of an earlier prompt may still be at work.
const mostTasks, mostSeatings = 3, 4

// Session is one conversation. Its slices are replaced and never changed, so a copy is safe to read.
type Session struct {
	Project  string
	Requests int64
	Spent    llm.Micros
	// Main is the latest main turn, if there has been one.
	Main Turn

	tasks    []route.Task    // the latest first
	familiar []route.Seating // the same
}

// Turn is who answered a request, and why.
type Turn struct {
	Requested string
	route.Seating
	Rule, Why string
	Diverted  bool
	// Credential is the id of the one that the seat was sent, by which its quota is known.
	Credential string
}

// Join returns the task that a request belongs to. Prompt is the client's own name for that, if it gives one.
// Otherwise a fresh prompt starts a task, which takes the request's id.
func (s *Session) Join(f *route.Facts, prompt, requestID string) route.Task {
	s.Project = cmp.Or(f.Project, s.Project)
	at := slices.IndexFunc(s.tasks, func(t route.Task) bool { return t.ID == prompt })
	switch {
	case at >= 0:
		return s.tasks[at]
	case len(s.tasks) > 0 && (f.Kind.IsSide() || prompt == "" && !f.Fresh):
		return s.tasks[0]
	}
	s.tasks = latestFirst(route.Task{ID: cmp.Or(prompt, requestID)}, s.tasks, mostTasks)
	return s.tasks[0]
}

// Task returns the latest task.
func (s *Session) Task() (latest route.Task) {
	if len(s.tasks) > 0 {
		latest = s.tasks[0]
	}
	return latest
}

// IsFamiliar reports whether the candidate was the last of its pool, or of its seat's keys, to serve the conversation.
func (s *Session) IsFamiliar(c *route.Candidate) bool {
	return slices.Contains(s.familiar, c.Seating())
}

// NoteChoice remembers which of several equal candidates has served.
func (s *Session) NoteChoice(chosen route.Seating, equals []route.Seating) {
	rest := slices.DeleteFunc(slices.Clone(s.familiar), func(f route.Seating) bool { return slices.Contains(equals, f) })
	s.familiar = latestFirst(chosen, rest, mostSeatings)
}

// NoteEnd adds a finished request to the session and its task.
func (s *Session) NoteEnd(rec *route.Record, turn Turn) {
	s.Requests, s.Spent = s.Requests+1, s.Spent+rec.Cost
	if !rec.Kind.IsSide() && rec.Outcome != route.Refused && (rec.Seated != route.None || rec.Outcome == route.Failed) {
		s.Main = turn
	}
	at := slices.IndexFunc(s.tasks, func(t route.Task) bool { return t.ID == rec.Task })
	if at < 0 {
		return
	}
	s.tasks = slices.Clone(s.tasks)
	task := &s.tasks[at]
	task.Spent += rec.Cost
	if rec.Outcome == route.Answered && (!rec.Kind.IsSide() || rec.Kind == route.Subagent) {
		task.Diverts = slices.DeleteFunc(slices.Clone(task.Diverts), func(d route.Divert) bool { return d.From == rec.Resolved })
		if rec.Diverted && slices.ContainsFunc(rec.Rungs, isMishap) {
			task.Diverts = latestFirst(route.Divert{From: rec.Resolved, To: turn.Seating}, task.Diverts, mostSeatings)
		}
	}
}

// isMishap tells a failure or its aftermath from a gate, which will decide the next request afresh.
func isMishap(r route.Rung) bool {
	return r.Reason != "" && r.Dialled || r.Reason == route.Cooling || r.Reason == route.Sticky
}

func latestFirst[T any](latest T, rest []T, most int) []T {
	return append([]T{latest}, rest[:min(len(rest), most-1)]...)
}
