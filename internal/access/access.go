// Package access says who a caller is and what it may use, for model and admin routes alike.
package access

import (
	"cmp"
	"net/http"
	"strings"

	"proxyd/internal/config"
	"proxyd/internal/llm"
	"proxyd/internal/route"
	"proxyd/internal/seat"
)

// maxAgentName bounds a name that a caller gives itself, in bytes.
const maxAgentName = 64

// Grant is a caller that has been let in.
type Grant struct {
	route.Caller
	Config *config.Config // as it was when the request came
	Login  seat.Login     // the credentials it sent that are not proxyd's
}

func authenticates(cfg *config.Config) bool { return cfg.HasKeys() || cfg.TLSClientCA != "" }

// Identify names the caller of a model route, or refuses it.
func Identify(cfg *config.Config, r *http.Request) (Grant, *llm.Error) {
	if refusal := guard(cfg, r, !cfg.AllowAnonymous); refusal != nil {
		return Grant{}, refusal
	}
	login, owner := takeKeys(cfg, r)
	var name string
	switch {
	case r.TLS != nil && len(r.TLS.VerifiedChains) > 0:
		name = r.TLS.VerifiedChains[0][0].Subject.CommonName
		if owner == nil && isForeignOrigin(r) { // a browser presents its certificate for any page that asks
			return Grant{}, errForeignOrigin()
		}
	case owner != nil:
		name = owner.Name
	case authenticates(cfg):
		return Grant{}, &llm.Error{Status: http.StatusUnauthorized,
			Message: "proxyd needs one of its own agent keys, as x-sanctum-key, x-api-key, x-goog-api-key or a bearer token"}
	default:
		name = cmp.Or(strings.TrimSpace(r.Header.Get("X-Sanctum-Agent")), ClientName(r.UserAgent()))
	}
	grant := Grant{Caller: CallerOf(cfg, name, r.Header), Config: cfg, Login: login}
	grant.HasLogin = login.IsSet()
	return grant, nil
}

// CallerOf joins an agent's entry and the request's headers. A header can only tighten the terms.
func CallerOf(cfg *config.Config, name string, h http.Header) route.Caller {
	agent := cfg.Agent(name)
	if agent.Name != name {
		name = route.Clip(strings.ToValidUTF8(cmp.Or(name, "unknown"), "?"), maxAgentName)
	}
	return route.Caller{
		Name:       name,
		Agent:      agent,
		OwnsTools:  agent.ClientOwnsTools || says(h, "X-Sanctum-Tool-Owner", "client"),
		Private:    agent.Private || IsOn(h, "X-Sanctum-Private"),
		NoFallback: IsOn(h, "X-Sanctum-No-Fallback"),
		NoBanner:   !cfg.Banner || !agent.Banner || says(h, "X-Sanctum-Banner", "off", "0", "false", "no"),
	}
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
	if googleKey == "" && SpeaksGemini(r) {
		googleKey = r.URL.Query().Get("key")
	}
	rest(r.Header.Get("X-Sanctum-Key"))
	login.APIKey, login.GoogleKey, login.Authorization = rest(r.Header.Get("X-Api-Key")), rest(googleKey), rest(r.Header.Get("Authorization"))
	return login, owner
}
