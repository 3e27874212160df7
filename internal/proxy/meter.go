package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/translate"
)

// meter is the money side of one attempt: it reserves the worst case, and settles what was used.
// It keeps nothing of the request, which is let go at commit.
type meter struct {
	ledger  *ledger.Ledger
	account ledger.Account
	price   *config.Price
	prompt  int64 // estimated tokens
	answers int64
	ceiling int64 // the most output, of all answers together
	thinks  bool  // the request asks for reasoning

	reservation *ledger.Reservation
	// reached is set once the seat may have begun work: it sent a 200, or had the request when proxyd hung up.
	reached bool
	// unread is the size of a reply that came but could not be read, for which the seat has worked all the same.
	unread int64

	settled bool
	usage   llm.Usage
	cost    llm.Micros
}

// accountOf lists the caps with no limit too, so that spend counts from before one is set.
func accountOf(caller *route.Caller, seat *config.Seat) ledger.Account {
	caps := append(make([]ledger.Cap, 0, 3), ledger.OfAgent(caller.Agent), ledger.OfSeat(seat))
	if team := caller.Agent.Team; team != nil {
		caps = append(caps, ledger.OfTeam(team))
	}
	return ledger.Account{Agent: caller.Name, Caps: caps}
}

// Budget says whether an account could reserve money now.
type Budget interface {
	Room(context.Context, ledger.Account) error
}

// checkBudget is reserve for a dry run, which takes nothing.
func (l *ladder) checkBudget(ctx context.Context, budget Budget, c *route.Candidate) route.Rung {
	if skip := l.budgetSkip(c); skip.Reason != "" || !l.costs(c) {
		return skip
	}
	return overBudget(budget.Room(ctx, accountOf(&l.plan.Caller, c.Seat)))
}

// reserve starts an attempt's meter and takes its worst case, or returns why the seat must be skipped.
func (x *exchange) reserve(a *attempt) route.Rung {
	c, p, m := a.candidate, x.plan, &a.meter
	level := cmp.Or(c.Seat.Effort, p.Request.Reasoning.Level())
	*m = meter{
		ledger: x.ledger, account: accountOf(&p.Caller, c.Seat), price: p.Price(c), prompt: c.Prompt, thinks: level != "" && level != "none",
	}
	m.ceiling, m.answers = p.OutputLimit(c)
	if skip := x.budgetSkip(c); skip.Reason != "" || !x.costs(c) {
		return skip
	}
	var err error
	m.reservation, err = m.ledger.Reserve(ledger.Hold{
		Account: m.account, Seat: c.Seat.Name, Model: c.Model, InputTokens: m.prompt,
		Input: m.price.Cost(llm.Usage{Input: m.prompt}), Worst: m.price.Worst(p.Demand(c)),
	})
	return overBudget(err)
}

// costs reports whether the candidate has a price, or its seat has been seen to bill without one.
func (l *ladder) costs(c *route.Candidate) bool {
	return l.plan.Price(c) != nil || l.roster.Costs(c.Seat)
}

// budgetSkip is for what neither the plan nor the ledger can tell: that a cap could not hold, since proxyd would
// not learn what the candidate spent, or that a task's cap covers a seat which bills without a price.
func (l *ladder) budgetSkip(c *route.Candidate) route.Rung {
	switch {
	case !l.plan.Caller.Agent.Capped() && !c.Seat.Capped():
	case l.plan.Unpriced(c):
		return route.Rung{Reason: route.Budget, Detail: "the model has no price, so a cap could not hold: run proxyd models update, or set price"}
	case l.plan.Request.Background && l.costs(c):
		return route.Rung{Reason: route.Budget, Detail: "the cost of a background request is never reported, so a cap could not hold"}
	case l.plan.Task.Spent > 0 && l.costs(c):
		return l.plan.OverTaskCap()
	}
	return route.Rung{}
}

// overBudget is the skip for the ledger's refusal, if it has refused.
func overBudget(err error) route.Rung {
	over, capped := errors.AsType[*ledger.CapError](err)
	switch {
	case err == nil:
		return route.Rung{}
	case !capped:
		return route.Rung{Reason: route.Budget, Detail: "the spend store cannot say what the agent has spent"}
	}
	whose := "the " + string(over.Kind)
	if over.Kind != ledger.AgentCap {
		whose = string(over.Kind) + " " + over.Name
	}
	return route.Rung{Reason: route.Budget, Until: over.Resets, Detail: fmt.Sprintf("%s's %s cap of %s is spent or reserved", whose, over.Period, over.Limit)}
}

