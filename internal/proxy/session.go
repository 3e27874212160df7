package proxy

import (
	"net/http"
	"strings"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
	"proxyd/internal/session"
)

// joinSession gives the facts what the session knows: the task, and the project if this request does not say.
// Only a real request for an answer changes the session.
func (x *exchange) joinSession(f *route.Facts, agent string) {
	if f.Session == "" {
		return
	}
	x.conversation = session.KeyOf(agent, f.Session)
	const longestPrompt = 64
	join := func(s *session.Session) {
		f.Task = s.Join(f, strings.Clone(route.Clip(route.PromptOf(f.Header), longestPrompt)), x.record.ID)
		f.Project = s.Project
	}
	if f.Operation == llm.Count || access.IsOn(f.Header, "X-Sanctum-Dry-Run") {
		s, _ := x.sessions.Get(x.conversation)
		join(&s)
	} else {
		x.sessions.Update(x.conversation, join)
	}
}

// recallChoices looks up which members of a pool, and which keys, the conversation has used.
func (x *exchange) recallChoices() {
	if x.plan.HasChoice {
		x.conversation = session.Key{Agent: x.plan.Caller.Name, ID: x.plan.Conversation}
		s, _ := x.sessions.Get(x.conversation)
		x.isFamiliar = s.IsFamiliar
	}
}

// noteChoice keeps the conversation with the candidate that has committed, where there were several equal ones.
func (x *exchange) noteChoice(c *route.Candidate) {
	if !x.plan.HasChoice {
		return
	}
	if equals := x.plan.EqualsOf(c); len(equals) > 1 {
		x.sessions.Update(x.conversation, func(s *session.Session) { s.NoteChoice(c.Seating(), equals) })
	}
}

// noteInSession adds the finished request to its session.
func (x *exchange) noteInSession() {
	rec := x.record
	if rec.Session == "" {
		return
	}
	turn := session.Turn{Requested: rec.Requested, Seating: route.Seating{Seat: route.None}, Rule: rec.Rule, Why: rec.Losses(), Diverted: rec.Diverted}
	if rec.Seated != route.None {
		turn.Seating, turn.Credential = x.attempt.candidate.Seating(), x.attempt.permit.CredentialID()
	}
	x.sessions.Update(x.conversation, func(s *session.Session) { s.NoteEnd(rec, turn) })
}

// Me is the answer of /me: the caller's own spend today and, if it names one, its session.
type Me struct {
	Agent   string     `json:"agent"`
	Spent   *float64   `json:"spent_usd"` // nil while the spend store cannot say
	Cap     *float64   `json:"cap_usd"`
	Session *MySession `json:"session,omitempty"`
}

// MySession tells who answered a session's latest main turn, and what the session has cost.
type MySession struct {
	Requested string  `json:"requested"`
	Seated    string  `json:"seated"`
	Model     string  `json:"model"`
	Rule      string  `json:"rule,omitempty"`
	Diverted  bool    `json:"diverted"`
	Why       string  `json:"why"`
	Requests  int64   `json:"requests"`
	Spent     float64 `json:"spent_usd"`
	TaskSpent float64 `json:"task_spent_usd"`
	// Quota is that of the credential that the turn used.
	Quota []seat.Window `json:"quota,omitempty"`
}

func (p *Proxy) showMe(w http.ResponseWriter, r *http.Request, who *access.Grant) *llm.Error {
	today, err := p.ledger.Today(r.Context())
	me := Me{Agent: who.Name}
	if err == nil { // the rest matters most without the store, since capped agents are then diverted
		me.Spent = new(today[who.Name].Spent.USD())
	}
	if limit := who.Agent.DailyCap; limit != llm.NoCap {
		me.Cap = new(limit.USD())
	}
	if s, known := p.sessions.Get(session.KeyOf(who.Name, r.URL.Query().Get("session"))); known {
		turn := s.Main
		me.Session = &MySession{
			Requested: turn.Requested, Seated: turn.Seat, Model: turn.Model, Rule: turn.Rule, Diverted: turn.Diverted, Why: turn.Why,
			Requests: s.Requests, Spent: s.Spent.USD(), TaskSpent: s.Task().Spent.USD(), Quota: p.seats.Quota(turn.Seat, turn.Credential),
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	writeJSON(w, me)
	return nil
}
