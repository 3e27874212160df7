package reply

import "proxyd/internal/llm"

// offeredTools finds a call of a tool that the seat was not offered. An agent answers one with an error, from which the model learns.
type offeredTools struct{ in *Input }

func (s offeredTools) Push(e *llm.Event, out *Out) error {
	const problem = "it called a tool that was not offered, or that the tool choice rules out"
	if e.Kind == llm.Open && e.Block == llm.Call && e.Form <= llm.Custom && !s.in.Offered.Allows(e.Call.Name.Bytes()) {
		if s.in.Bridge { // the call may be one that the bridge has run already
			return flaw(llm.ReasonBadReply, problem)
		}
		if err := out.failOrDoubt(llm.ReasonBadReply, problem); err != nil {
			return err
		}
	}
	return out.Send(e)
}
