package proxy

import (
	"context"
	"errors"
	"fmt"

	"proxyd/internal/config"
	"proxyd/internal/ledger"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/translate"
)

// meter is the money side of one attempt: it reserves the worst case, and settles what was used.
type meter struct {
	ledger  *ledger.Ledger
	account ledger.Account
	seat    *config.Seat
	prompt  int64 // estimated tokens

	reservation *ledger.Reservation
	// reached is set once the seat may have begun work: it sent a 200, or had the request when proxyd hung up.
	reached bool
	// unread is the size of a reply that came but could not be read, for which the seat has worked all the same.
	unread int64

	settled bool
	usage   llm.Usage
	cost    llm.Micros
}

func accountOf(caller *route.Caller) ledger.Account {
	agent := caller.Agent
	return ledger.Account{Agent: caller.Name, Caps: []ledger.Cap{{Kind: ledger.AgentCap, Name: agent.Name, Daily: agent.DailyCap, Monthly: agent.MonthlyCap}}}
}

// Budget says whether an account could reserve money now.
type Budget interface {
	Room(context.Context, ledger.Account) error
}

// checkBudget is reserve for a dry run, which takes nothing.
func (l *ladder) checkBudget(ctx context.Context, budget Budget, c *route.Candidate) route.Rung {
	if l.roster.Costs(c.Seat) {
		if err := budget.Room(ctx, accountOf(&l.plan.Caller)); err != nil {
			return overBudget(err)
		}
	}
	return route.Rung{}
}

// reserve starts an attempt's meter and takes its worst case, or returns why the seat must be skipped.
func (x *exchange) reserve(a *attempt) route.Rung {
	c := a.candidate
	a.meter = meter{ledger: x.ledger, account: accountOf(&x.plan.Caller), seat: c.Seat, prompt: c.Prompt}
	if x.seats.Costs(c.Seat) {
		if err := a.meter.reserve(x.plan.OutputLimit(c)); err != nil {
			return overBudget(err)
		}
	}
	return route.Rung{}
}

func (a *attempt) settle() (llm.Usage, llm.Micros) {
	if usage := a.reply.Seat.Usage; usage.HasBill && usage.Billed > 0 {
		a.permit.NoteBill()
	}
	return a.meter.settle(&a.reply.Seat, a.failure)
}

func (m *meter) reserve(outputLimit int64) error {
	var err error
	m.reservation, err = m.ledger.Reserve(ledger.Hold{
		Account: m.account, Seat: m.seat.Name, InputTokens: m.prompt,
		Input: m.seat.Price.Cost(llm.Usage{Input: m.prompt}),
		Worst: m.seat.Price.Cost(llm.Usage{Input: m.prompt, Output: outputLimit}),
	})
	return err
}

// overBudget is the skip for the ledger's refusal.
func overBudget(err error) route.Rung {
	if over, ok := errors.AsType[*ledger.CapError](err); ok {
		return route.Rung{Reason: route.Budget, Until: over.Resets, Detail: fmt.Sprintf("the %s's %s cap of %s is spent or reserved", over.Kind, over.Period, over.Limit)}
	}
	return route.Rung{Reason: route.Budget, Detail: "the spend store cannot say what the agent has spent"}
}

// settle charges the attempt, the first time that it is called, and returns the charge. It is stored when settle returns.
func (m *meter) settle(reply *llm.Sequencer, failure *llm.Failure) (llm.Usage, llm.Micros) {
	if m.settled {
		return m.usage, m.cost
	}
	m.settled = true
	// A seat that fails at once, with nothing to show, has done no work that it would bill.
	idle := failure != nil && failure.Reason != llm.ReasonTimeout && reply.OutputBytes() == 0 && !reply.HasOutput && m.unread == 0
	if !m.reached || idle {
		m.reservation.Release()
		return m.usage, m.cost
	}
	m.usage = m.completed(reply)
	if m.cost = m.seat.Price.Cost(m.usage); m.usage.HasBill {
		m.cost = m.usage.Billed
	}
	if m.reservation == nil && m.cost > 0 {
		// A seat with no price has sent a bill. The money is gone, so no cap may refuse to record it.
		account := ledger.Account{Agent: m.account.Agent}
		for _, c := range m.account.Caps {
			account.Caps = append(account.Caps, ledger.Cap{Kind: c.Kind, Name: c.Name, Daily: llm.NoCap, Monthly: llm.NoCap})
		}
		m.reservation, _ = m.ledger.Reserve(ledger.Hold{Account: account, Seat: m.seat.Name})
	}
	if m.reservation == nil {
		m.ledger.Count(m.account, m.seat.Name, "", m.usage)
	}
	m.reservation.Settle(m.usage, m.cost)
	return m.usage, m.cost
}

// completed is the reply's usage, with an estimate for each half that the seat did not give.
func (m *meter) completed(reply *llm.Sequencer) llm.Usage {
	usage := reply.Usage
	if !reply.HasInput {
		usage.Input, usage.Estimated = m.prompt, true
	}
	if !reply.HasOutput {
		usage.Output, usage.Estimated = max(usage.Output, translate.TokensIn(max(reply.OutputBytes(), m.unread))), true
	}
	return usage
}
