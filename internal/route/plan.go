package route

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/translate"
)

// Plan is the ladder for one request, with every gate's verdict. The live path, dry runs and
// `explain` all walk it with Next, so they cannot drift apart.
type Plan struct {
	// Record fills as the plan is walked.
	Record *Record

	facts   Facts
	caller  Caller
	state   State
	ladder  *config.Ladder
	foreign string // the request's foreign tools, if any
	private bool

	steps    []Step
	next     int
	tooSmall int64 // the largest window that a seat has found too small
}

// Step is one visit to one seat.
type Step struct {
	config.Target
	Wire config.Wire
	// Rewrite is set when the request must be translated for the seat.
	Rewrite bool
	// Prompt estimates the tokens that the seat will be sent.
	Prompt int64
	// MaxTokens is the output limit to send, or 0 to leave it as it is.
	MaxTokens int64
	Cut       translate.Cut
	Trim      *Trim
	// Last is set when no other seat is left to try. Such a visit waits for a full seat, and waits longer for its answer.
	Last bool
	// Trial is set when the seat is to be tried although it is cooling.
	Trial bool

	home    bool // it is the resolved seat, or a member of the resolved pool
	revisit bool
	lost    Rung // why it was skipped or failed; no Reason while it is open
}

// NewPlan resolves the request's model and puts each seat of its ladder through the gates.
// The error is for a model that the config does not know.
func NewPlan(cfg *config.Config, facts Facts, caller Caller, state State, rec *Record) (*Plan, *llm.Error) {
	r := facts.Request
	rec.Requested, rec.Seated, rec.Rungs = Clip(r.Model, MaxModelName), None, []Rung{}
	p := &Plan{Record: rec, facts: facts, caller: caller, state: state}
	rec.Tools, p.foreign = classify(r.Tools, cfg.ForeignTools)
	rec.ToolCount = len(r.Tools)

	var known bool
	if p.ladder, known = cfg.Resolve(r.Model); !known || len(r.Model) > MaxModelName {
		return nil, unknownModel(cfg, rec.Requested)
	}
	rec.Resolved = p.ladder.Name
	p.private = caller.Private || !slices.ContainsFunc(p.ladder.Steps[0], func(t config.Target) bool { return !t.Seat.Private })
	p.addSteps()
	p.spareBorderline()
	if !slices.ContainsFunc(p.steps, Step.open) {
		p.reopenOne()
	}
	return p, nil
}

// MaxModelName bounds the name that a request may ask for, in bytes.
const MaxModelName = 256

func unknownModel(cfg *config.Config, model string) *llm.Error {
	const listed = 100
	names := cfg.Names()
	if len(names) > listed {
		names = append(names[:listed:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	return &llm.Error{Status: http.StatusNotFound, Message: fmt.Sprintf("no seat serves the model %q; the known names are %s", model, strings.Join(names, ", "))}
}

func (p *Plan) addSteps() {
	groups := p.ladder.Steps
	if p.caller.NoFallback {
		groups = groups[:1]
	}
	p.steps = make([]Step, 0, len(groups))
	for i, group := range groups {
		for _, target := range p.inStickyOrder(group) {
			p.steps = append(p.steps, Step{Target: target, home: i == 0})
			step := &p.steps[len(p.steps)-1]
			p.chooseWire(step)
			for _, gate := range gates {
				if step.lost = gate(p, step); !step.open() {
					break
				}
			}
		}
	}
}

func (p *Plan) chooseWire(s *Step) {
	r := p.facts.Request
	if p.facts.Dialect == Embeddings {
		s.Wire = s.Seat.Wire(s.Model, config.Chat, false)
	} else {
		s.Wire = s.Seat.Wire(s.Model, p.facts.Dialect, len(r.Tools) > 0)
		s.Rewrite = s.Wire.Dialect != p.facts.Dialect || translate.NeedsRewrite(r, s.Wire.Quirks)
	}
	if s.Prompt = p.facts.Survey.Tokens; !s.Rewrite {
		s.Prompt -= p.facts.Survey.DeferredTokens
	}
}

func (s Step) open() bool { return s.lost.Reason == "" }

// reopenOne is for a ladder with nothing open: the request waits for the first full seat, or else tries the first cooling one.
func (p *Plan) reopenOne() {
	for _, reason := range []string{Busy, Cooling} {
		if i := slices.IndexFunc(p.steps, func(s Step) bool { return s.lost.Reason == reason }); i >= 0 {
			p.steps[i].lost, p.steps[i].Trial = Rung{}, reason == Cooling
			return
		}
	}
}

// Home returns the resolved seat's step, or nil if a gate skips it.
func (p *Plan) Home() *Step {
	if step := &p.steps[0]; step.open() || step.lost.Reason == Busy {
		return step
	}
	return nil
}

// Tokens estimates the request's prompt.
func (p *Plan) Tokens() int64 { return p.facts.Survey.Tokens }

// Verbatim reports whether the caller addressed the step's very model, with no quirks of the operator's in between.
func (p *Plan) Verbatim(s *Step) bool { return s.Model == p.facts.Request.Model && !s.Wire.Overridden }

// Rung starts the step's entry in the record.
func (s *Step) Rung() Rung {
	return Rung{Seat: s.Seat.Name, Provider: s.Seat.Provider, Model: s.Model, Trimmed: s.Trim != nil}
}

// OutputLimit is the most that the step's answers may run to, for a reservation.
func (p *Plan) OutputLimit(s *Step) int64 {
	const unstated, mostAnswers = 32_000, 128 // no vendor gives more
	if p.facts.Dialect == Embeddings {
		return 0
	}
	return cmp.Or(s.MaxTokens, p.facts.Request.MaxTokens, s.Seat.MaxTokens, unstated) * min(max(p.facts.Request.Answers, 1), mostAnswers)
}
