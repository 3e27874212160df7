package proxy

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/llm"
)

// admit does all that comes before the ladder. It dials nothing.
func (x *exchange) admit() *llm.Error {
	x.boundTimes(x.client.w)
	who, refusal := access.Identify(x.config(), x.from)
	if refusal != nil {
		return refusal
	}
	x.record.Agent, x.login, x.login.Dialect = who.Name, who.Login, x.endpoint.dialect.Name()
	if slices.ContainsFunc(x.from.Header["Via"], func(via string) bool { return strings.Contains(via+",", x.via+",") }) {
		return &llm.Error{Status: http.StatusLoopDetected, Message: "this request has been through this proxyd already: a seat's api_base leads back to it"}
	}
	if refusal = x.checkRate(who.Agent); refusal != nil {
		return refusal
	}
	if !x.openHold(&who) {
		return errInterrupted()
	}
	if refusal = x.upload(); refusal != nil {
		return refusal
	}
	if refusal = x.request.parse(&x.endpoint); refusal != nil {
		return refusal
	}
	if refusal = x.makePlan(&who); refusal == nil && !x.request.recount() {
		return errInterrupted()
	}
	return refusal
}

// checkRate counts requests for an answer. Claude Code counts tokens thirty at a time, and a dry run dials nothing.
func (x *exchange) checkRate(agent *config.Agent) *llm.Error {
	if agent.RequestsPerMinute == 0 || x.endpoint.operation == llm.Count || access.IsOn(x.from.Header, "X-Sanctum-Dry-Run") {
		return nil
	}
	wait, ok := x.rates.Allow(agent.Name, agent.RequestsPerMinute, time.Now())
	if ok {
		return nil
	}
	setRetryAfter(x.client.w.Header(), wait)
	return &llm.Error{Status: http.StatusTooManyRequests,
		Message: fmt.Sprintf("proxyd allows the agent %s %d requests a minute (requests_per_minute)", agent.Name, agent.RequestsPerMinute)}
}
