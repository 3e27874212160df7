package seat

import (
	"cmp"
	"slices"
	"time"

	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// These bound what callers can add to a report by varying the model or their login.
const listedCooldowns, listedLogins = 32, 8

// Health is how a seat has fared in real traffic since proxyd started.
type Health struct {
	Name string `json:"-"`
	// Healthy is false while the seat is cooling: for some model on all of its own keys, or on a caller's login.
	Healthy bool `json:"healthy"`
	// Failing is set while it is not cooling, but its last attempts have failed.
	Failing bool `json:"failing,omitempty"`
	// Tentative is set if it is Failing only because the one or two attempts that it has had failed. That is too little for an alert.
	Tentative bool `json:"-"`
	// ErrorRatePct is over the last 64 attempts.
	ErrorRatePct float64   `json:"error_rate_pct"`
	CoolingUntil time.Time `json:"cooling_until,omitzero"`
	// Cause is why it is cooling or failing, and Failure is how that showed, if it was on this node.
	Cause    llm.Cause `json:"cause,omitempty"`
	Failure  string    `json:"failure,omitempty"`
	InFlight int       `json:"in_flight"`
	Attempts int64     `json:"attempts"`
	// KeyProblem is set if none of its keys can be had. KeyProblems has those of single keys, while others can.
	KeyProblem  string       `json:"key_problem,omitempty"`
	KeyProblems []KeyProblem `json:"key_problems,omitempty"`

	// Cooldowns lists each model and credential that is cooling, the last to end first.
	Cooldowns []Cooldown `json:"cooldowns,omitempty"`
	// Quota has the windows of its own keys, then of the logins that were used last.
	Quota []Quota `json:"quota,omitempty"`
	// OverCeiling is set while every credential in use has a window past quota_ceiling_pct.
	OverCeiling bool `json:"over_ceiling,omitempty"`
}

// Holder says which of a seat's credentials is meant. It is zero for a seat's only key.
type Holder struct {
	Key   int    `json:"key,omitempty"`   // from 1
	Login string `json:"login,omitempty"` // the start of a caller's credential's id
}

// KeyProblem is why one key cannot be had.
type KeyProblem struct {
	Holder
	Problem string `json:"problem"`
}

// Cooldown is one of a seat's cooldowns.
type Cooldown struct {
	Holder
	// Model is set on a * seat, unless all of its models are cooling.
	Model string    `json:"model,omitempty"`
	Until time.Time `json:"until"`
	Cause llm.Cause `json:"cause"`
}

// Quota is a window of one credential.
type Quota struct {
	Window
	Holder
}

// Health reports on the config's seats, in its order.
func (r *Roster) Health(cfg *config.Config) []Health {
	report := make([]Health, len(cfg.Seats))
	for i, seat := range cfg.Seats {
		report[i] = r.examine(seat).health()
	}
	return report
}

// EndCooldown makes a seat eligible again at once, on every node, and reports whether there is such a seat.
func (r *Roster) EndCooldown(name string) bool {
	r.mu.RLock()
	seat := r.config.Seat(name)
	r.mu.RUnlock()
	if seat != nil {
		r.cooldowns.end(name, r.examine(seat).own)
	}
	return seat != nil
}

// examination is a seat with its keys as they are at one moment.
type examination struct {
	roster   *Roster
	seat     *config.Seat
	state    *state
	now      time.Time
	own      []cooldownKeys // of the keys that can be had
	holders  map[string]Holder
	problems []KeyProblem
}

func (r *Roster) examine(seat *config.Seat) *examination {
	e := &examination{roster: r, seat: seat, state: r.state(seat.Name), now: r.now(), holders: map[string]Holder{}}
	for i, source := range seat.Keys {
		var holder Holder
		if len(seat.Keys) > 1 {
			holder.Key = i + 1
		}
		key := e.state.keys.of(seat, source).get(seat, e.now)
		if _, repeated := e.holders[key.id]; key.problem != "" {
			e.problems = append(e.problems, KeyProblem{holder, key.problem})
		} else if !repeated {
			e.own, e.holders[key.id] = append(e.own, keysOf(config.SeatModel{Seat: seat, Model: seat.Model}, key.id)), holder
		}
	}
	return e
}

// holder names a credential. It is not known if it is a key that the seat no longer has.
func (e *examination) holder(id string) (h Holder, known bool) {
	const shown = 6
	if h, own := e.holders[id]; own {
		return h, true
	}
	return Holder{Login: id[:min(len(id), shown)]}, id != "" && slices.ContainsFunc(config.Dialects(), e.seat.ForwardsAuth)
}

func (e *examination) health() Health {
	h := Health{Name: e.seat.Name, InFlight: e.state.slots.inUse()}
	var answeredAt time.Time
	h.Attempts, h.ErrorRatePct, answeredAt = e.state.tally.read()
	troubles := slices.DeleteFunc(e.roster.cooldowns.troubles(h.Name, e.own, e.now), func(t trouble) bool {
		// A login may never return to make its trial, so it is forgotten once others are answered.
		holder, known := e.holder(t.credential)
		return !known || holder.Login != "" && t.trialDue && answeredAt.After(t.failedAt)
	})
	e.fillCooldowns(&h, troubles)
	if h.Healthy = h.CoolingUntil.IsZero(); h.Healthy {
		e.fillFailing(&h, troubles, answeredAt)
	}
	switch {
	case len(e.own) > 0:
		h.KeyProblems = e.problems
	case !e.seat.ForwardsAuth(e.seat.Wire(e.seat.Model, "", false).Dialect): // else callers bring their own
		h.KeyProblem = e.problems[0].Problem
	}
	e.fillQuota(&h)
	return h
}

func (e *examination) fillCooldowns(h *Health, troubles []trouble) {
	cooling := slices.DeleteFunc(slices.Clone(troubles), func(t trouble) bool { return !t.held.isSet() })
	slices.SortFunc(cooling, func(a, b trouble) int {
		return cmp.Or(b.held.until.Compare(a.held.until), cmp.Compare(a.model, b.model), cmp.Compare(a.credential, b.credential))
	})
	keysOut := map[string]map[string]bool{} // by model, the credentials that cool at least as long as the one in hand
	for _, t := range cooling {
		holder, _ := e.holder(t.credential)
		if e.seat.Model != "" {
			t.model = ""
		}
		if len(h.Cooldowns) < listedCooldowns {
			h.Cooldowns = append(h.Cooldowns, Cooldown{holder, t.model, t.held.until, t.held.cause})
		}
		if keysOut[t.model] == nil {
			keysOut[t.model] = map[string]bool{}
		}
		keysOut[t.model][t.credential] = true
		hasKey := slices.ContainsFunc(e.own, func(k cooldownKeys) bool { return !keysOut[t.model][k.credential] && !keysOut[""][k.credential] })
		if h.CoolingUntil.IsZero() && (holder.Login != "" || !hasKey) {
			h.CoolingUntil, h.Cause, h.Failure = t.held.until, t.held.cause, t.failure
		}
	}
}

// fillFailing looks at the failures since the seat last answered. Those of a key that is cooling say nothing of the other keys.
func (e *examination) fillFailing(h *Health, troubles []trouble, answeredAt time.Time) {
	var last trouble
	failures := 0
	for _, t := range troubles {
		if !t.held.isSet() && !t.failedAt.Before(answeredAt) && e.now.Sub(t.failedAt) < longestCooldown+failingTime {
			if failures += t.failures; t.failedAt.After(last.failedAt) {
				last = t
			}
		}
	}
	certain := failures >= failuresToCool || last.cause == llm.NoCredit && len(e.own) <= 1
	if certain || failures > 0 && answeredAt.IsZero() {
		h.Failing, h.Tentative, h.Cause, h.Failure = true, !certain, last.cause, last.failure
	}
}

func (e *examination) fillQuota(h *Health) {
	logins := e.state.quotas.latestLogins(listedLogins)
	var ids []string
	for _, keys := range e.own {
		if keys.credential != "" || len(logins) == 0 {
			ids = append(ids, keys.credential)
		}
	}
	ids = append(ids, logins...)
	h.OverCeiling = e.seat.QuotaCeilingPct > 0 && len(ids) > 0
	for _, id := range ids {
		holder, _ := e.holder(id)
		windows := e.roster.Quota(h.Name, id)
		for _, w := range windows {
			h.Quota = append(h.Quota, Quota{w, holder})
		}
		h.OverCeiling = h.OverCeiling && slices.ContainsFunc(windows, func(w Window) bool { return w.Reaches(e.seat.QuotaCeilingPct) })
	}
}
