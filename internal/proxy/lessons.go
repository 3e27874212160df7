package proxy

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"proxyd/internal/lesson"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// mostResends bounds how often one attempt asks a seat again without what it has refused.
const mostResends = 2

// fitTo sets how an attempt's request is written: as the plan says, and then as the lessons do.
func (l *ladder) fitTo(a *attempt, lessons []*lesson.Lesson) lesson.Sent {
	p, c := l.plan, *a.candidate
	a.fit = llm.Fit{Model: c.Model, Quirks: c.Wire.Quirks, MaxTokens: c.MaxTokens, Verbatim: p.Verbatim(&c), NeedsUsage: c.Price() != nil || c.Seat.Bills}
	if p.Operation == llm.Generate {
		a.fit.SeatEffort, a.fit.ExtraBody, a.fit.Session, a.fit.Version = c.Seat.Effort, c.Seat.ExtraBody, p.Session, p.Header.Get("Anthropic-Version")
	}
	sent := lesson.Sent{Request: p.Request, Fit: &a.fit, Prompt: c.Prompt, OwnWords: c.Home && !c.Rewrite && c.Model == p.Request.Model}
	if len(lessons) > 0 && c.Wire.Dialect == p.Dialect {
		sent.Betas = betasOf(p.Header)
	}
	var learnt []string
	for _, known := range lessons {
		if known.Apply(&sent) {
			learnt = append(learnt, known.What)
		}
	}
	c.MaxTokens = a.fit.MaxTokens
	a.fit.Dropped = p.Changes(&c)
	for _, what := range learnt {
		if !slices.ContainsFunc(a.fit.Dropped, func(note string) bool { return strings.HasPrefix(note, what) }) {
			a.fit.Dropped.Add(what)
		}
	}
	if c.Wire.Dialect == p.Dialect {
		for _, flag := range seat.RefusedBetas(p.Header, a.fit.Quirks) {
			a.fit.Dropped.Add("beta(" + flag + ")")
		}
	}
	a.call.Quirks = a.fit.Quirks
	return sent
}

func betasOf(h http.Header) []string {
	return strings.FieldsFunc(strings.Join(h["Anthropic-Beta"], ","), func(r rune) bool { return r == ',' || r == ' ' })
}

// recall returns what the candidate has taught this caller.
func (l *ladder) recall(c *route.Candidate) (lesson.Key, []*lesson.Lesson) {
	key := lesson.Key{Agent: l.plan.Caller.Name, Seat: c.Seat.Name, Model: c.Model, Credential: l.roster.CredentialID(c, l.login)}
	return key, l.lessons.Recall(key, l.plan.ConversationID, time.Now())
}

// openTeachably opens an attempt, and asks again while the seat refuses something that the request can do without.
func (x *exchange) openTeachably(a *attempt) {
	key, lessons := x.recall(a.candidate)
	known := len(lessons)
	for {
		sent := x.fitTo(a, lessons)
		if a.open(x.ctx, x.requestFor(a.candidate)); a.failure == nil {
			break
		}
		if x.ctx.Err() != nil || x.plan.Operation != llm.Generate || a.hasWorked() || a.failure.Status == http.StatusPaymentRequired {
			return
		}
		if a.call.SameDialect {
			sent.Betas = betasOf(x.from.Header)
		}
		var next *lesson.Lesson
		if next, a.refusedOwnWords = lesson.Learn(a.failure, &sent); next == nil || len(a.resends) == mostResends {
			return
		}
		lessons, a.resends = append(lessons, next), append(a.resends, route.Resend{Status: a.failure.Status, Without: next.What, Config: next.Config})
		a.reset()
	}
	for _, learnt := range lessons[known:] {
		x.lessons.Remember(key, x.plan.ConversationID, learnt, time.Now())
	}
}
