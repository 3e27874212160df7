package route

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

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

	// HasChoice is set when some step of the ladder has several candidates, which Conversation has put in order.
	HasChoice    bool
	Conversation [sha256.Size]byte

	ladder  *config.Ladder
	rule    string
	sticky  int // the candidate that has taken the task, or 0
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
	// Window and Ceiling are the seat's context window and its most output, by its config or the catalogue, or 0.
	Window, Ceiling int64
	// MaxTokens is the output limit to send, or 0 to leave it as it is.
	MaxTokens int64
	// Home is set for the resolved seat, or a member of the resolved pool. Its answer is no divert.
	Home bool
	// HideSecrets is set by the seat, or by the one that was asked for.
	HideSecrets bool
	// Skip is why the seat is not to be dialled. It has no Reason if the seat is.
	Skip Rung

	// The rest is set only on the copy that Next returns.

	// Last is set when no other seat is left to try. The request then waits for a full seat, and longer for its answer.
	Last bool
	// Trial is set when the seat is to be tried although it is cooling.
	Trial bool
	Cut   translate.Cut
	Trim  *Trim
	// Wait is how long to pause before dialling.
	Wait time.Duration

	index int // in Plan.Candidates
	group int // the step of the ladder

	vision, onlyCatalogueSkips bool
}

// Credential says whose key a candidate presents.
type Credential struct {
	// Forwarded is set for the caller's own login. Otherwise it is Key, which may name none.
	Forwarded bool
	Key       config.KeySource
	// Number is the key's place among the seat's, from 1, if it has several.
	Number int
}

// Direct is the candidate for a request of proxyd's own, which meets no gate and uses the seat's own key.
func Direct(m config.SeatModel, hasTools bool) *Candidate {
	return &Candidate{SeatModel: m, Credential: Credential{Key: m.Seat.Keys[0]}, Wire: m.Seat.Wire(m.Model, "", hasTools), Rewrite: true}
}

// MaxModelName bounds the name that a request may ask for, in bytes.
const MaxModelName = 256

// NewPlan applies the rules, resolves the model and puts each seat of its ladder through the gates.
// The error is for a model that the config does not know.
func NewPlan(cfg *config.Config, facts Facts, caller Caller) (*Plan, *llm.Error) {
	r := facts.Request
	p := &Plan{Facts: facts, Caller: caller}
	asked, _ := cfg.Resolve(modelMeant(cfg, r.Model, facts.Header))
	rule, private := p.matchRules(cfg.Rules)
	if p.ladder = asked; rule != nil {
		p.rule = rule.Name
		p.ladder, _ = cfg.Resolve(rule.To)
	}
	if p.ladder == nil || len(r.Model) > MaxModelName {
		return nil, unknownModel(cfg, caller.Agent, Clip(r.Model, MaxModelName))
	}
	p.tools, p.foreign = classify(r.Tools, cfg.ForeignTools)
	p.Caller.Private = caller.Private || private

	// A rule loosens nothing: the terms of the seat that was asked for hold too.
	hide := false
	for _, ladder := range [...]*config.Ladder{asked, p.ladder} {
		if ladder != nil {
			home := ladder.Steps[0]
			p.Caller.Private = p.Caller.Private || !slices.ContainsFunc(home, func(m config.SeatModel) bool { return !m.Seat.Private })
			hide = hide || slices.ContainsFunc(home, func(m config.SeatModel) bool { return m.Seat.HideSecrets })
		}
	}
	groups := p.ladder.Steps
	if caller.NoFallback {
		groups = groups[:1]
	}
	p.Candidates = make([]Candidate, 0, len(groups))
	for i, group := range groups {
		for _, member := range inOwnOrder(p, group, func(m config.SeatModel) string { return m.Seat.Name + "\x00" + m.Model }) {
			p.add(Candidate{SeatModel: member, Home: i == 0, HideSecrets: hide || member.Seat.HideSecrets, group: i})
		}
	}
	for _, divert := range p.Task.Diverts {
		if cfg.StickyTask && divert.From == p.ladder.Name {
			p.sticky = max(slices.IndexFunc(p.Candidates, func(c Candidate) bool { return c.Seating() == divert.To }), 0)
		}
	}
	return p, nil
}

// add fits the request to a seat, and lists the seat once for each credential that it could be tried with.
func (p *Plan) add(seat Candidate) {
	first := len(p.Candidates)
	p.Candidates = append(p.Candidates, seat)
	c, r := &p.Candidates[first], p.Request
	c.Credential = Credential{Key: c.Seat.Keys[0], Forwarded: p.Caller.HasLogin && c.Seat.ForwardsAuth(p.Dialect)}
	c.Wire, c.index = c.Seat.Wire(c.Model, p.Dialect, len(r.Tools) > 0), first
	if r.OnlySearches() && c.Wire.Dialect != p.Dialect {
		c.Wire = c.Seat.SearchWire(c.Model, c.Wire)
	}
	c.Rewrite = p.Operation == llm.Generate && (c.Wire.Dialect != p.Dialect || translate.NeedsRewrite(r, c.Wire.Quirks))
	if c.Prompt = p.Survey.Tokens; !c.Rewrite {
		c.Prompt -= p.Survey.DeferredTokens
	}
	c.Window, c.Ceiling, c.vision = c.Seat.ContextWindow, c.Seat.MaxTokens, c.Seat.Vision
	configured := *c
	p.addCatalogue(c)
	c.Skip = p.firstSkip(c)
	c.onlyCatalogueSkips = c.Skip.Reason != "" && p.firstSkip(&configured).Reason == ""
	p.fitOutput(c)
	if keys := c.Seat.Keys; len(keys) > 1 && !c.Credential.Forwarded {
		seat, p.Candidates = *c, p.Candidates[:first]
		for _, number := range p.keyNumbers(len(keys)) {
			seat.Credential, seat.index = Credential{Key: keys[number-1], Number: number}, len(p.Candidates)
			p.Candidates = append(p.Candidates, seat)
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

// Seating names the candidate.
func (c *Candidate) Seating() Seating { return Seating{c.Seat.Name, c.Model, c.Credential.Number} }

// Rung is the record of a visit to the candidate, given how that went.
func (c *Candidate) Rung(how Rung) Rung {
	how.Seat, how.Provider, how.Model, how.Trimmed = c.Seat.Name, c.Seat.Provider, c.Model, c.Trim != nil
	how.Key, how.Limited, how.Candidate, how.Last = c.Credential.Number, how.UsageLimit != nil, c.index, c.Last
	return how
}
