package console

import (
	"net/http"
	"slices"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/proxy"
	"proxyd/internal/report"
	"proxyd/internal/route"
)

type question struct {
	Model   string            `json:"model"`
	Tools   []string          `json:"tools"`
	Agent   string            `json:"agent"`
	Headers map[string]string `json:"headers"`
}

func (c *Console) explain(r *http.Request) (*explained, error) {
	var q question
	if err := readJSON(r, &q); err != nil {
		return nil, err
	}
	if q.Model == "" {
		return nil, llm.Invalid("model is required")
	}
	if cfg := c.daemon.Config(); needsKey(cfg) && !slices.Contains(cfg.KeyHolders(time.Now()), q.Agent) {
		return turnedAway(q), nil
	}
	header := http.Header{}
	for name, value := range q.Headers {
		header.Set(name, value)
	}
	plan, err := c.daemon.Proxy.Explain(r.Context(), proxy.Question{Model: q.Model, Tools: q.Tools, Agent: q.Agent, Header: header})
	if err != nil {
		return nil, err
	}
	answer := &explained{Record: plan.Record, Story: report.Tell(plan.Record)}
	for _, left := range plan.Unreached {
		name := left.Seat.Name
		if left.Seat.Model == "" {
			name += " (" + left.Model + ")"
		}
		answer.Unreached = append(answer.Unreached, name)
	}
	return answer, nil
}

// turnedAway is the plan for an agent that has no key, where callers need one.
func turnedAway(q question) *explained {
	plan := &route.Record{
		Agent: route.Clip(q.Agent, access.MaxAgentName), Requested: route.Clip(q.Model, route.MaxModelName), Seated: route.None,
		Rungs: []route.Rung{}, Tools: []route.ToolClass{}, Outcome: route.Refused, Status: http.StatusUnauthorized,
		Problem: "It would get 401: callers need a key, and this agent has none. Name an agent that has one, or give it one with proxyd keys add.",
	}
	return &explained{Record: plan, Story: report.Tell(plan)}
}
