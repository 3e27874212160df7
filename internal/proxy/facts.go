package proxy

import (
	"net/http"

	"proxyd/internal/access"
	"proxyd/internal/llm"
	"proxyd/internal/rawjson"
	"proxyd/internal/route"
	"proxyd/internal/translate"
)

// makePlan plans the request, once it has been parsed.
func (x *exchange) makePlan(who *access.Grant) (refusal *llm.Error) {
	r := &x.request.Request
	x.record.Traceparent = x.from.Header.Get("Traceparent")
	x.record.Requested, x.record.Stream = route.Clip(r.Model, route.MaxModelName), r.Stream
	if x.plan, refusal = route.NewPlan(who.Config, factsOf(r, &x.endpoint, x.from.Header), who.Caller); refusal != nil {
		return refusal
	}
	x.record.Begin(x.plan)
	return nil
}

// factsOf surveys a request.
func factsOf(r *llm.Request, e *endpoint, h http.Header) route.Facts {
	kind := route.Main
	if isSideRequest(h, len(r.Tools) > 0) {
		kind = route.Background
	}
	return route.Facts{
		Request: r, Operation: e.operation, Dialect: e.dialect.Name(), Survey: translate.SurveyOf(r),
		Session: sessionOf(h), Kind: kind, Fresh: route.IsFreshPrompt(r),
	}
}

// sessionOf returns the client's name for its conversation, if it gives one.
func sessionOf(h http.Header) string {
	for _, name := range [...]string{"X-Claude-Code-Session-Id", "Session-Id", "X-Session-Id", "Session_id"} {
		if values := h[name]; len(values) > 0 {
			return values[0]
		}
	}
	return ""
}

// isSideRequest reports whether the headers show a request that a client makes for its own purposes,
// such as a subagent's, a compaction or a title.
func isSideRequest(h http.Header, hasTools bool) bool {
	var doc rawjson.Doc
	turn, _ := doc.Parse([]byte(h.Get("X-Codex-Turn-Metadata"))) // absent from other clients
	kind := turn.Get("request_kind")
	if h.Get("X-Claude-Code-Agent-Id") != "" || kind.IsSet() && !kind.Is("turn") || turn.Get("thread_source").Is("subagent") {
		return true
	}
	// These clients send their tools with every turn that a person starts.
	client := access.ClientName(h.Get("User-Agent"))
	return !hasTools && (client == access.Opencode || client == access.GeminiCLI || client == access.ClaudeCode && sessionOf(h) != "")
}
