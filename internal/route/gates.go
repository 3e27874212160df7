package route

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// A gate returns why a seat must be skipped, or the zero Rung. It changes nothing.
type gate func(*Plan, *Candidate) Rung

// gates are asked in order, those with the most lasting reasons first. Reasons that come and go are
// in the Snapshot. The caps of the ledger are in neither, since only taking the money can tell.
var gates = [...]gate{
	allowedGate,
	privateGate,
	hostToolsGate,
	visionGate,
	operationGate,
	carryGate,
	taskCapGate,
	contextGate,
}

func (p *Plan) firstSkip(c *Candidate) (skip Rung) {
	for i := 0; i < len(gates) && skip.Reason == ""; i++ {
		skip = gates[i](p, c)
	}
	return skip
}

func allowedGate(p *Plan, c *Candidate) Rung {
	if !p.Caller.Agent.MayReach(c.Seat.Name) {
		return Rung{Reason: NotAllowed}
	}
	return Rung{}
}

func privateGate(p *Plan, c *Candidate) Rung {
	if p.Caller.Private && !c.Seat.Private {
		return Rung{Reason: Private}
	}
	return Rung{}
}

// hostToolsGate keeps a caller's own tools from a bridge, which would answer 200 with an invented story of running them.
func hostToolsGate(p *Plan, c *Candidate) Rung {
	switch {
	case c.Seat.HostTools && p.Caller.OwnsTools:
		return Rung{Reason: ToolOwner}
	case c.Seat.HostTools && p.foreign != "":
		return Rung{Reason: ForeignTools, Detail: p.foreign}
	}
	return Rung{}
}

func visionGate(p *Plan, c *Candidate) Rung {
	if p.Survey.HasImages && !c.vision {
		return cannotCarry("image")
	}
	return Rung{}
}

// operationGate is for the operations that are never translated.
func operationGate(p *Plan, c *Candidate) Rung {
	switch {
	case p.Operation == llm.Generate:
	case p.Operation != llm.Embed && c.Wire.Dialect != p.Dialect:
		return cannotCarry("a route that only " + p.Dialect + " seats have")
	case p.Operation == llm.Count && !c.Wire.Quirks.CountsTokens:
		return cannotCarry("a count of tokens")
	case p.Operation != llm.Embed:
	case c.Wire.Dialect != config.Chat && c.Wire.Dialect != config.Responses:
		return cannotCarry("embeddings")
	case c.Model != p.ladder.Steps[0][0].Model: // the vectors of two models do not mix
		return cannotCarry("another model's vectors")
	}
	return Rung{}
}

func carryGate(p *Plan, c *Candidate) Rung {
	r, quirks := p.Request, c.Wire.Quirks
	switch {
	case c.Rewrite:
		return cannotCarry(translate.Obstacle(r, &p.Survey, quirks, c.Seat.HostTools))
	case quirks.Stateless && r.Stateful != "":
		return cannotCarry(r.Stateful)
	case r.Choice.Forced() && quirks.Refused(llm.RefusesForcedTool) && !p.Verbatim(c):
		return cannotCarry("tool_choice")
	}
	return Rung{}
}

func taskCapGate(p *Plan, c *Candidate) Rung {
	if skip := p.OverTaskCap(); skip.Reason != "" && p.Costs(c) {
		return skip
	}
	return Rung{}
}

// OverTaskCap is the skip for any seat that costs money, once the task has spent its cap.
func (p *Plan) OverTaskCap() Rung {
	if limit := p.Caller.Agent.TaskCap; limit != llm.NoCap && p.Task.ID != "" && p.Task.Spent >= limit {
		return Rung{Reason: Budget, Cause: TaskCap, Detail: "the task's cap of " + limit.String() + " is spent"}
	}
	return Rung{}
}

func cannotCarry(what string) Rung {
	if what == "" {
		return Rung{}
	}
	return Rung{Reason: CannotCarry, Detail: Clip(what, maxName)}
}
