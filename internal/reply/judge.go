package reply

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// Judging says how an answer is to be mended and judged. With the zero Judging nothing is mended, and every flaw that may be is passed on.
type Judging struct {
	Mend config.Mend
	// HasFallback is set if another seat can be tried.
	HasFallback bool
	// CommitAtEnd holds a stream until it has ended.
	CommitAtEnd bool
	// Bridge is set for a seat that runs tools itself.
	Bridge bool
	// Fresh is set if the request ends on a prompt, to which silence is no answer.
	Fresh bool
	// Retells is set if the answer tells of calls rather than makes them, as a compaction's does.
	Retells bool
	// PromptTokens estimates what the seat was sent.
	PromptTokens int64
	// Request is read only during Open. Without it nothing is judged, and Mend must be off.
	Request *llm.Request
	Caches  *Caches
}

// The mends, as the record names them. TextCall is a flaw too.
const (
	TextCall     = "text_call"
	ThinkTags    = "think_tags"
	ToolName     = "tool_name"
	Arguments    = "arguments"
	FencedOutput = "fenced_output"
)

// The flaws and doubts that package llm does not name.
const (
	BadArguments = "bad_arguments"
	BadOutput    = "bad_output"
	UnreadPrompt = "unread_prompt"
	UnknownStop  = "unknown_stop"
)

func (j *Judging) mends() bool { return j.Mend != config.MendOff }

// flaw is the failure of an answer that is whole on the wire. A prompt can cause it, so its cause cools no seat.
func flaw(reason, detail string) *llm.Failure {
	return &llm.Failure{Reason: reason, Cause: llm.Fumbled, Detail: detail}
}

// failOrDoubt is for a flaw that the agent can see and object to. It fails the answer only while another seat can still give one.
func (o *Out) failOrDoubt(reason, detail string) error {
	if o.reply.in.HasFallback && !o.reply.committed {
		failure := flaw(reason, detail)
		failure.Passable = true
		return failure
	}
	o.Doubts.Add(reason)
	return nil
}
