package proxy

import (
	"net/http"
	"slices"
	"strings"

	"proxyd/internal/access"
	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/translate"
)

// makePlan plans the request, once it has been parsed.
func (x *exchange) makePlan(who *access.Grant) (refusal *llm.Error) {
	r, h := &x.request.Request, x.from.Header
	x.record.Requested, x.record.Stream, x.record.Traceparent = route.Clip(r.Model, route.MaxModelName), r.Stream, h.Get("Traceparent")
	facts := factsOf(who.Config, r, &x.endpoint, h)
	x.joinSession(&facts, who.Name)
	if x.plan, refusal = route.NewPlan(who.Config, facts, who.Caller); refusal != nil {
		return refusal
	}
	x.record.Begin(x.plan)
	x.recallChoices()
	x.lessons = &x.book
	return nil
}

// factsOf surveys a request.
func factsOf(cfg *config.Config, r *llm.Request, e *endpoint, h http.Header) route.Facts {
	f := route.Facts{
		Request: r, Operation: e.operation, Dialect: e.dialect.Name(), Survey: translate.SurveyOf(r),
		Header: h, Session: sessionOf(h), Kind: e.kind, Fresh: route.IsFreshPrompt(r),
	}
	f.OAuth = slices.ContainsFunc(h["Anthropic-Beta"], func(flags string) bool { return strings.Contains(flags, "oauth-") })
	if f.Kind == "" {
		client := access.ClientName(h.Get("User-Agent"))
		f.Kind = route.KindOf(r, h, client == access.Opencode || client == access.GeminiCLI || client == access.ClaudeCode && f.Session != "")
	}
	if slices.ContainsFunc(cfg.Rules, func(rule config.Rule) bool { return rule.When.Project != nil }) {
		f.Project = route.ProjectOf(r, h)
	}
	return f
}

// sessionOf returns the client's name for its conversation, if it gives one.
func sessionOf(h http.Header) string {
	for _, name := range [...]string{"X-Claude-Code-Session-Id", "Session-Id", "X-Session-Id", "Session_id", "X-Session-Affinity"} {
		if values := h[name]; len(values) > 0 {
			return values[0]
		}
	}
	return ""
}