// settle charges the attempt, the first time that it is called, and returns the charge. It is stored when settle returns.
func (a *attempt) settle() (llm.Usage, llm.Micros) {
	m, c := &a.meter, a.candidate
	if m.settled {
		return m.usage, m.cost
	}
	m.settled = true
	var worked bool
	if m.usage, worked = a.work(); !worked {
		m.reservation.Release()
		return m.usage, m.cost
	}
	if m.cost = a.costOf(m.usage); m.usage.Billed > 0 {
		a.permit.NoteBill()
	}
	if m.reservation == nil && m.cost > 0 {
		// A seat with no price has sent a bill. The money is gone, so no cap may refuse to record it.
		for i := range m.account.Caps {
			m.account.Caps[i].Daily, m.account.Caps[i].Monthly = llm.NoCap, llm.NoCap
		}
		m.reservation, _ = m.ledger.Reserve(ledger.Hold{Account: m.account, Seat: c.Seat.Name, Model: c.Model})
	}
	if m.reservation == nil {
		m.ledger.Count(m.account, c.Seat.Name, c.Model, m.usage)
	}
	m.reservation.Settle(m.usage, m.cost)
	return m.usage, m.cost
}

// work is the attempt's usage, with an estimate for each half that the seat did not give, and whether it has done any.
func (a *attempt) work() (usage llm.Usage, worked bool) {
	m, reply := &a.meter, &a.reply.Seat
	usage = reply.Usage
	if a.refusal != nil {
		usage.Billed, usage.HasBill = llm.BillOf(a.refusal)
	}
	// A seat that fails at once, with nothing to show, has done no work but what it bills.
	timedOut := a.failure != nil && a.failure.Reason == llm.ReasonTimeout
	if !m.reached || a.failure != nil && !timedOut && reply.OutputBytes()+m.unread+usage.Total() == 0 {
		return usage, usage.Billed > 0
	}
	if !reply.HasInput && usage.Prompt() == 0 {
		usage.Input, usage.Estimated = m.prompt, true
	}
	if !reply.HasOutput {
		// Only the first answer is read, and the others run beside it.
		seen := translate.TokensIn(reply.OutputBytes())
		unseen := seen * m.answers
		if abandoned := a.failure == nil && !a.whole; abandoned || timedOut && m.thinks {
			unseen = max(unseen, thoughtIn(time.Since(a.began))*m.answers)
		}
		usage.Output, usage.Estimated = max(usage.Output, seen, translate.TokensIn(m.unread), min(unseen, m.ceiling)), true
	}
	return usage, true
}

// thoughtIn estimates the tokens that a model has written in so long, shown or not: hidden reasoning is billed too.
func thoughtIn(d time.Duration) int64 {
	const startTime, tokensPerSecond = 2 * time.Second, 50
	return int64(max(d-startTime, 0)/time.Second) * tokensPerSecond
}

func (a *attempt) costOf(usage llm.Usage) llm.Micros {
	price, c, g := a.meter.price, a.candidate, usage.Guest
	switch {
	case usage.HasBill:
		return usage.Billed
	case price == nil, c.Seat.Price == nil && a.permit.Forwarded() && hasSubscriptionQuota(a.header):
		return 0
	}
	guestPrice := c.Seat.ListPrice(g.Model)
	if guestPrice == nil || g.Model == c.Model {
		return price.Cost(usage)
	}
	guest := llm.Usage{Input: g.Input, CacheRead: g.CacheRead, CacheWrite: g.CacheWrite, Output: g.Output}
	usage.Input, usage.CacheRead, usage.CacheWrite, usage.Output = usage.Input-g.Input, usage.CacheRead-g.CacheRead, usage.CacheWrite-g.CacheWrite, usage.Output-g.Output
	return price.Cost(usage) + guestPrice.Cost(guest)
}

// hasSubscriptionQuota reports whether a reply has the quota headers of a Claude or ChatGPT subscription.
func hasSubscriptionQuota(h http.Header) bool {
	for name := range h {
		if strings.HasPrefix(name, "Anthropic-Ratelimit-Unified-") || strings.HasPrefix(name, "X-Codex-") && strings.HasSuffix(name, "-Used-Percent") {
			return true
		}
	}
	return false
}
