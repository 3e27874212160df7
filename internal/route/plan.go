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

// Plan is all that the config, the request and the caller decide about a ladder. Nothing changes it
// once it is made. What can change between one attempt and the next is in a Snapshot.
type Plan struct {
	Facts
	// Caller has the terms in force, which a private seat tightens.
	Caller     Caller
	Candidates []Candidate

	ladder  *config.Ladder
	tools   []ToolClass
	foreign string // the request's foreign tools, if any
}

// Candidate is a seat, with the credential and the form in which the request would go to it.
type Candidate struct {
	config.SeatModel
	Credential Credential
	Wire       config.Wire
	// Rewrite is set when the request must be translated for the seat.
	Rewrite bool
	// Prompt estimates the tokens that the seat will be sent.
	Prompt int64
	// MaxTokens is the output limit to send, or 0 to leave it as it is.
	MaxTokens int64
	// Home is set for the resolved seat, or a member of the resolved pool. Its answer is no divert.
	Home bool
	// Skip is why the seat is not to be dialled. It has no Reason if the seat is.
	Skip Rung

	// The rest is set only on the copy that Next returns.

	// Last is set when no other seat is left to try. The request then waits for a full seat, and longer for its answer.
	Last bool
	// Trial is set when the seat is to be tried although it is cooling.
	Trial bool
	Cut   translate.Cut
	Trim  *Trim

	index int // in Plan.Candidates
}

// Credential says whose key a candidate presents.
type Credential struct {
	// Forwarded is set for the caller's own login. Otherwise it is Key, which may name none.
	Forwarded bool
	Key       config.KeySource
}

// Direct is the candidate for a request of proxyd's own, which meets no gate and uses the seat's own key.
func Direct(m config.SeatModel, hasTools bool) *Candidate {
	return &Candidate{SeatModel: m, Credential: Credential{Key: m.Seat.Key}, Wire: m.Seat.Wire(m.Model, "", hasTools), Rewrite: true}
}

// MaxModelName bounds the name that a request may ask for, in bytes.
const MaxModelName = 256

// NewPlan resolves the request's model and puts each seat of its ladder through the gates.
// The error is for a model that the config does not know.
func NewPlan(cfg *config.Config, facts Facts, caller Caller) (*Plan, *llm.Error) {
	r := facts.Request
	ladder, known := cfg.Resolve(r.Model)
	if !known || len(r.Model) > MaxModelName {
		return nil, unknownModel(cfg, caller.Agent, Clip(r.Model, MaxModelName))
	}
	p := &Plan{Facts: facts, Caller: caller, ladder: ladder}
	p.tools, p.foreign = classify(r.Tools, cfg.ForeignTools)
	p.Caller.Private = caller.Private || !slices.ContainsFunc(ladder.Steps[0], func(m config.SeatModel) bool { return !m.Seat.Private })

	groups := ladder.Steps
	if caller.NoFallback {
		groups = groups[:1]
	}
	p.Candidates = make([]Candidate, 0, len(groups))
	for i, group := range groups {
		for _, member := range p.inStickyOrder(group) {
			p.add(member, i == 0)
		}
	}
	return p, nil
}

func (p *Plan) add(member config.SeatModel, home bool) {
	p.Candidates = append(p.Candidates, Candidate{SeatModel: member, Home: home, index: len(p.Candidates)})
	c, r := &p.Candidates[len(p.Candidates)-1], p.Request
	c.Credential = Credential{Key: c.Seat.Key, Forwarded: p.Caller.HasLogin && c.Seat.ForwardsAuth(p.Dialect)}
	c.Wire = c.Seat.Wire(c.Model, p.Dialect, len(r.Tools) > 0)
	c.Rewrite = p.Operation == llm.Generate && (c.Wire.Dialect != p.Dialect || translate.NeedsRewrite(r, c.Wire.Quirks))
	if c.Prompt = p.Survey.Tokens; !c.Rewrite {
		c.Prompt -= p.Survey.DeferredTokens
	}
	p.fitOutput(c)
	for _, gate := range gates {
		if c.Skip = gate(p, c); c.Skip.Reason != "" {
			return
		}
	}
}

// NamesFor lists the names that lead to some seat that the agent may reach. Those with a * are patterns.
func NamesFor(cfg *config.Config, agent *config.Agent) []string {
	return slices.DeleteFunc(slices.Clone(cfg.Names()), func(name string) bool { return !MayAskFor(cfg, agent, name) })
}

// MayAskFor reports whether the name leads to some seat that the agent may reach.
func MayAskFor(cfg *config.Config, agent *config.Agent, name string) bool {
	ladder, known := cfg.Resolve(name)
	return known && slices.ContainsFunc(ladder.Steps[0], func(m config.SeatModel) bool { return agent.MayReach(m.Seat.Name) })
}

func unknownModel(cfg *config.Config, agent *config.Agent, model string) *llm.Error {
	const listed = 100
	names := NamesFor(cfg, agent)
	if len(names) > listed {
		names = append(names[:listed], fmt.Sprintf("and %d more", len(names)-listed))
	}
	known := "the known names are " + strings.Join(names, ", ")
	if len(names) == 0 {
		known = "this agent may use none"
	}
	return &llm.Error{Status: http.StatusNotFound, Message: fmt.Sprintf("no seat serves the model %q; %s", model, known)}
}

// Verbatim reports whether the caller addressed the candidate's very model, with no quirks of the operator's in between.
func (p *Plan) Verbatim(c *Candidate) bool { return c.Model == p.Request.Model && !c.Wire.Overridden }

// OutputLimit is the most that the candidate's answers may run to, for a reservation.
func (p *Plan) OutputLimit(c *Candidate) int64 {
	const unstated, mostAnswers = 32_000, 128 // no vendor gives more
	if !p.Operation.HasOutput() {
		return 0
	}
	return cmp.Or(c.MaxTokens, p.Request.MaxTokens, c.Seat.MaxTokens, unstated) * min(max(p.Request.Answers, 1), mostAnswers)
}

// Rung is the record of a visit to the candidate, given how that went.
func (c *Candidate) Rung(how Rung) Rung {
	how.Seat, how.Provider, how.Model, how.Trimmed = c.Seat.Name, c.Seat.Provider, c.Model, c.Trim != nil
	how.Candidate, how.Waited = c.index, c.Last
	return how
}
