package proxy

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/dialect"
	"proxyd/internal/lesson"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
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

// Forecast is a plan, with the rest of its ladder.
type Forecast struct {
	*route.Record
	// Unreached lists the seats and models that the plan did not come to, in order.
	Unreached []config.SeatModel
}

// Explain returns the plan that a request would get now. Its error is an *llm.Error.
func (p *Proxy) Explain(ctx context.Context, q Question) (Forecast, error) {
	return explain(ctx, p.config(), ladder{roster: p.seats, lessons: &p.book}, p.ledger, q)
}

// Explain is Proxy.Explain for when no daemon is running.
func Explain(ctx context.Context, cfg *config.Config, seats *seat.Roster, budget Budget, q Question) (*route.Record, error) {
	forecast, err := explain(ctx, cfg, ladder{roster: seats, lessons: new(lesson.Book)}, budget, q)
	return forecast.Record, err
}

func explain(ctx context.Context, cfg *config.Config, l ladder, budget Budget, q Question) (Forecast, error) {
	if len(q.Body) > MaxBody {
		return Forecast{}, tooLarge(MaxBody)
	}
	e := endpoint{dialect: q.Dialect, model: q.Model}
	if e.dialect == nil {
		e.dialect = dialect.Guess(q.Body)
	}
	asked, refusal := q.request(&e)
	if refusal != nil {
		return Forecast{}, refusal
	}
	caller := access.CallerOf(cfg, cmp.Or(q.Agent, q.Header.Get("X-Sanctum-Agent")), q.Header)
	caller.HasLogin = true // as clients do, for a seat that forwards one
	plan, refusal := route.NewPlan(cfg, factsOf(cfg, &asked.Request, &e, q.Header), caller)
	if refusal != nil {
		return Forecast{}, refusal
	}
	record := &route.Record{Agent: caller.Name, Dialect: e.name(), Requested: asked.Model, Seated: route.None}
	record.Begin(plan)
	l.plan, l.record, l.login = plan, record, seat.Login{Dialect: plan.Dialect, APIKey: "the caller's"}
	l.walkDry(ctx, budget, &e, asked)
	return Forecast{record, l.unreached()}, nil
}

func (l *ladder) unreached() (left []config.SeatModel) {
	for i := range l.plan.Candidates {
		m := l.plan.Candidates[i].SeatModel
		visited := slices.ContainsFunc(l.record.Rungs, func(r route.Rung) bool { return l.plan.Candidates[r.Candidate].SeatModel == m })
		if !visited && !slices.Contains(left, m) {
			left = append(left, m)
		}
	}
	return left
}

// request is the question's body or, without one, a greeting.
func (q *Question) request(e *endpoint) (*request, *llm.Error) {
	r := &request{body: q.Body}
	if q.Body == nil {
		r.Root, _ = r.doc.Parse([]byte("{}"))
		r.Messages = []llm.Message{{Parts: []llm.Part{{Text: rawjson.Str("Hello.")}}}}
	} else if refusal := r.parse(e); refusal != nil {
		return nil, refusal
	}
	r.Model = cmp.Or(q.Model, r.Model)
	for _, name := range q.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: rawjson.Quote(name)})
	}
	return r, nil
}

// walkDry takes the first seat that would be dialled to answer. It writes that seat's request, to learn what would be dropped.
func (l *ladder) walkDry(ctx context.Context, budget Budget, e *endpoint, r *request) {
	l.walk(func(c *route.Candidate) result {
		if skip := l.checkBudget(ctx, budget, c); skip.Reason != "" {
			return result{rung: skip}
		}
		a := l.newAttempt(c, e)
		_, lessons := l.recall(c)
		l.fitTo(a, lessons)
		a.encode(r)
		return result{seated: true, dropped: a.fit.Dropped}
	})
}

func (x *exchange) dryRun() {
	if x.walkDry(x.ctx, x.ledger, &x.endpoint, x.request); x.ctx.Err() != nil {
		x.interrupted()
		return
	}
	x.unrecorded = true
	x.record.ID = ""                  // there will be no record to look up
	body, _ := json.Marshal(x.record) //nolint:errchkjson // a Record holds nothing that JSON cannot
	x.client.sendWhole(x.record, http.StatusOK, append(body, '\n'))
}
