package seat

import (
	"net/http"
	"slices"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
)

// headers builds a seat's request headers afresh: nothing of the caller's goes unless it is named here.
func (p *Permit) headers(call *Call, quirks *llm.Quirks) http.Header {
	seat := p.candidate.Seat
	h := make(http.Header, 8)
	h["Content-Type"], h["User-Agent"] = []string{"application/json"}, []string{"proxyd"}
	if p.candidate.Wire.Dialect == config.Messages {
		h["Anthropic-Version"] = []string{"2023-06-01"}
	}
	if call.From != nil {
		for name, values := range call.From.Header {
			if isTrace(name) || call.SameDialect && (describesRequest(name) || p.Forwarded() && belongsToLogin(name)) {
				h[name] = values
			}
		}
	}
	if kept, refused := sortBetas(h, quirks); len(refused) > 0 {
		if delete(h, betaHeader); len(kept) > 0 {
			h[betaHeader] = []string{strings.Join(kept, ",")}
		}
	}
	if quirks.BodyVersion != "" {
		delete(h, "Anthropic-Version")
	}
	if call.Via != "" && mayBeProxyd(seat) {
		h["Via"] = append(slices.Clip(call.From.Header["Via"]), call.Via)
	}
	if seat.Provider == "local" {
		passTerms(h, call.Terms)
	}
	for name, values := range seat.Headers {
		if !p.Forwarded() || !slices.Contains(keyHeaders[:], name) {
			h[name] = values
		}
	}
	return h
}

const betaHeader = "Anthropic-Beta"

// RefusedBetas returns the flags in a caller's anthropic-beta header that a seat with these quirks is not sent as they are.
func RefusedBetas(caller http.Header, quirks *llm.Quirks) []string {
	_, refused := sortBetas(caller, quirks)
	return refused
}

func sortBetas(h http.Header, quirks *llm.Quirks) (sent, refused []string) {
	if len(quirks.RefusedBetas)+len(quirks.RenamedBetas) == 0 {
		return nil, nil
	}
	seen := map[string]bool{"": true}
	for flag := range strings.SplitSeq(strings.Join(h[betaHeader], ","), ",") {
		flag = strings.TrimSpace(flag)
		taken := quirks.Beta(flag)
		if taken != flag {
			refused = append(refused, flag)
		}
		if !seen[taken] {
			sent, seen[taken] = append(sent, taken), true
		}
	}
	return sent, refused
}

// passTerms tells a seat that may be another proxyd what the caller was promised.
func passTerms(h http.Header, terms *route.Caller) {
	set := func(name, value string, on bool) {
		if on {
			h[name] = []string{value}
		}
	}
	if terms != nil {
		set("X-Sanctum-Tool-Owner", "client", terms.OwnsTools)
		set("X-Sanctum-No-Fallback", "1", terms.NoFallback)
		set("X-Sanctum-Private", "1", terms.Private)
		set("X-Sanctum-Banner", "off", terms.NoBanner)
	}
}

// InnerRoute is what a seat that is another proxyd says of its own ladder.
type InnerRoute struct{ Diverted, HostTools bool }

// InnerRouteOf reads a seat's response headers.
func InnerRouteOf(seat *config.Seat, h http.Header) InnerRoute {
	if seat.Provider != "local" {
		return InnerRoute{}
	}
	return InnerRoute{Diverted: h.Get("X-Sanctum-Route") == "diverted", HostTools: h.Get("X-Sanctum-Tools") == "host"}
}

// mayBeProxyd is false for what looks like a vendor's own URL, which need not hear of proxyd.
func mayBeProxyd(seat *config.Seat) bool {
	return seat.Provider == "local" || seat.BaseURL.Scheme != "https" || seat.BaseURL.Port() != ""
}

func isTrace(name string) bool { return name == "Traceparent" || name == "Tracestate" }

// describesRequest picks the headers that a seat of the caller's dialect reads together with the body.
func describesRequest(name string) bool {
	return hasPrefix(name, "Anthropic-", "Openai-Beta", "User-Agent", "X-App", "X-Claude-Code-", "X-Codex-", "X-Openai-Internal-Codex-", "Session-Id", "Originator")
}

// belongsToLogin picks the headers that name the caller's account or SDK, and so go only with its credential.
func belongsToLogin(name string) bool {
	return hasPrefix(name, "Openai-Organization", "Openai-Project", "Chatgpt-Account-Id", "X-Goog-User-Project", "X-Goog-Api-Client", "X-Stainless-")
}

// PassHeaders copies those of a seat's response headers that a client of its dialect acts on.
func PassHeaders(to, from http.Header) {
	for name, values := range from {
		if hasPrefix(name, "Anthropic-", "Openai-", "X-Ratelimit-", "Retry-After", "X-Should-Retry", "Request-Id", "X-Request-Id", "X-Codex-") {
			to[name] = values
		}
	}
}

func hasPrefix(name string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
