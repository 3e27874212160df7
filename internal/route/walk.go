package route

import (
	"slices"

	"proxyd/internal/llm"
)

// Next returns the next seat to try, or nil when there is none. It records the seats skipped on the
// way. Each step that it returns must be given to Lose or Seat before the next call.
func (p *Plan) Next() *Step {
	for p.next < len(p.steps) || p.addLastResort() {
		step := &p.steps[p.next]
		p.next++
		if window := step.Seat.ContextWindow; step.open() && step.Trim == nil && 0 < window && window <= p.tooSmall {
			step.lost = Rung{Reason: Context, Cause: llm.TooLong, Detail: "no larger than a seat that found the prompt too long"}
		}
		if step.open() {
			step.Last = !slices.ContainsFunc(p.steps[p.next:], Step.open)
			return step
		}
		p.Lose(step, step.lost)
	}
	return nil
}

// Lose records why a step gave no answer.
func (p *Plan) Lose(s *Step, why Rung) {
	s.lost = why
	why.Seat, why.Provider, why.Model, why.Trimmed = s.Seat.Name, s.Seat.Provider, s.Model, s.Trim != nil
	p.Record.Rungs = append(p.Record.Rungs, why)
	if why.Cause == llm.TooLong {
		p.tooSmall = max(p.tooSmall, s.Seat.ContextWindow)
	}
	if why.Dialled {
		p.lookAgain()
	}
}

// lookAgain renews the state of the seats ahead. An attempt can outlast a cooldown, or start one for every seat with its key.
func (p *Plan) lookAgain() {
	for i := p.next; i < len(p.steps); i++ {
		switch step := &p.steps[i]; step.lost.Reason {
		case "", NoKey, Cooling, Busy:
			step.lost = stateGate(p, step)
		}
	}
}

// Seat records that the step's seat answers, and what was dropped on the way to it.
func (p *Plan) Seat(s *Step, dropped []string) {
	rec := p.Record
	rec.Rungs = append(rec.Rungs, s.Rung())
	rec.Seated, rec.Diverted = s.Seat.Name, !s.home
	rec.HostTools = s.Seat.HostTools && rec.ToolCount > 0
	rec.Trim, rec.Dropped = s.Trim, dropped
}

// addLastResort adds a second visit to a seat that was passed over, and reports whether there was
// one: to wait for a full seat, to try a cooling one if nothing has been dialled, or with a trimmed history.
func (p *Plan) addLastResort() bool {
	dialled := slices.ContainsFunc(p.Record.Rungs, func(r Rung) bool { return r.Dialled })
	resorts := []func(*Step) bool{
		func(s *Step) bool { return s.lost.Reason == Busy && !s.Last },
		func(s *Step) bool { s.Trial = true; return s.lost.Reason == Cooling && !dialled },
		p.trim,
	}
	for _, suits := range resorts {
		for i := range p.steps {
			if visit := p.steps[i]; !visit.revisit && suits(&visit) {
				p.steps[i].revisit, visit.revisit, visit.lost = true, true, Rung{}
				if state := stateGate(p, &visit); state.Reason == NoKey { // the one state that no last resort overrides
					visit.lost = state
				}
				p.steps = append(p.steps, visit)
				return true
			}
		}
	}
	return false
}
