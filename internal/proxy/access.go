package proxy

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// maxAgentName bounds a name that a caller gives itself, in bytes.
const maxAgentName = 64

// visitor is a caller that has been let in, under the config of the moment.
type visitor struct {
	route.Caller
	cfg   *config.Config
	login seat.Login
}

func authenticates(cfg *config.Config) bool { return cfg.HasKeys() || cfg.TLSClientCA != "" }

// identify names the caller of a model route, or refuses it.
func identify(cfg *config.Config, r *http.Request) (visitor, *llm.Error) {
	if refusal := guard(cfg, r, !cfg.AllowAnonymous); refusal != nil {
		return visitor{}, refusal
	}
	login, owner := takeKeys(cfg, r)
	var name string
	switch {
	case r.TLS != nil && len(r.TLS.VerifiedChains) > 0:
		name = r.TLS.VerifiedChains[0][0].Subject.CommonName
		if owner == nil && isForeignOrigin(r) { // a browser presents its certificate for any page that asks
			return visitor{}, errForeignOrigin()
		}
	case owner != nil:
		name = owner.Name
	case authenticates(cfg):
		return visitor{}, &llm.Error{Status: http.StatusUnauthorized,
			Message: "proxyd needs one of its own agent keys, as x-sanctum-key, x-api-key, x-goog-api-key or a bearer token"}
	default:
		name = cmp.Or(strings.TrimSpace(r.Header.Get("X-Sanctum-Agent")), clientName(r.UserAgent()))
	}
	return visitor{Caller: callerOf(cfg, name, r.Header), cfg: cfg, login: login}, nil
}

// callerOf joins an agent's entry and the request's headers. A header can only tighten the terms.
func callerOf(cfg *config.Config, name string, h http.Header) route.Caller {
	agent := cfg.Agent(name)
	if agent.Name != name {
		name = route.Clip(strings.ToValidUTF8(cmp.Or(name, "unknown"), "?"), maxAgentName)
	}
	return route.Caller{
		Name:       name,
		Agent:      agent,
		OwnsTools:  agent.ClientOwnsTools || says(h, "X-Sanctum-Tool-Owner", "client"),
		Private:    agent.Private || isOn(h, "X-Sanctum-Private"),
		NoFallback: isOn(h, "X-Sanctum-No-Fallback"),
		NoBanner:   !cfg.Banner || !agent.Banner || says(h, "X-Sanctum-Banner", "off", "0", "false", "no"),
	}
}

// says reports whether any of a header's values is one of the words, in any letter case.
func says(h http.Header, name string, words ...string) bool {
	for _, line := range h[name] {
		for value := range strings.SplitSeq(line, ",") {
			for _, word := range words {
				if strings.EqualFold(strings.TrimSpace(value), word) {
					return true
				}
			}
		}
	}
	return false
}

// isOn reads a switch. Any value but a plain no turns it on, so that a misspelt yes cannot let a private prompt out.
func isOn(h http.Header, name string) bool {
	for _, value := range h[name] {
		switch strings.ToLower(strings.TrimSpace(value)) {
		case "", "0", "false", "no", "off":
		default:
			return true
		}
	}
	return false
}

// takeKeys finds the owner of the first proxyd key among the credentials, and returns the rest as the caller's own login.
func takeKeys(cfg *config.Config, r *http.Request) (login seat.Login, owner *config.Agent) {
	rest := func(value string) config.Secret {
		if value == "" || !cfg.HasKeys() {
			return config.Secret(value)
		}
		agent := cfg.AgentByKey(value)
		if _, token, schemed := strings.Cut(value, " "); agent == nil && schemed {
			agent = cfg.AgentByKey(strings.TrimSpace(token))
		}
		if owner = cmp.Or(owner, agent); agent != nil {
			return ""
		}
		return config.Secret(value)
	}
	googleKey := r.Header.Get("X-Goog-Api-Key")
	if googleKey == "" && speaksGemini(r) {
		googleKey = r.URL.Query().Get("key")
	}
	rest(r.Header.Get("X-Sanctum-Key"))
	login.APIKey, login.GoogleKey, login.Authorization = rest(r.Header.Get("X-Api-Key")), rest(googleKey), rest(r.Header.Get("Authorization"))
	return login, owner
}

// Guard refuses what a web page could send to a proxyd that asks for no key: a request from another
// origin, or one whose Host is a name that the page's owner has pointed at this machine.
func Guard(cfg *config.Config, r *http.Request) *llm.Error { return guard(cfg, r, true) }

func guard(cfg *config.Config, r *http.Request, checkHost bool) *llm.Error {
	if authenticates(cfg) {
		return nil
	}
	if isForeignOrigin(r) {
		return errForeignOrigin()
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	if _, err := netip.ParseAddr(host); checkHost && err != nil && host != "" && !strings.EqualFold(host, "localhost") {
		return &llm.Error{Status: http.StatusForbidden,
			Message: "without agent keys, proxyd answers only when addressed as localhost or by IP address: use one of those, or give the agents keys"}
	}
	return nil
}

func isForeignOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && (host == "" || !strings.EqualFold(host, r.Host))
}

func errForeignOrigin() *llm.Error {
	return &llm.Error{Status: http.StatusForbidden, Message: "a web page of another origin may use proxyd only with an agent key"}
}

// Admin refuses a request for an admin route, unless it comes from an admin agent or, where there
// are no keys or client certificates, from this machine.
func Admin(cfg *config.Config, r *http.Request) *llm.Error {
	if refusal := Guard(cfg, r); refusal != nil {
		return refusal
	}
	who, refusal := identify(cfg, r)
	switch {
	case refusal != nil:
		return refusal
	case authenticates(cfg) && !who.Agent.Admin:
		return &llm.Error{Status: http.StatusForbidden, Message: "this route is for agents with admin: true"}
	case !authenticates(cfg) && !isLoopback(r.RemoteAddr):
		return &llm.Error{Status: http.StatusForbidden, Message: "without agent keys, this route answers only on loopback"}
	}
	return nil
}

func isLoopback(address string) bool {
	host, _, _ := net.SplitHostPort(address) // a malformed address is not loopback
	return net.ParseIP(host).IsLoopback()
}
