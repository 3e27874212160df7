package route

import (
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// A gate returns why a seat must be skipped, or the zero Rung.
type gate func(*Plan, *Step) Rung

// gates are asked in order, those with the most lasting reasons first. The budget is not among them,
// since only taking the money can tell: a refusal then is one more skip.
var gates = [...]gate{
	allowedGate,
	privateGate,
	hostToolsGate,
	visionGate,
	embeddingsGate,
	carryGate,
	contextGate,
	stateGate,
}

func allowedGate(p *Plan, s *Step) Rung {
	if !p.caller.Agent.MayReach(s.Seat.Name) {
		return Rung{Reason: NotAllowed}
	}
	return Rung{}
}

func privateGate(p *Plan, s *Step) Rung {
	if p.private && !s.Seat.Private {
		return Rung{Reason: Private}
	}
	return Rung{}
}

// hostToolsGate keeps a caller's own tools from a bridge, which would answer 200 with an invented story of running them.
func hostToolsGate(p *Plan, s *Step) Rung {
	switch {
	case s.Seat.HostTools && p.caller.OwnsTools:
		return Rung{Reason: ToolOwner}
	case s.Seat.HostTools && p.foreign != "":
		return Rung{Reason: ForeignTools, Detail: p.foreign}
	}
	return Rung{}
}

func visionGate(p *Plan, s *Step) Rung {
	if p.facts.Survey.HasImages && !s.Seat.Vision {
		return cannotCarry("image")
	}
	return Rung{}
}

// embeddingsGate allows only the resolved seat's own model, since the vectors of two models do not mix.
func embeddingsGate(p *Plan, s *Step) Rung {
	switch {
	case p.facts.Dialect != Embeddings:
	case s.Wire.Dialect != config.Chat && s.Wire.Dialect != config.Responses:
		return cannotCarry(Embeddings)
	case s.Model != p.ladder.Steps[0][0].Model:
		return cannotCarry("another model's vectors")
	}
	return Rung{}
}

func carryGate(p *Plan, s *Step) Rung {
	r, quirks := p.facts.Request, s.Wire.Quirks
	switch {
	case s.Rewrite:
		return cannotCarry(translate.Obstacle(r, &p.facts.Survey, quirks, s.Seat.HostTools))
	case quirks.Stateless && r.Stateful != "":
		return cannotCarry(r.Stateful)
	case r.Choice.Forced() && quirks.Refused(llm.RefusesForcedTool) && !p.Verbatim(s):
		return cannotCarry("tool_choice")
	}
	return Rung{}
}

func cannotCarry(what string) Rung {
	if what == "" {
		return Rung{}
	}
	return Rung{Reason: CannotCarry, Detail: Clip(what, maxName)}
}

func stateGate(p *Plan, s *Step) Rung {
	switch state := p.state(s.Target); {
	case state.KeyProblem != "":
		return Rung{Reason: NoKey, Detail: state.KeyProblem}
	case !state.CoolingUntil.IsZero():
		return Rung{Reason: Cooling, Until: state.CoolingUntil, Cause: state.CoolingCause}
	case state.Full:
		return Rung{Reason: Busy}
	}
	return Rung{}
}
