package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/dialect"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// Question describes a request to be planned and not made.
type Question struct {
	Model  string
	Tools  []string
	Agent  string
	Header http.Header

	// Body, if set, is a whole request. Model then replaces its own, and Tools join its own.
	Body []byte
	// Dialect is the client's; by default, the one that Body looks like.
	Dialect llm.Dialect
}

// Budget says whether an account could reserve money now.
type Budget interface {
	Room(context.Context, ledger.Account) error
}

// Explain returns the plan that a request would get now. Its error is an *llm.Error.
func (p *Proxy) Explain(ctx context.Context, q Question) (*route.Record, error) {
	return Explain(ctx, p.config(), p.seats, p.ledger, q)
}

// Explain is Proxy.Explain for when no daemon is running.
func Explain(ctx context.Context, cfg *config.Config, seats *seat.Roster, budget Budget, q Question) (*route.Record, error) {
	if len(q.Body) > MaxBody {
		return nil, tooLarge(MaxBody)
	}
	e := endpoint{dialect: q.Dialect, model: q.Model}
	if e.dialect == nil {
		e.dialect = dialect.Guess(q.Body)
	}
	asked := route.RequestFor(q.Model, q.Tools)
	if q.Body != nil {
		given := &request{body: q.Body}
		if refusal := given.parse(&e, func(*request) *llm.Error { return nil }); refusal != nil {
			return nil, refusal
		}
		given.Model, given.Tools = cmp.Or(q.Model, given.Model), append(given.Tools, asked.Tools...)
		asked = &given.Request
	}
	caller := access.CallerOf(cfg, cmp.Or(q.Agent, q.Header.Get("X-Sanctum-Agent")), q.Header)
	// The caller is taken to bring its own login, as clients do, for a seat that forwards one.
	login := seat.Login{Dialect: e.dialect.Name(), APIKey: "the caller's"}
	record := &route.Record{Agent: caller.Name, Dialect: e.dialect.Name()}
	plan, refusal := route.NewPlan(cfg, route.FactsOf(asked, record.Dialect, sessionOf(q.Header)), caller, stateOf(seats, login), record)
	if refusal != nil {
		return nil, refusal
	}
	rehearse(ctx, plan, seats, budget, &caller)
	return record, nil
}

func stateOf(seats *seat.Roster, login seat.Login) route.State {
	return func(t config.Target) route.SeatState { return seats.Snapshot(t, login) }
}

// rehearse walks the plan as climb does, as if the first seat to be dialled answered.
func rehearse(ctx context.Context, plan *route.Plan, seats *seat.Roster, budget Budget, caller *route.Caller) {
	for step := plan.Next(); step != nil; step = plan.Next() {
		var err error
		if seats.Costs(step.Seat) {
			err = budget.Room(ctx, accountOf(caller))
		}
		if err == nil {
			plan.Seat(step, plan.Changes(step))
			return
		}
		plan.Lose(step, overBudget(err))
	}
}

func (x *exchange) dryRun(plan *route.Plan) {
	x.unrecorded = true
	rehearse(x.ctx, plan, x.seats, x.ledger, &x.who.Caller)
	x.record.ID = ""                  // there will be no record to look up
	body, _ := json.Marshal(x.record) //nolint:errchkjson // a Record holds nothing that JSON cannot
	x.client.sendWhole(x.record, http.StatusOK, append(body, '\n'))
}
